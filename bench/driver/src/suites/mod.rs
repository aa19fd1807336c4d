//! A suite is a function from the lab to a table.

mod http;
mod languages;
mod plugins;
mod standins;
mod stdio;
mod waits;

use anyhow::Result;

use crate::lab::Lab;
use crate::table::Table;

pub struct Suite {
    pub name: &'static str,
    pub title: &'static str,
    pub run: fn(&Lab) -> Result<Table>,
}

pub const SUITES: &[Suite] = &[
    Suite {
        name: "stdio",
        title: "`echo` on stdio",
        run: stdio::run,
    },
    Suite {
        name: "plugins",
        title: "Many plugins",
        run: plugins::run,
    },
    Suite {
        name: "http",
        title: "`echo` over HTTP",
        run: http::run,
    },
    Suite {
        name: "waits",
        title: "Waiting and idling",
        run: waits::run,
    },
    Suite {
        name: "languages",
        title: "`echo` in scripting languages",
        run: languages::run,
    },
    Suite {
        name: "standins",
        title: "Stand-ins and their originals",
        run: standins::run,
    },
];
