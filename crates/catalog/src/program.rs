//! One version of one file, with what is costly to make of it. Snapshots share it.

use std::sync::{Arc, OnceLock};

use cubby_backend::PluginFile;
use cubby_model::Listing;
use cubby_schema::Schema;

use super::template::Template;

pub(super) struct Program {
    pub(super) file: PluginFile,
    pub(super) listing: Arc<Listing>,
    /// One for each of the listing's tools.
    pub(super) schemas: Box<[Schemas]>,
    /// One for each of the listing's templates.
    templates: Box<[Template]>,
}

#[derive(Default)]
pub(super) struct Schemas {
    pub(super) input: OnceLock<Option<Box<Schema>>>,
    pub(super) output: OnceLock<Option<Box<Schema>>>,
}

impl Program {
    pub(super) fn new(file: PluginFile, listing: Arc<Listing>) -> Self {
        Self {
            schemas: listing.tools.iter().map(|_| Schemas::default()).collect(),
            templates: listing
                .templates
                .iter()
                .map(|_| Template::default())
                .collect(),
            file,
            listing,
        }
    }

    pub(super) fn has_template_for(&self, uri: &str) -> bool {
        let mut templates = self.templates.iter().zip(&self.listing.templates);
        templates.any(|(template, link)| template.matches(&link.uri, uri))
    }
}
