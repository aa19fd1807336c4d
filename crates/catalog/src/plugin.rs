//! A loaded file together with its grants.

use std::path::PathBuf;
use std::sync::Arc;

use cubby_accounts::Accounts;
use cubby_backend::{Backend, Loader, PluginGrants};
use cubby_config::PluginConfig;
use cubby_model::{Listing, PluginName};

use super::program::Program;

pub struct Plugin {
    pub name: PluginName,
    pub file: PathBuf,
    /// The file's SHA-256, in hexadecimal.
    pub digest: String,
    pub listing: Arc<Listing>,
    pub config: Arc<PluginConfig>,
    /// Only the gate may call it.
    pub backend: Box<dyn Backend>,
    pub(super) program: Arc<Program>,
    pub(super) grants: Arc<PluginGrants>,
}

impl Plugin {
    pub(super) fn new(
        program: Arc<Program>,
        grants: Arc<PluginGrants>,
        loader: &dyn Loader,
    ) -> Self {
        Self {
            name: grants.plugin.clone(),
            file: program.file.path.clone(),
            digest: program.file.digest.clone(),
            listing: described(&program.listing, &grants.config),
            config: grants.config.clone(),
            backend: loader.open(program.file.clone(), grants.clone()),
            grants,
            program,
        }
    }

    pub fn accounts(&self) -> Option<&Accounts> {
        self.grants.accounts.as_deref()
    }
}

/// `listing` with the descriptions that `cubby.toml` gives.
fn described(listing: &Arc<Listing>, config: &PluginConfig) -> Arc<Listing> {
    let mut listing = listing.clone();
    for (name, description) in &config.describe {
        let mut tools = Arc::make_mut(&mut listing).tools.iter_mut();
        if let Some(tool) = tools.find(|tool| tool.label.name == *name) {
            tool.label.description = Some(description.clone());
        }
    }
    listing
}
