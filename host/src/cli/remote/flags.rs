//! The flags that say how cubby shows a remote server who is calling.

use std::str::FromStr;

use anyhow::Context;
use cubby_config::SecretName;
use http::HeaderName;

/// `NAME: VALUE`. It has no `Debug`, as the value may be a key.
#[derive(Clone)]
pub struct HeaderFlag {
    pub name: HeaderName,
    pub value: String,
}

impl FromStr for HeaderFlag {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let parts = text.split_once(':');
        let header = parts.and_then(|(name, value)| {
            Some(Self {
                name: name.trim().parse().ok()?,
                value: value.trim().to_owned(),
            })
        });
        header.context("write a header as 'NAME: VALUE'")
    }
}

/// With none, cubby registers itself as a client.
#[derive(Default, PartialEq, clap::Args)]
pub struct ClientFlags {
    /// Sign in to a remote server as this OAuth client: one that you have registered, or the URL of a
    /// client metadata document
    #[arg(long, value_name = "ID")]
    pub client_id: Option<String>,
    /// The stored secret that holds that client's secret
    #[arg(long, value_name = "SECRET", requires = "client_id")]
    pub client_secret: Option<SecretName>,
    /// The loopback port that the browser is sent back to, for a service that wants a fixed one
    #[arg(long)]
    pub port: Option<u16>,
}
