//! A loaded file together with its grants.

use std::path::PathBuf;
use std::sync::Arc;

use cubby_accounts::Accounts;
use cubby_backend::{Backend, Loader, PluginGrants};
use cubby_config::{Home, PluginConfig};
use cubby_model::{Effect, Listing, PluginName};

use super::program::Program;

pub struct Plugin {
    pub name: PluginName,
    pub file: PathBuf,
    /// The file's SHA-256, in hexadecimal.
    pub digest: String,
    pub listing: Arc<Listing>,
    pub config: Arc<PluginConfig>,
    /// Only the gate may call it.
    pub backend: Arc<dyn Backend>,
    pub(super) program: Arc<Program>,
    pub(super) grants: Arc<PluginGrants>,
}

impl Plugin {
    pub(super) fn new(
        program: Arc<Program>,
        grants: Arc<PluginGrants>,
        loader: &dyn Loader,
    ) -> Self {
        let backend = loader.open(program.file.clone(), &program.listing, grants.clone());
        Self::with_backend(program, grants, backend)
    }

    /// The same file with another listing. A server keeps its memory.
    pub(super) fn relisted(&self, program: Arc<Program>) -> Self {
        Self::with_backend(program, self.grants.clone(), self.backend.clone())
    }

    fn with_backend(
        program: Arc<Program>,
        grants: Arc<PluginGrants>,
        backend: Arc<dyn Backend>,
    ) -> Self {
        Self {
            name: grants.plugin.clone(),
            file: program.file.path.clone(),
            digest: program.file.digest.clone(),
            listing: described(&program.listing, &grants.config),
            config: grants.config.clone(),
            backend,
            grants,
            program,
        }
    }

    /// Where its file, secrets and state are.
    pub fn home(&self) -> &Home {
        &self.grants.home
    }

    pub fn is_projects(&self) -> bool {
        self.home().project.is_some()
    }

    pub fn accounts(&self) -> Option<&Accounts> {
        self.grants.accounts.as_deref()
    }
}

/// `listing` with the descriptions and effects that `cubby.toml` gives.
fn described(listing: &Arc<Listing>, config: &PluginConfig) -> Arc<Listing> {
    let mut listing = listing.clone();
    for (name, description) in &config.describe {
        let mut tools = Arc::make_mut(&mut listing).tools.iter_mut();
        if let Some(tool) = tools.find(|tool| tool.label.name == *name) {
            tool.label.description = Some(description.clone());
        }
    }
    if listing.is_server && !config.reads.is_empty() {
        let tools = Arc::make_mut(&mut listing).tools.iter_mut();
        for tool in tools.filter(|tool| config.reads.contains(&tool.label.name)) {
            tool.effect = Effect::Reads;
        }
    }
    listing
}
