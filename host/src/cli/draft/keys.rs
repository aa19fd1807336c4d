//! Giving a plugin a key: behind a placeholder, or in the open.

use anyhow::{anyhow, ensure};
use cubby_config::{
    CredentialRule, Grant, Origin, Placeholder, Placement, Scheme, SecretName, Template,
};
use cubby_convert::Key;
use heck::ToKebabCase;
use itertools::Itertools;

use super::{Draft, reference};
use crate::cli::ask;
use crate::cli::failure::Hint;
use crate::cli::secret_flag::SecretFlag;

impl Draft {
    /// The one HTTP origin that the plugin may reach, if it is just one.
    pub fn only_origin(&self) -> Option<Origin> {
        let net = self.net().into_iter().filter(|rule| !rule.is_tcp());
        let origins = net.map(|rule| rule.origin());
        origins.unique().exactly_one().ok()?
    }

    /// Gives the plugin a placeholder, and lets it reach the hosts at which that stands for the key.
    /// What `flag` leaves out stays as it was, or is as the `recipe` says.
    pub fn hide_key(&mut self, flag: &SecretFlag, recipe: &[Key]) -> anyhow::Result<()> {
        let recipe = Vec::from_iter(recipe.iter().filter(|it| it.variable == flag.variable()));
        let hosts = self.hosts(flag, &recipe)?;
        let (prefix, value) = (self.prefix(flag, &hosts, &recipe)?, self.key(flag)?);
        for net in hosts {
            let mut given = self.placeholders(flag.variable());
            let old = given
                .rfind(|(host, _)| *host == net)
                .map(|(_, it)| it.fields);
            let key = recipe.iter().find(|key| key.net.as_ref() == Some(&net));
            let usual = key.or(recipe.first()).map(|key| key.fields.clone());
            let mut fields = old.or(usual).unwrap_or_default();
            fields.retain(|field| !flag.placeholder.fields.contains(field));
            fields.extend(flag.placeholder.fields.iter().cloned());
            let place = Placement::Variable(Placeholder {
                variable: flag.variable().to_owned(),
                prefix: prefix.clone(),
                fields,
            });
            self.connect(net.clone());
            let value = value.clone();
            let rule = CredentialRule { net, place, value };
            self.grants.push(Grant::Credential(rule));
        }
        Ok(())
    }

    fn hosts(&self, flag: &SecretFlag, recipe: &[&Key]) -> anyhow::Result<Vec<Origin>> {
        let (plugin, variable) = (&self.plugin, flag.variable());
        let why = recipe.iter().find_map(|key| key.visible.as_ref());
        let usual =
            |key: &&Key| (key.net.clone()).or_else(|| self.origin_in(key.net_from.as_ref()?));
        let choices = [
            Vec::from_iter(flag.net.clone()),
            self.placeholders(variable)
                .map(|(net, _)| net)
                .unique()
                .collect(),
            recipe.iter().filter_map(usual).collect(),
            Vec::from_iter(self.only_origin().filter(|_| why.is_none())),
        ];
        let hosts = choices.into_iter().find(|hosts| !hosts.is_empty());
        let hosts = hosts.filter(|hosts| hosts.iter().all(|it| it.scheme != Scheme::Tcp));
        hosts
            .ok_or_else(|| match why {
                Some(why) => anyhow!("{plugin} has to see {variable}, as {why}"),
                None => anyhow!("it is not clear at which host {plugin} uses {variable}"),
            })
            .hint(format_args!(
                "write --secret {variable}@HOST, or let it see the value with \
                 --env '{variable}=${{secret:NAME}}'"
            ))
    }

    /// A variable holds one placeholder, whichever host it goes to.
    fn prefix(
        &self,
        flag: &SecretFlag,
        hosts: &[Origin],
        recipe: &[&Key],
    ) -> anyhow::Result<String> {
        let (variable, own) = (flag.variable(), &flag.placeholder.prefix);
        if own.is_empty() {
            let old = self
                .placeholders(variable)
                .next_back()
                .map(|(_, it)| it.prefix);
            let usual = recipe.first().map(|key| key.prefix.clone());
            return Ok(old.or(usual).unwrap_or_default());
        }
        for (net, other) in self.placeholders(variable) {
            ensure!(
                hosts.contains(&net) || other.prefix == *own,
                "{variable} has another prefix at {net}, and can have only one"
            );
        }
        Ok(own.clone())
    }

    fn placeholders(
        &self,
        variable: &str,
    ) -> impl DoubleEndedIterator<Item = (Origin, Placeholder)> + use<> {
        let mut grants = self.all_grants();
        grants.retain(|grant| grant.variable() == Some(variable));
        grants.into_iter().filter_map(|grant| match grant {
            Grant::Credential(CredentialRule {
                net,
                place: Placement::Variable(placeholder),
                ..
            }) => Some((net, placeholder)),
            _ => None,
        })
    }

    /// Gives the plugin the key itself.
    pub fn show_key(&mut self, flag: &SecretFlag) -> anyhow::Result<()> {
        let grant = Grant::Env(flag.variable().to_owned(), self.key(flag)?);
        self.grants.push(grant);
        Ok(())
    }

    /// Asks for it, unless it is stored or was just given for another host.
    fn key(&mut self, flag: &SecretFlag) -> anyhow::Result<Template> {
        let variable = flag.variable();
        if let Some(name) = &flag.stored {
            return Ok(reference(name));
        }
        for grant in &self.grants {
            if let Grant::Credential(rule) = grant
                && grant.variable() == Some(variable)
            {
                return Ok(rule.value.clone());
            }
        }
        self.ask_for(self.name_for_key(variable)?, ask::has_terminal())
    }

    /// A name for the secret that holds the key in `variable`.
    pub fn name_for_key(&self, variable: &str) -> anyhow::Result<SecretName> {
        let (purpose, own_start) = (variable.to_kebab_case(), format!("{}-", self.plugin));
        self.unused_name(purpose.strip_prefix(&own_start).unwrap_or(&purpose))
    }
}
