//! Commands that were built for WASI preview 1, which are core modules.

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
};
use wasmparser::{Parser, Payload};
use wit_component::ComponentEncoder;

pub fn is_command(module: &[u8]) -> bool {
    let mut sections = Parser::new(0).parse_all(module).map_while(Result::ok);
    sections.any(|section| match section {
        Payload::ExportSection(exports) => {
            (exports.into_iter().map_while(Result::ok)).any(|export| export.name == "_start")
        }
        _ => false,
    })
}

/// Wraps a module with wasmtime's adapter, so that it meets the same capabilities as any component.
pub fn as_component(wasm: Vec<u8>) -> anyhow::Result<Vec<u8>> {
    if Parser::is_component(&wasm) {
        return Ok(wasm);
    }
    ComponentEncoder::default()
        .module(&wasm)?
        .adapter(
            WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME,
            WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER,
        )?
        .encode()
}
