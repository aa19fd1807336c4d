//! A suite is a function from the lab to a table.

mod http;
mod languages;
mod plugins;
mod remote;
mod servers;
mod solo;
mod standins;
mod stdio;
mod waits;

use anyhow::Result;

use crate::lab::Lab;
use crate::table::Table;
use solo::services;

/// A name for the command line, a title, and the suite itself.
type Suite = (
    &'static str,
    &'static str,
    fn(&'static Lab) -> Result<Table>,
);

/// These run if no suite is named.
pub const COMPARISONS: &[Suite] = &[
    ("stdio", "`echo` on stdio", stdio::run),
    ("plugins", "Many plugins", plugins::run),
    ("http", "`echo` over HTTP", http::run),
    ("waits", "Waiting and idling", waits::run),
    ("languages", "`echo` in scripting languages", languages::run),
    ("standins", "Stand-ins and their originals", standins::run),
];

/// These run only if they are named.
pub const SOLO: &[Suite] = &[
    ("servers", "Converted servers and originals", servers::run),
    ("remote", "Proxies for remote servers", remote::run),
    ("features", "Features", solo::features),
    ("commands", "Commands", solo::commands),
    ("postgres", "PostgreSQL and analysis", services::postgres),
    ("insights", "search-insights", services::insights),
    ("store", "State on each store", services::store),
];
