//! The file and network cores share a crate with their adapters, so the compiler can't keep them apart.

use std::fs;
use std::path::{Path, PathBuf};

fn core_files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        _ if path.ends_with("p2") => Vec::new(),
        Ok(entries) => (entries.flat_map(|it| core_files(it.unwrap().path()))).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_core_names_wasmtime_the_bindings_or_an_adapter() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in ["files", "net"]
        .map(|core| core_files(sources.join(core)))
        .concat()
    {
        let text = fs::read_to_string(&file).unwrap();
        for line in text.lines().filter(|it| !it.trim().starts_with("//")) {
            let is_named = |word| line.contains(word);
            let names_one = ["wasmtime", "bindings", "p2::"].map(is_named);
            assert_eq!(names_one, [false; 3], "{}: {line}", file.display());
        }
    }
}
