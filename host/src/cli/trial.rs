//! Starting a plugin that is not installed, to learn what it offers. A server may need its
//! arguments, its variables and even its grants for that.

use std::sync::Arc;

use anyhow::ensure;
use cubby_backend::LoadError;
use cubby_catalog::Catalog;
use cubby_config::PluginConfig;
use cubby_model::{Listing, PluginName};

use super::ask::Consent;
use super::{output, progress};

pub enum Trial<'a> {
    /// A person has agreed that this very version runs under the table.
    Agreed(Arc<PluginConfig>),
    /// The table's grants were given to another version. This one gets them only if it fails without
    /// them, and a person agrees.
    Unreviewed(Arc<PluginConfig>, &'a Consent),
}

/// The table that a listing was made under, if any. Only listings under the same one compare.
pub type Conditions = Option<Arc<PluginConfig>>;

impl Trial<'_> {
    pub fn table(&self) -> &PluginConfig {
        match self {
            Self::Agreed(table) | Self::Unreviewed(table, _) => table,
        }
    }

    pub async fn run(
        self,
        name: &PluginName,
        component: &[u8],
        is_converted: bool,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<(Arc<Listing>, Conditions)> {
        let attempt = async |conditions: Conditions| {
            let listing = list(name, component.to_vec(), &conditions, catalog).await;
            listing.map(|listing| (listing, conditions))
        };
        // A remote server's file only lists its tools. These are those, and not any later ones.
        if self.table().remote.is_some() {
            let pinned = PluginConfig {
                holds_changes: true,
                ..self.table().clone()
            };
            return Ok(attempt(Some(pinned.into())).await?);
        }
        let (table, consent) = match self {
            Self::Agreed(table) => return Ok(attempt(Some(table)).await?),
            Self::Unreviewed(table, consent) => (table, consent),
        };
        let is_server =
            is_converted || !table.args.is_empty() || table.placeholders().next().is_some();
        match attempt(is_server.then(|| Arc::new(settings_of(&table)))).await {
            Err(LoadError::Transient(why)) if !table.grants().is_empty() => {
                let why = output::indented(&why);
                output::note(format_args!("With no grants, {name} did not load: {why}"));
                let question =
                    format!("Start this version of {name} with the grants of that name?");
                ensure!(consent.confirm(&question)?, "nothing was changed");
                Ok(attempt(Some(table)).await?)
            }
            attempted => Ok(attempted?),
        }
    }
}

pub async fn list(
    name: &PluginName,
    component: Vec<u8>,
    conditions: &Conditions,
    catalog: &Arc<Catalog>,
) -> Result<Arc<Listing>, LoadError> {
    let _spinner = progress::spinner(format!("Compiling {name}"));
    match conditions {
        Some(table) => {
            catalog
                .examine_under(name, component, (**table).clone())
                .await
        }
        None => catalog.examine(name, component).await,
    }
}

/// What `table` tells a server, with no access and no secret. A credential alone grants nothing.
fn settings_of(table: &PluginConfig) -> PluginConfig {
    let mut env = table.env.clone();
    env.retain(|_, value| value.is_literal());
    PluginConfig {
        env,
        args: table.args.clone(),
        credentials: table.credentials.clone(),
        memory: table.memory,
        timeout: table.timeout,
        ..PluginConfig::default()
    }
}
