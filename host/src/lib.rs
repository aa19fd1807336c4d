//! The cubby host. `docs/architecture.md` describes the rooms; each imports only those below it.

pub mod cli;

pub mod transport;

pub mod mcp;

pub mod gate;

pub mod catalog;

pub mod sandbox;

pub mod capability;

pub mod sharing;

pub mod accounts;

pub mod schema;

pub mod store;

pub mod config;

pub mod model;

pub mod bundled;
pub mod cipher;
pub mod disk;
pub mod executor;
pub mod pem;
pub mod random;
pub mod web;
