//! Builds the crates directly under `plugins/`, and lists them for `src/bundled.rs`.
//! Packs the sources that `cubby new` copies. The packaged crate comes with all that done.

#[path = "build/plugins.rs"]
mod plugins;
#[path = "build/sources.rs"]
mod sources;

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

/// What every plugin is made from, besides its own folder and the lock file.
const SHARED_SOURCES: [&str; 5] = [
    "Cargo.toml",
    "wit",
    "sdk/rust/Cargo.toml",
    "sdk/rust/src",
    "sdk/rust/macros",
];

/// Where `scripts/package` puts what this script made, as a crate can't reach the workspace.
const PACKED: &str = "packed";

fn main() {
    if let Err(error) = run() {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn run() -> io::Result<()> {
    if env::var_os("CARGO_CFG_UNIX").is_none() {
        return Err(io::Error::other(
            "cubby runs only on Unix, such as Linux and macOS. On Windows, build it in WSL",
        ));
    }
    let (host, out) = (cargo_path("CARGO_MANIFEST_DIR"), cargo_path("OUT_DIR"));
    match host.parent() {
        _ if host.join(PACKED).is_dir() => unpack(&host.join(PACKED), &out),
        Some(workspace) if workspace.join("plugins").is_dir() => bundle(workspace, &out),
        _ => Err(io::Error::other(
            "this crate lacks the bundled plugins. Make it with scripts/package",
        )),
    }
}

fn unpack(packed: &Path, out: &Path) -> io::Result<()> {
    watch(packed);
    for entry in fs::read_dir(packed)? {
        let entry = entry?;
        fs::write(out.join(entry.file_name()), fs::read(entry.path())?)?;
    }
    Ok(())
}

fn bundle(workspace: &Path, out: &Path) -> io::Result<()> {
    fs::write(out.join("sources"), sources::pack(workspace)?)?;
    let names = crates_in(&workspace.join("plugins"))?;
    // A new plugin shows here. Watching `plugins/` itself would rebuild the host for each change to an example.
    watch(&workspace.join("Cargo.lock"));
    println!("cargo::rerun-if-env-changed={}", plugins::PREBUILT);

    let files = match env::var_os(plugins::PREBUILT) {
        Some(folder) => prebuilt(&workspace.join(folder), &names),
        None => built(workspace, out, &names)?,
    };
    let mut list = String::new();
    for (name, file) in files {
        // A copy, since another build may write the original while rustc reads it.
        fs::write(out.join(format!("{name}.wasm")), fs::read(file)?)?;
        list += &format!("({name:?}, include_bytes!(\"{name}.wasm\")),");
    }
    fs::write(out.join("bundled.rs"), format!("&[{list}]"))
}

fn prebuilt<'a>(folder: &Path, names: &'a [String]) -> Vec<(&'a String, PathBuf)> {
    let mut files = Vec::new();
    for name in names {
        if let Some(file) = plugins::find(folder, name) {
            watch(&file);
            files.push((name, file));
        } else {
            watch(folder);
            println!(
                "cargo::warning={name}.wasm is not in {}, so it is not bundled",
                folder.display()
            );
        }
    }
    files
}

fn built<'a>(
    workspace: &Path,
    out: &Path,
    names: &'a [String],
) -> io::Result<Vec<(&'a String, PathBuf)>> {
    for source in SHARED_SOURCES {
        watch(&workspace.join(source));
    }
    // OUT_DIR is TARGET/PROFILE/build/…
    let target = out
        .ancestors()
        .skip_while(|folder| !folder.ends_with("build"))
        .nth(2)
        .unwrap_or(out);
    let folder = plugins::build(workspace, target, names)?;
    let file = |name: &'a String| {
        watch(&workspace.join("plugins").join(name));
        let file = plugins::find(&folder, name);
        Ok((
            name,
            file.ok_or_else(|| {
                io::Error::other(format!(
                    "plugins/{name} built no {name}.wasm: is it a cdylib?"
                ))
            })?,
        ))
    };
    names.iter().map(file).collect()
}

fn crates_in(folder: &Path) -> io::Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.path().join("Cargo.toml").is_file() {
            names.push(entry.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    Ok(names)
}

fn cargo_path(variable: &str) -> PathBuf {
    env::var_os(variable)
        .expect("cargo sets this for a build script")
        .into()
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
