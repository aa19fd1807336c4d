//! What a client has said of itself.

use std::sync::Arc;

use cubby_model::{Json, Level, Tool};
use serde_json::Value;
use serde_json::value::RawValue;

use super::error::{Result, RpcError};
use super::profile::Profile;
use super::{Revision, tasks};

#[derive(Clone)]
pub struct Client {
    pub revision: Revision,
    /// As the client wrote them, for the gate and plugins. None reads as `{}`.
    pub capabilities: Option<Arc<RawValue>>,
    pub offers: Offers,
    /// None for a program.
    pub profile: Option<&'static Profile>,
    /// The lowest level of the log messages that it wants, if it wants any.
    pub log_level: Option<Level>,
}

/// The capabilities that the host itself acts on.
#[derive(Clone, Copy, Default)]
pub struct Offers {
    pub roots: bool,
    pub sampling: bool,
    pub sampling_with_tools: bool,
    pub forms: bool,
    pub url_forms: bool,
    /// The extension of 2026-07-28. Before that, a client asks for a task call by call.
    pub tasks: bool,
    /// Whether it shows the pages of MCP Apps.
    pub apps: bool,
}

impl Client {
    /// A client of which only the revision is known.
    pub fn of(revision: Revision) -> Self {
        Self {
            revision,
            capabilities: None,
            offers: Offers::default(),
            profile: None,
            log_level: (!revision.is_stateless()).then_some(Level::Info),
        }
    }

    pub fn with_capabilities(mut self, capabilities: Json) -> Result<Self> {
        /// A session holds them for as long as it lasts.
        const MAX_BYTES: usize = 64 << 10;
        let json = capabilities.get();
        if !json.starts_with('{') || json.len() > MAX_BYTES {
            let why = "The client's capabilities must be an object of at most 64 KiB.";
            return Err(RpcError::invalid_params(why).malformed());
        }
        if json != "{}" {
            self.offers = Offers::read(json).unwrap_or_default();
            self.capabilities = Some(capabilities.into());
        }
        Ok(self)
    }

    /// Whether a page takes the tool's structured content, and not only a model.
    pub fn shows_app_of(&self, tool: &Tool) -> bool {
        let meta = || tool.label.extra.get("_meta")?.as_object();
        self.offers.apps
            && meta()
                .is_some_and(|meta| meta.contains_key("ui") || meta.contains_key("ui/resourceUri"))
    }

    /// Whether it is told the tool's output schema, and so expects structured content.
    pub fn gets_output_schema(&self, tool: &Tool) -> bool {
        tool.output_schema.is_some()
            && self.revision >= Revision::V2025_06_18
            && (self.profile.is_none() || self.shows_app_of(tool))
    }
}

impl Offers {
    fn read(capabilities: &str) -> Option<Self> {
        let declared: Value = serde_json::from_str(capabilities).ok()?;
        let [sampling, modes, extensions] =
            ["sampling", "elicitation", "extensions"].map(|key| &declared[key]);
        let has = |value: &Value| !value.is_null();
        if [sampling, modes, extensions]
            .iter()
            .any(|it| has(it) && !it.is_object())
        {
            return None;
        }
        Some(Self {
            roots: has(&declared["roots"]),
            sampling: has(sampling),
            sampling_with_tools: has(&sampling["tools"]),
            // To name no mode is to offer forms.
            forms: has(modes) && (has(&modes["form"]) || !has(&modes["url"])),
            url_forms: has(&modes["url"]),
            tasks: has(&extensions[tasks::EXTENSION]),
            apps: has(&extensions["io.modelcontextprotocol/ui"]),
        })
    }
}
