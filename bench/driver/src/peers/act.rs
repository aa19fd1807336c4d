//! ACT, with a component on its Rust SDK.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use super::{Echo, open};
use crate::install::{self, cargo};
use crate::lab::{Lab, copy};
use crate::process::Program;

const VERSION: &str = "0.14.6";

pub fn prepare(lab: &Lab) -> Result<Echo> {
    let packages = ["act-cli", "act-build"].map(|name| format!("{name}=={VERSION}"));
    let bin = install::pip(lab, "python", &packages.each_ref().map(String::as_str))?;
    let home = lab.home("act")?;
    let component = home.join("echo.wasm");

    supply_wit(lab)?;
    copy(
        &install::guest(lab, &lab.source, "act-echo", "wasm32-wasip2")?,
        &component,
    )?;
    copy(
        &lab.source.join("peers/act/act.toml"),
        &home.join("act.toml"),
    )?;
    let pack = Program::new(bin.join("act-build"), home.clone()).env("RUST_LOG", "warn");
    install::run(pack.command().arg("pack").arg(&component))?;

    let stdio = Program::new(bin.join("act"), home)
        .arg("run")
        .arg(component)
        .arg("--mcp");
    Ok(Echo {
        tool: "echo",
        http: open(stdio.clone().arg("--http").arg("--listen")),
        stdio,
    })
}

/// The SDK needs ACT's WIT beside the component's source. The `act-runtime` crate has it.
fn supply_wit(lab: &Lab) -> Result<()> {
    for package in ["act-core-0.4.0", "act-tools-0.2.0"] {
        let file = format!("wit/deps/{package}/package.wit");
        let wanted = lab.source.join("peers/act").join(&file);
        if !wanted.exists() {
            copy(&runtime_source(lab)?.join(file), &wanted)?;
        }
    }
    Ok(())
}

fn runtime_source(lab: &Lab) -> Result<PathBuf> {
    // This unpacks the crate and builds nothing.
    install::output(cargo(&lab.source).args([
        "info",
        "--quiet",
        &format!("act-runtime@{VERSION}"),
    ]))?;
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let registries = cargo_home.context("set CARGO_HOME")?.join("registry/src");
    fs::read_dir(&registries)?
        .flatten()
        .map(|registry| registry.path().join(format!("act-runtime-{VERSION}")))
        .find(|source| source.exists())
        .with_context(|| format!("act-runtime is not under {}", registries.display()))
}
