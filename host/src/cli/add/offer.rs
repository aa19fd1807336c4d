//! Offering a person the grants that a plugin says it needs.

mod account;
mod arguments;
mod given;
mod keys;
mod recipe;
mod suggestions;

use cubby_config::{
    ClientAccess, CredentialRule, Grant, NetRule, Origin, PathGrant, Placement, Scheme, Template,
};
use cubby_gate::needs::port_of_chosen_host;
use cubby_model::{Access, Credential, CredentialForm, Need};

pub use self::suggestions::Suggestions;
use crate::cli::ask::{self, Consent};
use crate::cli::draft::Draft;
use crate::cli::{grant_flags, output, report, service_url};

/// What a plugin needs to do its main job: its required needs, and changing the files that it has
/// to read. Whatever else is optional is shown, but not offered.
pub fn essentials(needs: &[Need]) -> Vec<&Need> {
    let must_read = needs
        .iter()
        .any(|need| !need.optional && need.access == Access::ReadFiles);
    let is_essential =
        |need: &&Need| !need.optional || (must_read && need.access == Access::WriteFiles);
    needs.iter().filter(is_essential).collect()
}

/// Whether `grant` is a person's answer to the need for `access`.
pub fn answers(grant: &Grant, access: &Access) -> bool {
    let overlaps = |rule: &NetRule, wanted: &str| {
        let wanted_rule = wanted.parse::<NetRule>();
        wanted == "*" || wanted_rule.is_ok_and(|wanted| wanted.covers(rule) || rule.covers(&wanted))
    };
    match (grant, access) {
        (Grant::Read(_), Access::ReadFiles) | (Grant::Write(_), Access::WriteFiles) => true,
        (Grant::Net(rule), Access::Net(wanted)) if port_of_chosen_host(wanted).is_some() => {
            rule.is_tcp()
        }
        (Grant::Net(rule), Access::Net(wanted)) => overlaps(rule, wanted),
        (Grant::Env(name, _), Access::Env(wanted)) => name == wanted,
        (Grant::Client(ClientAccess::Sampling), Access::Sampling) => true,
        (Grant::Client(ClientAccess::Roots), Access::Roots) => true,
        _ => false,
    }
}

pub struct Offer<'a> {
    pub consent: &'a Consent,
    /// Whether the plugin is new under its name, so that the person has declined nothing yet.
    pub is_fresh: bool,
    pub draft: &'a mut Draft,
}

impl Offer<'_> {
    pub fn make(&mut self, needs: &[&Need]) -> anyhow::Result<()> {
        let wants = |access| needs.iter().any(|need| need.access == access);
        self.files(wants(Access::ReadFiles), wants(Access::WriteFiles))?;
        for Need { access, .. } in needs {
            match access {
                Access::Net(net) if let Some(port) = port_of_chosen_host(net) => {
                    self.server(port)?
                }
                Access::Net(net) => self.one(access, net.parse().ok().map(Grant::Net))?,
                Access::Sampling => {
                    self.one(access, Some(Grant::Client(ClientAccess::Sampling)))?
                }
                Access::Roots => self.one(access, Some(Grant::Client(ClientAccess::Roots)))?,
                Access::Env(name) => self.variable(name)?,
                Access::Credential(credential) => self.credential(access, credential)?,
                Access::ReadFiles | Access::WriteFiles | Access::Other(_) => {}
            }
        }
        Ok(())
    }

    fn agrees(&self, access: &Access) -> anyhow::Result<bool> {
        self.lets(&report::access(access))
    }

    fn lets(&self, action: &str) -> anyhow::Result<bool> {
        let question = format!("Let {} {action}?", self.draft.plugin);
        self.consent.confirm(&question)
    }

    fn one(&mut self, access: &Access, grant: Option<Grant>) -> anyhow::Result<()> {
        if let Some(grant) = grant
            && self.agrees(access)?
        {
            self.draft.grants.push(grant);
        }
        Ok(())
    }

    fn files(&mut self, read: bool, write: bool) -> anyhow::Result<()> {
        let grant = if write && self.agrees(&Access::WriteFiles)? {
            Grant::Write
        } else if read && self.agrees(&Access::ReadFiles)? {
            Grant::Read
        } else {
            return Ok(());
        };
        let workspace = PathGrant::workspace().to_string();
        let mut question = (
            "In which folder? The default is the project that the client has open.",
            &*workspace,
        );
        loop {
            let answer = self.consent.choose(question.0, question.1)?;
            if answer.is_empty() {
                return Ok(());
            }
            match grant_flags::path(&answer) {
                Ok(path) => {
                    self.draft.grants.push(grant(path));
                    question = ("Another folder, or Enter for no more:", "");
                }
                Err(error) if self.consent.yes => return Err(error),
                Err(error) => output::warn(error),
            }
        }
    }

    /// Only a person supplies a value: the plugin chose the name, so the server's own is not offered.
    fn variable(&mut self, name: &str) -> anyhow::Result<()> {
        let question = format!(
            "The value of {name} for {}, or Enter for none:",
            self.draft.plugin
        );
        let value = self.consent.choose(&question, "")?;
        match value.is_empty() {
            true => Ok(()),
            false => self.set_variable(name, value),
        }
    }

    fn set_variable(&mut self, name: &str, value: String) -> anyhow::Result<()> {
        let mut template: Template = value.parse()?;
        if template.is_literal() && service_url::has_password(&value) {
            let secret = self.draft.unused_name(name)?;
            output::note(format_args!(
                "It holds a password, so it is kept as the secret {secret}."
            ));
            template = self.draft.add_secret(secret, Some(value));
        }
        self.draft
            .grants
            .push(Grant::Env(name.to_owned(), template));
        Ok(())
    }

    /// Offers the server of a URL that the person has just given the plugin.
    fn server(&mut self, usual_port: &str) -> anyhow::Result<()> {
        let variables = self.draft.grants.iter().filter_map(|grant| match grant {
            Grant::Env(_, template) => Some(template.to_string()),
            _ => None,
        });
        let secrets = self.draft.secrets.iter().filter_map(|it| it.value.clone());
        let mut urls = variables.chain(secrets);
        let origin = urls.find_map(|url| service_url::tcp_origin(&url, usual_port));
        self.service(origin)
    }

    fn service(&mut self, origin: Option<Origin>) -> anyhow::Result<()> {
        match origin.filter(|origin| !self.draft.reaches(origin)) {
            Some(it) => self.one(&Access::Net(it.to_string()), Some(Grant::Net(it.into()))),
            None => Ok(()),
        }
    }

    fn credential(&mut self, access: &Access, credential: &Credential) -> anyhow::Result<()> {
        let origin = credential.net.parse::<Origin>().ok();
        if let (Some(net), CredentialForm::Oauth(service)) = (&origin, &credential.form) {
            return self.account(net, service, credential.help_url.as_deref());
        }
        let origin = origin.filter(|origin| origin.scheme != Scheme::Tcp);
        let (Some(net), Some((place, lead))) = (origin, placement(&credential.form)) else {
            return Ok(());
        };
        if !self.agrees(access)? {
            return Ok(());
        }
        let name = self.draft.unused_name(&net.host.to_string())?;
        if let Some(url) = &credential.help_url {
            output::note(output::one_line(&format!(
                "{} says that you can get the secret at {url}",
                self.draft.plugin
            )));
        }
        if place == Placement::Basic {
            output::note("The secret has the form user:password.");
        }
        let secret = self.draft.ask_for(name, ask::has_terminal())?;
        let value = format!("{lead}{secret}").parse()?;
        self.draft.grants.push(Grant::Net(net.clone().into()));
        self.draft
            .grants
            .push(Grant::Credential(CredentialRule { net, place, value }));
        Ok(())
    }
}

/// Where the secret goes, and the text before it.
fn placement(form: &CredentialForm) -> Option<(Placement, &'static str)> {
    match form {
        CredentialForm::Bearer => Some((Placement::Header(http::header::AUTHORIZATION), "Bearer ")),
        CredentialForm::Basic => Some((Placement::Basic, "")),
        CredentialForm::Header(name) => Some((Placement::Header(name.parse().ok()?), "")),
        CredentialForm::Query(name) => Some((Placement::Query(name.clone()), "")),
        CredentialForm::Oauth(_) => None,
    }
}
