//! Gives the plugin the heap that a usual graph needs from the start. Growing it costs the host two
//! changes to its address space at every call.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family.contains("wasm")) {
        println!("cargo::rustc-link-arg-cdylib=--initial-heap={}", 256 << 10);
    }
}
