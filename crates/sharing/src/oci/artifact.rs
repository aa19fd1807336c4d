//! The CNCF's layout for a Wasm artifact: a config that describes the component, and one layer.

use std::collections::BTreeMap;

use anyhow::{bail, ensure};
use cubby_model::Digest;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wasmparser::{Parser, Payload};

pub const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";
const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
const LAYER_TYPE: &str = "application/wasm";
/// An annotation, because the layout has consumers refuse a second layer.
const SIGNATURE: &str = "cubby.minisig";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    schema_version: u32,
    #[serde(default)]
    media_type: String,
    config: Descriptor,
    layers: Vec<Descriptor>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    media_type: String,
    pub digest: Digest,
    pub size: u64,
}

impl Descriptor {
    fn of(media_type: &str, blob: &[u8]) -> Self {
        Self {
            media_type: media_type.to_owned(),
            digest: Digest::of(blob),
            size: blob.len() as u64,
        }
    }
}

impl Manifest {
    pub fn new(
        config: &[u8],
        component: &[u8],
        about: &cubby_model::Manifest,
        signature: Option<String>,
    ) -> Self {
        let annotations = [
            ("org.opencontainers.image.version", about.version.clone()),
            (
                "org.opencontainers.image.description",
                about.description.clone(),
            ),
            (SIGNATURE, signature.unwrap_or_default()),
        ];
        let annotations = annotations.into_iter().filter(|(_, text)| !text.is_empty());
        Self {
            schema_version: 2,
            media_type: MANIFEST_TYPE.to_owned(),
            config: Descriptor::of(CONFIG_TYPE, config),
            layers: vec![Descriptor::of(LAYER_TYPE, component)],
            annotations: annotations.map(|(key, text)| (key.into(), text)).collect(),
        }
    }

    pub fn component(&self) -> anyhow::Result<&Descriptor> {
        let kind = &self.config.media_type;
        ensure!(
            kind == CONFIG_TYPE,
            "it is not a Wasm artifact: its config is {kind:?}, not {CONFIG_TYPE}"
        );
        match &self.layers[..] {
            [layer] if layer.media_type == LAYER_TYPE => Ok(layer),
            _ => bail!("a Wasm artifact has one layer, of the type {LAYER_TYPE}, and it does not"),
        }
    }

    pub fn signature(&self) -> Option<String> {
        self.annotations.get(SIGNATURE).cloned()
    }
}

pub fn config(component: &[u8]) -> anyhow::Result<Vec<u8>> {
    let (mut imports, mut exports) = (Vec::new(), Vec::new());
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            // Those of the components inside it are its own affair.
            _ if depth > 1 => {}
            Payload::ComponentImportSection(section) => {
                for import in section {
                    imports.push(import?.name.name);
                }
            }
            Payload::ComponentExportSection(section) => {
                for export in section {
                    exports.push(export?.name.name);
                }
            }
            _ => {}
        }
    }
    Ok(serde_json::to_vec(&json!({
        "created": jiff::Timestamp::now(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [Digest::of(component)],
        "component": { "exports": exports, "imports": imports },
    }))?)
}
