//! Builds plugins of this workspace. The build script and the tests share it.

use std::{
    env, io,
    path::{Path, PathBuf},
    process::Command,
};

/// Names a folder of finished plugins, to be used in place of building them.
pub const PREBUILT: &str = "CUBBY_PREBUILT_PLUGINS";

const TARGET: &str = "wasm32-wasip2";

/// The file of the plugin `name` in `folder`, by that name or as cargo spells it.
pub fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    [name, &name.replace('-', "_")]
        .into_iter()
        .map(|stem| folder.join(format!("{stem}.wasm")))
        .find(|file| file.is_file())
}

/// Builds the crates `names`, and returns the folder that holds their files.
///
/// They get a folder of their own in `target`: the outer cargo holds the lock on its own, and this
/// one serves every profile of the host.
pub fn build(workspace: &Path, target: &Path, names: &[impl AsRef<str>]) -> io::Result<PathBuf> {
    require_target()?;
    let target = target.join("plugins");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(workspace)
        .args([
            "build",
            "--profile",
            "plugin",
            "--target",
            TARGET,
            "--target-dir",
        ])
        .arg(&target)
        .env("CARGO_BUILD_BUILD_DIR", &target)
        // Flags and wrappers such as clippy are meant for the host. Empty, these outrank config files too.
        .envs(
            [
                "CARGO_ENCODED_RUSTFLAGS",
                "RUSTC_WRAPPER",
                "RUSTC_WORKSPACE_WRAPPER",
            ]
            .map(|name| (name, "")),
        );
    for name in names {
        cargo.args(["--package", name.as_ref()]);
    }
    let output = cargo.output()?;
    if !output.status.success() {
        return Err(io::Error::other(format!(
            "the plugins did not build:\n{}",
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    Ok(target.join(TARGET).join("plugin"))
}

fn require_target() -> io::Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let output = Command::new(rustc)
        .args(["--print", "target-libdir", "--target", TARGET])
        .output()?;
    if Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "cubby's plugins need the {TARGET} target. To get it, run: rustup target add {TARGET}"
    )))
}
