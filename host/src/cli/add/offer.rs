//! Offering a person the grants that a plugin says it needs.

mod account;

use std::collections::BTreeSet;

use cubby_config::{
    ClientAccess, CredentialRule, Grant, NetRule, Origin, PathGrant, Placement, Scheme, SecretName,
    Template,
};
use cubby_gate::needs::port_of_chosen_host;
use cubby_model::{Access, Credential, CredentialForm, Need, PluginName};
use heck::ToKebabCase;

use super::service_url;
use crate::cli::ask::{self, Consent};
use crate::cli::{grant_flags, output, report, secret};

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

/// A secret that a credential refers to, and its value if there was a terminal to type it on.
pub struct NewSecret {
    pub name: SecretName,
    pub value: Option<String>,
}

pub struct Offer<'a> {
    pub plugin: &'a PluginName,
    pub consent: &'a Consent,
    /// Every secret that is stored or referred to. None may be reused: it is for another host.
    pub taken: &'a mut BTreeSet<SecretName>,
    pub grants: &'a mut Vec<Grant>,
    pub secrets: &'a mut Vec<NewSecret>,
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
        let question = format!("Let {} {}?", self.plugin, report::access(access));
        self.consent.confirm(&question)
    }

    fn one(&mut self, access: &Access, grant: Option<Grant>) -> anyhow::Result<()> {
        if let Some(grant) = grant
            && self.agrees(access)?
        {
            self.grants.push(grant);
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
                    self.grants.push(grant(path));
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
            self.plugin
        );
        let value = self.consent.choose(&question, "")?;
        if value.is_empty() {
            return Ok(());
        }
        let mut template: Template = value.parse()?;
        if template.is_literal() && service_url::has_password(&value) {
            let secret = self.unused_name(name)?;
            output::note(format_args!(
                "It holds a password, so it is kept as the secret {secret}."
            ));
            template = format!("${{secret:{secret}}}").parse()?;
            self.secrets.push(NewSecret {
                name: secret,
                value: Some(value),
            });
        }
        self.grants.push(Grant::Env(name.to_owned(), template));
        Ok(())
    }

    /// Offers the server of a URL that the person has just given the plugin.
    fn server(&mut self, usual_port: &str) -> anyhow::Result<()> {
        let variables = self.grants.iter().filter_map(|grant| match grant {
            Grant::Env(_, template) => Some(template.to_string()),
            _ => None,
        });
        let secrets = self.secrets.iter().filter_map(|it| it.value.clone());
        let mut urls = variables.chain(secrets);
        let Some(entry) = urls.find_map(|url| service_url::tcp_entry(&url, usual_port)) else {
            return Ok(());
        };
        let grant = Grant::Net(entry.parse()?);
        self.one(&Access::Net(entry), Some(grant))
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
        let name = self.unused_name(&net.host.to_string())?;
        if let Some(url) = &credential.help_url {
            output::note(output::one_line(&format!(
                "{} says that you can get the secret at {url}",
                self.plugin
            )));
        }
        if place == Placement::Basic {
            output::note("The secret has the form user:password.");
        }
        let value = format!("{lead}${{secret:{name}}}").parse()?;
        self.grants.push(Grant::Net(net.clone().into()));
        self.grants
            .push(Grant::Credential(CredentialRule { net, place, value }));
        let value = ask::has_terminal()
            .then(|| secret::ask(&name))
            .transpose()?;
        self.secrets.push(NewSecret { name, value });
        Ok(())
    }

    fn unused_name(&mut self, purpose: &str) -> anyhow::Result<SecretName> {
        let base = format!("{}-{:.64}", self.plugin, purpose.to_kebab_case());
        let mut name: SecretName = base.parse()?;
        let mut copy = 1;
        while !self.taken.insert(name.clone()) {
            copy += 1;
            name = format!("{base}-{copy}").parse()?;
        }
        Ok(name)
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
