//! `cubby.toml` as checked values.

mod home;
mod values;

pub use home::Home;
pub use values::{
    Approve, AuditConfig, ClientGrants, Config, FileGrants, HttpConfig, Limits, PathGrant,
    PluginConfig, Quota, Rate, StateScope,
};
