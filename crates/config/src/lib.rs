//! `cubby.toml` as checked values.

mod account;
mod callers;
mod credential;
mod de;
mod edit;
mod endpoint;
mod error;
mod grant;
mod home;
mod http_table;
mod load;
mod nearest;
mod net_rule;
mod net_scope;
mod operation;
mod origin;
mod path;
mod pin;
mod placeholder;
mod plugin_table;
mod project;
mod public_address;
mod references;
mod remote;
mod secrets;
mod store;
mod team;
mod template;
#[cfg(test)]
mod tests;
mod units;
mod values;

pub use account::{AccountRule, AccountsConfig, OAuthClient, OAuthService};
pub use callers::{Access, Callers};
pub use credential::{CredentialRule, Placement};
pub use de::parsed;
pub use edit::{ConfigEdit, Document as TomlDocument, InvalidKeyPath, KeyPath};
pub use endpoint::{Endpoint, InvalidEndpoint, is_confidential};
pub use error::ConfigError;
pub use grant::{ClientAccess, Grant};
pub use home::Home;
pub use nearest::nearest;
pub use net_rule::{InvalidNetRule, NetRule};
pub use net_scope::{RequestLine, is_safe_method};
pub use operation::{Cache, MetricsReaders};
pub use origin::{Host, InvalidHost, Origin, Scheme};
pub use path::InvalidPath;
pub use pin::{Pin, TrustedKey};
pub use placeholder::{InvalidKeyField, KeyField, Placeholder};
pub use project::Project;
pub use public_address::is_public;
pub use references::OwnSetting;
pub use remote::{InvalidRemoteUrl, RemoteUrl};
pub use secrets::{InvalidSecretName, SecretName, Secrets};
pub use store::StoreConfig;
pub use team::{ApprovalsConfig, OauthConfig, TlsConfig};
pub use template::{InvalidTemplate, Template, Unresolved, is_variable};
pub use values::{
    Approve, AuditConfig, ClientGrants, Config, FileGrants, HttpConfig, Limits, PathGrant,
    PluginConfig, Quota, Rate, StateScope,
};
