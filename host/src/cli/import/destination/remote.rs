//! Entries that reach a remote server, directly or through `mcp-remote`.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use cubby_config::RemoteUrl;

use super::Destination;
use super::runner::{Invocation, split_option, unknown_option};
use crate::cli::import::entry::Variables;
use crate::cli::secret_like::is_random;

pub fn at(url: &str, headers: BTreeMap<String, String>) -> anyhow::Result<Destination> {
    let url: RemoteUrl = url.parse()?;
    ensure!(
        !is_random(url.url.path()),
        "the path of its URL seems to hold a key, which cubby.toml would show in plain text"
    );
    let lower_case = |(name, value): (String, String)| (name.to_lowercase(), value);
    Ok(Destination {
        source: url.to_string(),
        headers: headers.into_iter().map(lower_case).collect(),
        ..Destination::default()
    })
}

pub fn behind_proxy(
    run: &Invocation,
    variables: &mut Variables<'_>,
) -> anyhow::Result<Destination> {
    let (mut url, mut headers) = (None, BTreeMap::new());
    let mut args = run.args.iter();
    while let Some(arg) = args.next() {
        let (option, inline) = split_option(arg);
        let value = || inline.or_else(|| args.next().cloned()).unwrap_or_default();
        match option {
            "--header" => {
                let header = value();
                let (name, value) = header.split_once(':').context("a header has no value")?;
                let value = expand(value.trim(), run, variables)?;
                headers.insert(name.trim().to_owned(), value);
            }
            // These are about the proxy itself, as is the port that may follow the URL.
            "--allow-http" | "--debug" | "--silent" => {}
            "--auth-timeout" | "--host" | "--transport" => drop(value()),
            _ if arg.parse::<u16>().is_ok() => {}
            _ if url.is_none() && !arg.starts_with('-') => url = Some(arg),
            _ => return Err(unknown_option("mcp-remote", option)),
        }
    }
    at(url.context("it gives mcp-remote no URL")?, headers)
}

/// Fills in each `${NAME}`, as `mcp-remote` does in a header.
fn expand(text: &str, run: &Invocation, variables: &mut Variables<'_>) -> anyhow::Result<String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, reference)) = rest.split_once("${")
        && let Some((name, after)) = reference.split_once('}')
    {
        expanded += before;
        expanded += &match run.env.get(name) {
            Some(value) => value.clone(),
            None => variables.require(name)?,
        };
        rest = after;
    }
    Ok(expanded + rest)
}
