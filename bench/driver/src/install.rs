//! Gets packages from their registries, and builds guests.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::lab::{Lab, put};

/// Installs `NAME==VERSION` packages into the virtual environment `venv`, and returns its `bin`.
pub fn pip(lab: &Lab, venv: &str, packages: &[&str]) -> Result<PathBuf> {
    let venv = lab.dir.join(venv);
    once(&venv, packages, || {
        run(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
        run(Command::new(venv.join("bin/pip"))
            .args(["install", "--quiet", "--disable-pip-version-check"])
            .args(packages))
    })?;
    Ok(venv.join("bin"))
}

/// Installs `NAME@VERSION` packages, and returns the folder that holds their `node_modules`.
pub fn npm(lab: &Lab, packages: &[&str]) -> Result<PathBuf> {
    let prefix = lab.dir.join("node");
    once(&prefix, packages, || {
        run(Command::new("npm")
            .args([
                "install",
                "--save-exact",
                "--ignore-scripts",
                "--no-audit",
                "--no-fund",
            ])
            .args(["--no-update-notifier", "--prefix"])
            .arg(&prefix)
            .args(packages))
    })?;
    Ok(prefix)
}

/// Installs a crate with these flags, and returns the program of its name.
pub fn binary_crate(lab: &Lab, name: &str, version: &str, flags: &[&str]) -> Result<PathBuf> {
    let root = lab.dir.join(name);
    // Cargo does nothing if this version is there.
    run(cargo(&lab.dir)
        .args(["install", name, "--locked", "--version", version])
        .args(flags)
        .arg("--root")
        .arg(&root))?;
    Ok(root.join("bin").join(name))
}

/// Node's own binary: servers have no `PATH`, and a version manager's shim would be timed too.
pub fn node() -> Result<PathBuf> {
    output(Command::new("node").args(["--print", "process.execPath"])).map(PathBuf::from)
}

/// Builds a package of the workspace in `workspace` as WebAssembly, and returns the file.
pub fn guest(lab: &Lab, workspace: &Path, package: &str, target: &str) -> Result<PathBuf> {
    let build = lab.dir.join("build");
    run(cargo(workspace)
        .args(["build", "--quiet", "--locked", "--profile", "plugin"])
        .args(["--package", package, "--target", target, "--target-dir"])
        .arg(&build))?;
    let file = format!("{}.wasm", package.replace('-', "_"));
    Ok(build.join(target).join("plugin").join(file))
}

pub fn cargo(workspace: &Path) -> Command {
    let mut cargo = Command::new("cargo");
    cargo.current_dir(workspace);
    cargo
}

/// Runs a command to its end. What it prints goes to stderr, as stdout is for the tables.
pub fn run(command: &mut Command) -> Result<()> {
    output(command.stdout(io::stderr())).map(drop)
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} ended with {}",
        output.status
    );
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

/// Runs `install` unless `folder` has these packages, at these versions, from an earlier run.
fn once(folder: &Path, packages: &[&str], install: impl FnOnce() -> Result<()>) -> Result<()> {
    let pins = packages.join(" ");
    let names = pins.replace(|it: char| !it.is_ascii_alphabetic(), "");
    let stamp = folder.join(".installed").join(names);
    if !std::fs::read_to_string(&stamp).is_ok_and(|installed| installed == pins) {
        eprintln!("Installing {pins}...");
        install()?;
        put(&stamp, pins)?;
    }
    Ok(())
}
