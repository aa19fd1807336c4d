//! Changes to one plugin's table that a person has agreed to, and the secrets that go with them.

mod headers;
mod keys;
mod taken_names;

use std::sync::Arc;

use cubby_config::{
    ConfigEdit, Grant, Home, NetRule, Origin, PluginConfig, SecretName, Secrets, Template,
};
use cubby_model::PluginName;
use heck::ToKebabCase;

pub use self::taken_names::TakenNames;
use super::remote::HeaderFlag;
use super::{secret, service_url};

/// A secret that a grant refers to, and its value if there was a terminal to type it on.
pub struct NewSecret {
    pub name: SecretName,
    pub value: Option<String>,
}

pub struct Draft {
    pub plugin: PluginName,
    /// The table that it adds to.
    pub held: Arc<PluginConfig>,
    pub grants: Vec<Grant>,
    pub secrets: Vec<NewSecret>,
    /// With none, those of the table stay.
    pub args: Option<Vec<String>>,
    /// Those that are no keys.
    pub headers: Vec<HeaderFlag>,
    home: Home,
    taken: TakenNames,
    /// Stored for a trial, and deleted again unless the draft is kept.
    provisional: Vec<SecretName>,
}

impl Draft {
    pub fn new(
        plugin: &PluginName,
        held: Arc<PluginConfig>,
        taken: &TakenNames,
        home: &Home,
    ) -> Self {
        Self {
            plugin: plugin.clone(),
            held,
            grants: Vec::new(),
            secrets: Vec::new(),
            args: None,
            headers: Vec::new(),
            home: home.clone(),
            taken: taken.clone(),
            provisional: Vec::new(),
        }
    }

    /// Those that the plugin will hold.
    pub fn all_grants(&self) -> Vec<Grant> {
        [self.held.grants(), self.grants.clone()].concat()
    }

    pub fn net(&self) -> Vec<NetRule> {
        let rule = |grant| match grant {
            Grant::Net(rule) => Some(rule),
            _ => None,
        };
        self.all_grants().into_iter().filter_map(rule).collect()
    }

    pub fn reaches(&self, origin: &Origin) -> bool {
        self.net().iter().any(|rule| rule.matches(origin))
    }

    /// An entry that allows only some requests to `origin` is not widened.
    pub fn connect(&mut self, origin: Origin) {
        if !self.reaches(&origin) {
            self.grants.push(Grant::Net(origin.into()));
        }
    }

    /// Whether the plugin gets a value or a placeholder in the variable `name`.
    pub fn has_variable(&self, name: &str) -> bool {
        self.all_grants()
            .iter()
            .any(|it| it.variable() == Some(name))
    }

    /// The value that the plugin will see in the variable `name`, if that can be told now.
    pub fn value_of(&self, name: &str) -> Option<String> {
        let template = self
            .all_grants()
            .into_iter()
            .rev()
            .find_map(|it| match it {
                Grant::Env(variable, template) if variable == name => Some(template),
                _ => None,
            })?;
        self.resolve(&template)
    }

    /// As it will be once the new secrets are stored.
    pub fn resolve(&self, template: &Template) -> Option<String> {
        let mut text = template.to_string();
        for NewSecret { name, value } in &self.secrets {
            if let Some(value) = value {
                let value = Template::of_text(value).to_string();
                text = text.replace(&reference(name).to_string(), &value);
            }
        }
        text.parse::<Template>().ok()?.resolve(&self.home).ok()
    }

    /// That of the URL in a variable of the plugin.
    pub fn origin_in(&self, variable: &str) -> Option<Origin> {
        service_url::origin(&self.value_of(variable)?)
    }

    /// A new secret, which a person types `now` or sets later.
    pub fn ask_for(&mut self, name: SecretName, now: bool) -> anyhow::Result<Template> {
        let value = now.then(|| secret::ask(&name)).transpose()?;
        Ok(self.add_secret(name, value))
    }

    pub fn add_secret(&mut self, name: SecretName, value: Option<String>) -> Template {
        let reference = reference(&name);
        self.secrets.push(NewSecret { name, value });
        reference
    }

    pub fn unused_name(&self, purpose: &str) -> anyhow::Result<SecretName> {
        self.taken
            .claim(&format!("{}-{:.64}", self.plugin, purpose.to_kebab_case()))
    }

    /// Gives whether each grant is new.
    pub fn apply(&self, edit: &mut ConfigEdit<'_>) -> anyhow::Result<Vec<bool>> {
        let plugin = &self.plugin;
        // A variable holds a value or a placeholder, and never both.
        let mut replaced = edit.config().plugin(plugin).grants();
        replaced.retain(|old| {
            let is_rival = |new: &Grant| new.key() != old.key() && new.variable() == old.variable();
            old.variable().is_some() && self.grants.iter().any(is_rival)
        });
        edit.revoke_all(plugin, &replaced)?;
        if let Some(args) = &self.args {
            edit.set_list(plugin, "args", args)?;
        }
        for HeaderFlag { name, value } in &self.headers {
            edit.set_header(plugin, name.as_str(), value)?;
        }
        Ok(edit.grant_all(plugin, &self.grants)?)
    }

    /// They are deleted again unless [`Self::keep_secrets`] follows.
    pub fn store_secrets(&mut self) -> anyhow::Result<()> {
        for NewSecret { name, value } in &self.secrets {
            if let Some(value) = value {
                Secrets::of(&self.home).set(name, value)?;
                self.provisional.push(name.clone());
            }
        }
        Ok(())
    }

    pub fn keep_secrets(&mut self) -> anyhow::Result<()> {
        self.store_secrets()?;
        self.provisional.clear();
        Ok(())
    }

    /// The commands that set the secrets which nobody has typed.
    pub fn unset_secrets(&self) -> impl Iterator<Item = String> {
        let unset = self.secrets.iter().filter(|secret| secret.value.is_none());
        unset.map(|secret| format!("{} set {}", self.home.secret_command(), secret.name))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        for name in &self.provisional {
            // `cubby secret list` shows one that is left.
            let _ = Secrets::of(&self.home).remove(name);
        }
    }
}

pub fn reference(name: &SecretName) -> Template {
    let reference = format!("${{secret:{name}}}").parse();
    reference.expect("a secret's name fits a reference")
}
