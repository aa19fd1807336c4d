//! The languages in which `cubby new` starts a plugin, and that `cubby build` knows.

use std::path::Path;

use anyhow::{anyhow, ensure};
use clap::ValueEnum;

use super::failure::Hint;
use super::output;

/// Displays as its folder in `sdk/` and in `sdk/templates/`.
#[derive(Clone, Copy, PartialEq, ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Language {
    Rust,
    Python,
    Typescript,
    // Last, since a project in any language may have a Makefile.
    C,
}

impl Language {
    pub fn of(project: &Path) -> anyhow::Result<Self> {
        ensure!(project.is_dir(), "{} is not a folder", project.display());
        let all = || Self::value_variants().iter().copied();
        all()
            .find(|language| project.join(language.manifest()).is_file())
            .ok_or_else(|| {
                let manifests = output::list(all().map(Self::manifest));
                anyhow!("{} has none of {manifests}", project.display())
            })
            .hint("name a plugin's folder, or start one with `cubby new`")
    }

    pub fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "pyproject.toml",
            Self::Typescript => "package.json",
            Self::C => "Makefile",
        }
    }
}
