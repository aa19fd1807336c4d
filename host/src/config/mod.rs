//! `cubby.toml` as checked values.

mod credential;
mod home;
mod net_rule;
mod origin;
mod public_address;
mod secrets;
mod template;
mod values;

pub use credential::{CredentialRule, Placement};
pub use home::Home;
pub use net_rule::{InvalidNetRule, NetRule};
pub use origin::{Host, InvalidHost, Origin, Scheme};
pub use public_address::is_public;
pub use secrets::{InvalidSecretName, SecretName, Secrets};
pub use template::{InvalidTemplate, Template, Unresolved};
pub use values::{
    Approve, AuditConfig, ClientGrants, Config, FileGrants, HttpConfig, Limits, PathGrant,
    PluginConfig, Quota, Rate, StateScope,
};
