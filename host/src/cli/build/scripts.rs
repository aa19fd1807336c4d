//! Building Python and TypeScript projects: installs their packages, and runs their SDK's builder.

use std::path::{self, Path};
use std::{fs, iter};

use anyhow::Context;
use cubby_platform::desktop::VENV_PROGRAMS;
use cubby_platform::disk;
use serde::Deserialize;

use super::tool::Tool;
use crate::cli::language::Language;

const PYTHON_SDK: &str = "./vendor/cubby/sdk/python";

const HAS_PYTHON: &str = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";
const HAS_NODE: &str = "const [major, minor] = process.versions.node.split('.').map(Number);
    process.exit(major > 22 || (major == 22 && minor >= 18) ? 0 : 1)";

#[derive(Deserialize)]
struct PyProject {
    project: PyPackage,
}

#[derive(Deserialize)]
struct PyPackage {
    #[serde(default)]
    dependencies: Vec<String>,
}

pub async fn python(project: &Path) -> anyhow::Result<()> {
    let programs = path::absolute(project)?.join(".venv").join(VENV_PROGRAMS);
    let python = || Tool::new(project, programs.join("python"));
    let install = async |manifest: &str| {
        let manifest: PyProject = toml::from_str(manifest).context("can't read pyproject.toml")?;
        if !programs.is_dir() {
            make_venv(project).await?;
        } else if !programs.join("pip3").exists() {
            // uv makes its environments without pip.
            python().args(["-m", "ensurepip"]).run().await?;
        }
        let sdk = iter::once(PYTHON_SDK).filter(|sdk| project.join(sdk).is_dir());
        python()
            .args(["-m", "pip", "install", "--disable-pip-version-check", "--"])
            .args(sdk)
            .args(manifest.project.dependencies)
            .run()
            .await
    };
    install_if_changed(project, Language::Python, ".venv", install).await?;
    python().args(["-m", "cubby_sdk.build"]).run().await
}

async fn make_venv(project: &Path) -> anyhow::Result<()> {
    let python = || Tool::new(project, "python3");
    let how = "install it from https://www.python.org, or with `apt install python3-venv`";
    let test = python().args(["-c", HAS_PYTHON]);
    test.require("Python 3.11 or later, with venv", how).await?;
    python().args(["-m", "venv", ".venv"]).run().await
}

pub async fn typescript(project: &Path) -> anyhow::Result<()> {
    let how = "install it from https://nodejs.org";
    let test = Tool::new(project, "node").args(["-e", HAS_NODE]);
    test.require("Node.js 22.18 or later", how).await?;
    let npm = || Tool::new(project, "npm");
    let install = async |_: &str| {
        npm().args(["--version"]).require("npm", how).await?;
        let arguments = ["install", "--no-audit", "--no-fund"];
        npm().args(arguments).run().await
    };
    install_if_changed(project, Language::Typescript, "node_modules", install).await?;
    npm().args(["run", "build"]).run().await
}

/// Keeps a copy of the manifest among the `packages` that were installed for it.
async fn install_if_changed(
    project: &Path,
    language: Language,
    packages: &str,
    install: impl AsyncFnOnce(&str) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let name = language.manifest();
    let manifest = fs::read_to_string(project.join(name));
    let manifest = manifest.with_context(|| format!("can't read {name}"))?;
    let copy = project.join(packages).join(".cubby-installed");
    if disk::read_if_present(&copy)?.as_ref() != Some(&manifest) {
        install(&manifest).await?;
        disk::write_atomically(&copy, manifest.as_bytes())?;
    }
    Ok(())
}
