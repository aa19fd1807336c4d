//! The components that tests install.

use std::{
    collections::BTreeMap,
    env,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use super::plugin_build::{PREBUILT, build, find};

/// The file of a bundled plugin, an example or a fixture from `tests/plugins`, built once a run.
pub fn plugin(name: &str) -> PathBuf {
    static FILES: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());
    FILES
        .lock()
        .entry(name.to_owned())
        .or_insert_with(|| obtain(name))
        .clone()
}

fn obtain(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let folder = if let Some(folder) = env::var_os(PREBUILT) {
        workspace.join(folder)
    } else if let Some(component) = cubby::bundled::get(name) {
        cubby_platform::disk::write_atomically(&scratch.join(format!("{name}.wasm")), component)
            .unwrap();
        scratch.to_owned()
    } else {
        build(workspace, scratch.parent().unwrap(), &[name])
            .unwrap_or_else(|error| panic!("{error}"))
    };
    find(&folder, name).unwrap_or_else(|| panic!("{name}.wasm is not in {}", folder.display()))
}
