//! Every place in `cubby.toml` that can refer to a secret or a variable.

use std::collections::BTreeSet;

use super::{Config, Grant, OAuthClient, SecretName, Template};

/// One that cubby resolves for itself, and that is no plugin's grant.
#[derive(Clone, Copy)]
pub enum OwnSetting {
    StoreUrl,
    Webhook,
    SignInClient,
    AccountsKey,
}

impl OwnSetting {
    /// The key or table that it stands under.
    pub fn key(self) -> &'static str {
        match self {
            Self::StoreUrl => "store.url",
            Self::Webhook => "approvals.webhook",
            Self::SignInClient | Self::AccountsKey => "accounts",
        }
    }
}

impl Config {
    /// Those that are set, each with its values.
    pub fn own_settings(&self) -> Vec<(OwnSetting, Vec<&Template>)> {
        let client = self.accounts.client.iter().flat_map(OAuthClient::templates);
        let mut settings = vec![
            (OwnSetting::StoreUrl, Vec::from_iter(&self.store.url)),
            (OwnSetting::Webhook, Vec::from_iter(&self.approvals.webhook)),
            (OwnSetting::SignInClient, client.flatten().collect()),
            (OwnSetting::AccountsKey, Vec::from_iter(&self.accounts.key)),
        ];
        settings.retain(|(_, values)| !values.is_empty());
        settings
    }

    /// All of them, each with its user: a plugin's name, or the key of an [`OwnSetting`].
    pub fn templates(&self) -> Vec<(&str, Template)> {
        let mut all = Vec::new();
        for (plugin, table) in &self.plugins {
            let grants = table.grants();
            let values = grants.iter().flat_map(Grant::values);
            all.extend(values.map(|value| (plugin.as_str(), value.clone())));
        }
        for (setting, values) in self.own_settings() {
            all.extend(values.into_iter().map(|it| (setting.key(), it.clone())));
        }
        all
    }

    pub fn secrets(&self) -> BTreeSet<SecretName> {
        let templates = self.templates();
        let secrets = templates.iter().flat_map(|(_, it)| it.secrets());
        secrets.cloned().collect()
    }

    pub fn variables(&self) -> BTreeSet<String> {
        let templates = self.templates();
        let variables = templates.iter().flat_map(|(_, it)| it.variables());
        variables.map(str::to_owned).collect()
    }
}
