//! Packs the files that `cubby new` copies and `cubby add` converts with, for `src/sources.rs`.

use std::{fs, io, path::Path};

use crate::watch;

/// Nothing is built in these, so they are copied and watched whole.
const WHOLE: [&str; 5] = ["Cargo.toml", "LICENSE", "recipes", "sdk/templates", "wit"];
const SDKS: [&str; 3] = ["sdk/python", "sdk/rust", "sdk/typescript"];
/// What tools leave among the sources.
const LITTER: [&str; 4] = ["__pycache__", "dist", "node_modules", "target"];

/// Each file's path and then its text, with a NUL after both. Unlike a table, one string needs no
/// relocations when the host starts.
pub fn pack(workspace: &Path) -> io::Result<String> {
    let mut files = Vec::new();
    for path in WHOLE {
        watch(&workspace.join(path));
        gather(workspace, path.to_owned(), &[], &mut files)?;
    }
    let whole = files.len();
    for path in SDKS {
        gather(workspace, path.to_owned(), &["test", "tests"], &mut files)?;
    }
    // One by one: watching their folders would rebuild the host whenever an SDK is built or tested.
    for path in &files[whole..] {
        watch(&workspace.join(path));
    }
    files.sort();
    let entry = |path: &String| match fs::read_to_string(workspace.join(path)) {
        Ok(text) if !text.contains('\0') => Ok(format!("{path}\0{text}\0")),
        Ok(_) => Err(io::Error::other(format!("can't embed {path}: not text"))),
        Err(error) => Err(io::Error::other(format!("can't embed {path}: {error}"))),
    };
    files.iter().map(entry).collect()
}

fn gather(root: &Path, path: String, unwanted: &[&str], files: &mut Vec<String>) -> io::Result<()> {
    let real = root.join(&path);
    if real.is_file() {
        files.push(path);
    } else if real.is_dir() {
        for entry in fs::read_dir(real)? {
            let name = entry?.file_name();
            let name = &*name.to_string_lossy();
            let is_hidden = name.starts_with('.') && name != ".npmrc";
            if !(is_hidden || LITTER.contains(&name) || unwanted.contains(&name)) {
                gather(root, format!("{path}/{name}"), unwanted, files)?;
            }
        }
    }
    Ok(())
}
