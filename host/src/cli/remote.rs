//! A remote MCP server, on its way to being a plugin.

mod changes;
mod flags;
pub mod sign_in;

use std::sync::Arc;

use cubby_catalog::Catalog;
use cubby_config::{Host, PluginConfig, RemoteUrl};
use cubby_model::PluginName;
use cubby_server::remote::{self, ProbeError};
use cubby_sharing::Package;

pub use self::changes::ChangeReport;
pub use self::flags::{ClientFlags, HeaderFlag};
use super::progress;
use super::secret_like::is_secret;

pub struct RemoteServer {
    /// Without the keys.
    pub url: RemoteUrl,
    /// The parameters of the URL that a person gave, which are not for `cubby.toml`.
    pub keys: Vec<(String, String)>,
}

impl RemoteServer {
    pub fn new(mut url: RemoteUrl) -> Self {
        let parameters = url.url.query_pairs().into_owned();
        let (keys, others): (Vec<_>, Vec<_>) =
            parameters.partition(|(name, value)| is_secret(name, value));
        if !keys.is_empty() {
            url.url.set_query(None);
            for (name, value) in others {
                url.url.query_pairs_mut().append_pair(&name, &value);
            }
        }
        Self { url, keys }
    }

    /// The first word of its host that says whose it is.
    pub fn name(&self) -> &str {
        let is_telling =
            |label: &&str| !["api", "localhost", "mcp", "server", "www"].contains(label);
        match &self.url.origin.host {
            Host::Name(name) => name.split('.').find(is_telling),
            Host::Address(_) => None,
        }
        .unwrap_or("remote")
    }
}

/// Asks the server at `url` for its lists, under `table`.
pub async fn fetch(
    name: &PluginName,
    url: &RemoteUrl,
    table: PluginConfig,
    catalog: &Arc<Catalog>,
) -> Result<Package, ProbeError> {
    let _spinner = progress::spinner(format!("Asking {}", url.origin));
    Ok(Package {
        component: remote::probe(url, catalog.grants_under(name, table)).await?,
        signature: None,
    })
}
