//! One version of one file, with what is costly to make of it. Snapshots share it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use cubby_model::Listing;
use cubby_sandbox::{Code, RunError, Sandbox, Turns};
use cubby_schema::{Schema, SchemaError};
use tokio::sync::OnceCell;

use super::component_loader::ComponentLoader;
use super::folder::Wasm;
use super::sides::Sides;
use super::template::Template;

pub(super) struct Program {
    pub(super) file: PathBuf,
    size: u64,
    pub(super) digest: String,
    pub(super) listing: Arc<Listing>,
    /// One for each of the listing's tools.
    pub(super) schemas: Box<[Schemas]>,
    /// One for each of the listing's templates.
    templates: Box<[Template]>,
    code: OnceCell<Arc<Code>>,
    side_code: Sides<Arc<Code>>,
    pub(super) turns: Turns,
}

#[derive(Default)]
pub(super) struct Schemas {
    pub(super) input: OnceLock<Result<Box<Schema>, SchemaError>>,
    pub(super) output: OnceLock<Result<Box<Schema>, SchemaError>>,
}

impl Program {
    pub(super) fn new(file: PathBuf, size: u64, digest: String, listing: Arc<Listing>) -> Self {
        Self {
            schemas: listing.tools.iter().map(|_| Schemas::default()).collect(),
            templates: listing
                .templates
                .iter()
                .map(|_| Template::default())
                .collect(),
            code: OnceCell::new(),
            side_code: Sides::new(),
            turns: Turns::default(),
            file,
            size,
            digest,
            listing,
        }
    }

    /// Mapped at the first call, and compiled again if the cache has lost it.
    pub(super) async fn code<'a>(
        &'a self,
        component_loader: &'a ComponentLoader,
    ) -> Result<(&'a Sandbox, &'a Arc<Code>), RunError> {
        if let Some((side, sandbox)) = component_loader.side_sandbox() {
            let map = || component_loader.cached(sandbox, &self.digest).ok()?;
            if let Some(code) = self.side_code.get_or_make(side, map) {
                return Ok((sandbox, code));
            }
        }
        let code = match self.code.get() {
            Some(code) => code,
            // Boxed, or every call's future would have room for a compilation.
            None => Box::pin(self.code.get_or_try_init(|| self.load(component_loader))).await?,
        };
        Ok((component_loader.sandbox()?, code))
    }

    async fn load(&self, component_loader: &ComponentLoader) -> Result<Arc<Code>, RunError> {
        if let Some(code) = component_loader.cached(component_loader.sandbox()?, &self.digest)? {
            return Ok(code);
        }
        let is_the_same = |wasm: &Wasm| {
            let replaced =
                || RunError::Host("its file is being replaced. Try again in a moment".into());
            (wasm.digest.hex() == self.digest)
                .then_some(())
                .ok_or_else(replaced)
        };
        let built = component_loader
            .compile_file(&self.file, self.size, is_the_same)
            .await?;
        Ok(built.code)
    }

    pub(super) fn has_template_for(&self, uri: &str) -> bool {
        let mut templates = self.templates.iter().zip(&self.listing.templates);
        templates.any(|(template, link)| template.matches(&link.uri, uri))
    }
}
