//! `wit/plugin.wit` in Rust.

wasmtime::component::bindgen!({
    world: "plugin",
    imports: {
        "cubby:plugin/state": async | trappable,
        "cubby:plugin/files.list-folder": async | trappable,
        default: trappable,
    },
    exports: { default: async },
});
