//! `cubby build`: has a project's own toolchain make its component, and checks the result.

mod cargo;
mod scripts;
mod tool;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use cubby_config::Home;
use cubby_model::PluginName;

use self::tool::Tool;
use super::language::Language;
use super::{installed, output, report};

/// The folder in a project where its component is left.
const DIST: &str = "dist";

#[derive(clap::Args)]
pub struct Args {
    /// The project's folder
    #[arg(value_name = "DIR", default_value = ".")]
    project: PathBuf,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        build(&self.project, &home).await.map(drop)
    }
}

/// Returns the component's file, once it is known to load.
pub async fn build(project: &Path, home: &Home) -> anyhow::Result<PathBuf> {
    match Language::of(project)? {
        Language::Rust => cargo::build(project).await?,
        Language::Python => scripts::python(project).await?,
        Language::Typescript => scripts::typescript(project).await?,
        Language::C => make(project).await?,
    }
    let file = newest_component(&project.join(DIST))?;
    let offers = check(&file, home).await;
    let offers = offers.with_context(|| format!("can't serve {}", file.display()))?;
    output::print(format_args!("Built {}: {offers}", file.display()))?;
    Ok(file)
}

/// The Makefile says what else it lacks.
async fn make(project: &Path) -> anyhow::Result<()> {
    let how = "install make: `apt install make`, or on macOS `xcode-select --install`";
    let version = Tool::new(project, "make").args(["--version"]);
    version.require("make", how).await?;
    Tool::new(project, "make").run().await
}

/// Older ones are left from before a project was renamed.
fn newest_component(dist: &Path) -> anyhow::Result<PathBuf> {
    let entries = fs::read_dir(dist).into_iter().flatten().flatten();
    entries
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|it| it == "wasm"))
        .max_by_key(|file| file.metadata().and_then(|it| it.modified()).ok())
        .with_context(|| format!("the build left no .wasm file in {}", dist.display()))
}

/// Says what it offers. This also fills the cache, so adding it afterwards is quick.
async fn check(file: &Path, home: &Home) -> anyhow::Result<String> {
    let name = PluginName::of_file(file)?;
    let catalog = installed::open(home.clone())?;
    let listing = installed::examine(&catalog, &name, fs::read(file)?).await?;
    for why in &listing.unserved {
        output::warn(format_args!("not served: {why}"));
    }
    Ok(report::offers_of(&listing))
}
