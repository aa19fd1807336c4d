//! Building a Rust project.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use cubby_model::PluginName;
use cubby_platform::disk;
use serde::Deserialize;

use super::DIST;
use super::tool::Tool;
use crate::cli::failure::Hint;

const TARGET: &str = "wasm32-wasip2";

/// One of cargo's messages. Only cargo knows where its settings put the files.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

pub async fn build(project: &Path) -> anyhow::Result<()> {
    require_toolchain(project).await?;
    let messages = Tool::new(project, "cargo")
        .args(["build", "--release", "--target", TARGET])
        .args(["--message-format", "json-render-diagnostics"])
        .read()
        .await?;
    // A crate is built after all that it depends on.
    let artifact = messages
        .lines()
        .filter_map(|line| serde_json::from_str::<Artifact>(line).ok())
        .flat_map(|artifact| artifact.filenames)
        .rfind(|file| file.extension().is_some_and(|it| it == "wasm"))
        .context("cargo built no .wasm file")
        .hint(r#"set crate-type = ["cdylib"] under [lib] in Cargo.toml"#)?;
    let name = PluginName::of_file(&artifact)?;
    let file = project.join(DIST).join(format!("{name}.wasm"));
    fs::read(&artifact)
        .and_then(|component| disk::write_atomically(&file, &component))
        .with_context(|| format!("can't copy {} to {}", artifact.display(), file.display()))
}

async fn require_toolchain(project: &Path) -> anyhow::Result<()> {
    let add_target = format!("run `rustup target add {TARGET}`");
    let how = format!("install Rust from https://rustup.rs, then {add_target}");
    let version = Tool::new(project, "cargo").args(["--version"]);
    version.require("cargo", &how).await?;
    let rustc = Tool::new(project, "rustc").args(["--print", "target-libdir", "--target", TARGET]);
    if Path::new(rustc.read().await?.trim()).is_dir() {
        return Ok(());
    }
    Err(anyhow!("this project needs Rust's {TARGET} target")).hint(add_target)
}
