//! The short form of the host's checks. Those of a plugin or the SDK run among its own tests.

mod check;

#[path = "checks/addresses.rs"]
mod addresses;
#[path = "checks/changes.rs"]
mod changes;
#[path = "checks/config.rs"]
mod config;
#[path = "checks/import.rs"]
mod import;
#[path = "checks/messages.rs"]
mod messages;
#[path = "checks/paths.rs"]
mod paths;
#[path = "checks/placeholders.rs"]
mod placeholders;
#[path = "checks/policy.rs"]
mod policy;
#[path = "checks/project.rs"]
mod project;
#[path = "checks/remote.rs"]
mod remote;
#[path = "checks/schemas.rs"]
mod schemas;
#[path = "checks/streams.rs"]
mod streams;
