//! cubby, and homes for it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{CUBBY, Crowd, Echo, distinct};
use crate::install::{self, cargo};
use crate::lab::{Lab, put, read, remove_dir};
use crate::process::Program;
use crate::wire::http::Endpoint;

pub fn prepare(lab: &Lab) -> Result<Echo> {
    serve_echo(lab, at_home(lab, CUBBY)?)
}

/// Another binary has its own home, as the two may not read each other's caches.
pub fn other(lab: &Lab, name: &str, binary: &Path) -> Result<Echo> {
    let name = format!("other-{name}");
    serve_echo(lab, program(lab, &name, lab.installed(&name, binary)?)?)
}

fn serve_echo(lab: &Lab, cubby: Program) -> Result<Echo> {
    let (stdio, http) = serving(load(cubby, [("echo".to_owned(), echo(lab)?)])?)?;
    Ok(Echo {
        tool: "echo_echo",
        stdio,
        http: Some(http),
    })
}

/// `cubby serve` on stdio, and on HTTP with a new token.
pub fn serving(cubby: Program) -> Result<(Program, Endpoint)> {
    let token = install::output(cubby.command().args(["token", "create", "bench"]))?;
    let stdio = cubby.arg("serve");
    let http = Endpoint {
        program: stdio.clone().arg("--http"),
        token: Some(token),
    };
    Ok((stdio, http))
}

pub fn crowd(lab: &Lab, count: usize) -> Result<Crowd> {
    let wasm = echo(lab)?;
    let mut tools = Vec::new();
    let plugins = distinct(&wasm, count).inspect(|(name, _)| tools.push(format!("{name}_echo")));
    let program = with_plugins(lab, &format!("{CUBBY}-{count}"), plugins)?.arg("serve");
    Ok(Crowd { program, tools })
}

/// The peers send a long result whole, so that is what is compared.
pub const WHOLE_RESULTS: &str = "limits.inline_result_size = '32MiB'\n";

/// `cubby` with no command yet, on a home that keeps its plugins and cache but starts with no data.
pub fn at_home(lab: &Lab, name: &str) -> Result<Program> {
    program(lab, name, installed(lab)?)
}

pub fn installed(lab: &Lab) -> Result<PathBuf> {
    lab.installed(CUBBY, &binary(lab)?)
}

fn program(lab: &Lab, home: &str, binary: PathBuf) -> Result<Program> {
    let home = lab.home(home)?;
    remove_dir(&home.join("cubby/data"))?;
    Ok(Program::new(binary, home.clone()).env("CUBBY_HOME", home.join("cubby")))
}

/// As `at_home`, with these plugins in place and compiled.
pub fn with_plugins(
    lab: &Lab,
    name: &str,
    plugins: impl IntoIterator<Item = (String, Vec<u8>)>,
) -> Result<Program> {
    load(at_home(lab, name)?, plugins)
}

fn load(cubby: Program, plugins: impl IntoIterator<Item = (String, Vec<u8>)>) -> Result<Program> {
    for (name, wasm) in plugins {
        put(&cubby.home.join(format!("cubby/plugins/{name}.wasm")), wasm)?;
    }
    put(&cubby.home.join("cubby/cubby.toml"), WHOLE_RESULTS)?;
    install::output(cubby.command().arg("list"))?;
    Ok(cubby)
}

/// The plugin `name` of the workspace in `workspace`, prebuilt or else built now.
pub fn plugin(lab: &Lab, workspace: &Path, name: &str) -> Result<Vec<u8>> {
    let prebuilt = lab
        .prebuilt_plugins
        .as_ref()
        .map(|folder| folder.join(format!("{name}.wasm")));
    match prebuilt.filter(|file| file.exists()) {
        Some(file) => read(&file),
        None => read(&install::guest(lab, workspace, name, "wasm32-wasip2")?),
    }
}

fn echo(lab: &Lab) -> Result<Vec<u8>> {
    plugin(lab, &lab.source.join(".."), "echo")
}

fn binary(lab: &Lab) -> Result<PathBuf> {
    if let Some(binary) = &lab.cubby {
        return Ok(binary.clone());
    }
    install::run(cargo(&lab.source.join("..")).args([
        "build",
        "--release",
        "--target-dir",
        "target",
    ]))?;
    Ok(lab.source.join("../target/release/cubby"))
}
