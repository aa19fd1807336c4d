//! What the files of a package with no recipe suggest that it needs. They are its author's words
//! and often mere mentions, so only a person at a terminal can take one up.

use cubby_config::{Origin, Scheme, is_variable};
use cubby_convert::Installed;
use cubby_model::text::shell_word;

use super::Offer;
use crate::cli::draft::Draft;
use crate::cli::output;
use crate::cli::secret_flag::SecretFlag;

/// Of each kind. Nobody reads a longer row of questions.
const MOST: usize = 4;

#[derive(Default)]
pub struct Suggestions {
    hosts: Vec<Origin>,
    keys: Vec<String>,
    variables: Vec<String>,
}

impl Suggestions {
    pub fn of(installed: &Installed) -> Self {
        let hosts = installed.hosts.iter().filter_map(|it| it.parse().ok());
        let is_public = |it: &Origin| it.scheme == Scheme::Https && it.host.may_be_public();
        let variables = |secret: bool| {
            let all = installed.variables.iter();
            let wanted = all.filter(|it| it.secret == secret && is_variable(&it.name));
            wanted.take(MOST).map(|it| it.name.clone()).collect()
        };
        Self {
            hosts: hosts.filter(is_public).take(MOST).collect(),
            keys: variables(true),
            variables: variables(false),
        }
    }

    /// The flags of `add` and `allow` that would take up those which `draft` lacks.
    pub fn flags(&self, draft: &Draft) -> Vec<String> {
        let is_open = |name: &&String| !draft.has_variable(name);
        let hosts = self.hosts.iter().filter(|host| !draft.reaches(host));
        let hosts = hosts.filter_map(|host| shell_word(&host.to_string()));
        let keys = self.keys.iter().filter(is_open);
        let variables = self.variables.iter().filter(is_open);
        (hosts.map(|host| format!("--net {host}")))
            .chain(keys.map(|name| format!("--secret {name}@HOST")))
            .chain(variables.map(|name| format!("--env {name}=VALUE")))
            .collect()
    }
}

impl Offer<'_> {
    /// Whoever has given hosts or keys on the command line is not asked for more.
    pub fn suggestions(&mut self, all: &Suggestions, flags: &[SecretFlag]) -> anyhow::Result<()> {
        let asks = self.is_fresh && self.consent.is_interactive();
        let has_hosts = !self.draft.net().is_empty() || flags.iter().any(|it| it.net.is_some());
        let hosts = if asks && !has_hosts { &*all.hosts } else { &[] };
        let mut keys = all.keys.clone();
        keys.retain(|key| asks && flags.is_empty() && !self.draft.has_variable(key));
        if !(hosts.is_empty() && keys.is_empty()) {
            output::note(format_args!(
                "cubby has no recipe for {}. These are guesses from its own files.",
                self.draft.plugin
            ));
        }
        for host in hosts {
            self.service(Some(host.clone()))?;
        }
        flags
            .iter()
            .try_for_each(|it| self.draft.hide_key(it, &[]))?;
        keys.iter().try_for_each(|key| self.suggested_key(key))
    }

    fn suggested_key(&mut self, variable: &str) -> anyhow::Result<()> {
        let (plugin, flag) = (
            self.draft.plugin.clone(),
            SecretFlag::for_variable(variable),
        );
        if !self
            .consent
            .confirm(&format!("Give {plugin} a {variable}?"))?
        {
            return Ok(());
        }
        if let Some(net) = self.host_for(variable)? {
            let net = Some(net);
            return self.draft.hide_key(&SecretFlag { net, ..flag }, &[]);
        }
        output::note(format_args!(
            "With no host to use it at, {plugin} has to see {variable} itself, and can then put it \
             in any result or request."
        ));
        if self.lets(&format!("see {variable}"))? {
            self.draft.show_key(&flag)?;
            self.service(self.draft.origin_in(variable))?;
        }
        Ok(())
    }

    fn host_for(&self, variable: &str) -> anyhow::Result<Option<Origin>> {
        const NONE: &str = "none";
        let question = format!("At which host is {variable} used? Or say {NONE}.");
        let only = self.draft.only_origin().map(|it| it.to_string());
        loop {
            let answer = self
                .consent
                .choose(&question, only.as_deref().unwrap_or(NONE))?;
            match answer.parse() {
                _ if answer == NONE => return Ok(None),
                Ok(origin) => return Ok(Some(origin)),
                Err(error) => output::warn(error),
            }
        }
    }
}
