//! A plugin's grants, one by one: what `cubby allow` adds and `cubby revoke` takes away.

use std::fmt;
use std::path::PathBuf;

use serde::Deserialize;
use strum::{EnumString, IntoStaticStr};

use super::{
    AccountRule, CredentialRule, NetRule, PathGrant, Placement, PluginConfig, SecretName, Template,
};

#[derive(Clone, Debug, PartialEq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Grant {
    Read(PathGrant),
    Write(PathGrant),
    Net(NetRule),
    TcpCa(PathBuf),
    #[strum(serialize = "credentials")]
    Credential(CredentialRule),
    Account(Box<AccountRule>),
    Env(String, Template),
    Client(ClientAccess),
}

/// What a plugin may ask of the client.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, EnumString, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ClientAccess {
    Sampling,
    Roots,
}

impl ClientAccess {
    pub const ALL: [Self; 2] = [Self::Sampling, Self::Roots];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Grant {
    /// The key that it stands under in the plugin's table.
    pub fn key(&self) -> &'static str {
        self.into()
    }

    /// What is granted. Never a variable's or a credential's value, which may be a secret.
    pub fn subject(&self) -> String {
        match self {
            Self::Read(path) | Self::Write(path) => path.to_string(),
            Self::Net(rule) => rule.to_string(),
            Self::TcpCa(file) => file.display().to_string(),
            Self::Credential(rule) => match self.variable() {
                Some(variable) => format!("{variable}@{}", rule.net),
                None => rule.net.to_string(),
            },
            Self::Account(rule) => format!("{} {}", rule.net, rule.service),
            Self::Env(name, _) => name.clone(),
            Self::Client(access) => access.name().to_owned(),
        }
    }

    /// The variable that it sets, to a value or to a placeholder.
    pub fn variable(&self) -> Option<&str> {
        match self {
            Self::Env(name, _) => Some(name),
            Self::Credential(CredentialRule {
                place: Placement::Variable(placeholder),
                ..
            }) => Some(&placeholder.variable),
            _ => None,
        }
    }

    /// The text of a variable, a credential or an account's client.
    pub fn values(&self) -> impl Iterator<Item = &Template> {
        let values = match self {
            Self::Credential(CredentialRule { value, .. }) | Self::Env(_, value) => {
                [Some(value), None]
            }
            Self::Account(rule) => rule.client.templates(),
            _ => [None; 2],
        };
        values.into_iter().flatten()
    }

    /// The secrets that it refers to.
    pub fn secrets(&self) -> impl Iterator<Item = &SecretName> {
        self.values().flat_map(Template::secrets)
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.key(), self.subject())
    }
}

impl PluginConfig {
    /// Those under one key come in the order of the file.
    pub fn grants(&self) -> Vec<Grant> {
        let env = self.env.clone().into_iter();
        let client = [
            self.client.sampling.then_some(ClientAccess::Sampling),
            self.client.roots.then_some(ClientAccess::Roots),
        ];
        (self.files.read.iter().cloned().map(Grant::Read))
            .chain(self.files.write.iter().cloned().map(Grant::Write))
            .chain(self.net.iter().cloned().map(Grant::Net))
            .chain(self.tcp_ca.clone().map(Grant::TcpCa))
            .chain(self.credentials.iter().cloned().map(Grant::Credential))
            .chain(self.account.clone().map(Grant::Account))
            .chain(env.map(|(name, value)| Grant::Env(name, value)))
            .chain(client.into_iter().flatten().map(Grant::Client))
            .collect()
    }
}
