//! The files of a new project: a template, with a copy of its SDK and of the contract.

use cubby_model::PluginName;
use toml_edit::{Array, DocumentMut, value};

use crate::cli::language::Language;
use crate::sources;

/// Laid out as this repository is, so that an SDK's relative paths hold.
pub const VENDOR: &str = "vendor/cubby";

/// Each file's path in the project, and its text.
pub fn project(name: &PluginName, language: Language) -> anyhow::Result<Vec<(String, String)>> {
    let template = format!("sdk/templates/{language}/");
    let sdk = format!("sdk/{language}/");
    let snake_name = name.as_str().replace('-', "_");
    let named = |text: &str| {
        text.replace("plugin-name", name.as_str())
            .replace("plugin_name", &snake_name)
    };
    let mut files = Vec::new();
    for (path, text) in sources::all() {
        let vendored = format!("{VENDOR}/{path}");
        match path.strip_prefix(&template) {
            // With its dot, it would apply to this repository.
            Some("gitignore") => files.push((".gitignore".to_owned(), named(text))),
            Some(path) => files.push((named(path), named(text))),
            None if path == "Cargo.toml" && language == Language::Rust => {
                files.push((vendored, sdk_workspace(text)?));
            }
            // The Rust SDK has both in its own folder.
            None if language == Language::Rust && !path.starts_with(&sdk) => {}
            None if path == "LICENSE" || path.starts_with("wit/") || path.starts_with(&sdk) => {
                files.push((vendored, text.to_owned()));
            }
            None => {}
        }
    }
    Ok(files)
}

/// Our root manifest, from which the Rust SDK's inherit, with the SDK as its only member.
fn sdk_workspace(ours: &str) -> anyhow::Result<String> {
    let mut manifest: DocumentMut = ours.parse()?;
    manifest.retain(|key, _| key == "workspace");
    if let Some(workspace) = manifest["workspace"].as_table_mut() {
        workspace.retain(|key, _| !matches!(key, "default-members" | "exclude"));
        workspace["members"] = value(Array::from_iter(["sdk/rust"]));
        if let Some(dependencies) = workspace["dependencies"].as_table_mut() {
            let (_, sdk) = sources::all()
                .find(|(path, _)| *path == "sdk/rust/Cargo.toml")
                .unwrap_or_default();
            dependencies.retain(|name, _| sdk.contains(&format!("\n{name}")));
        }
    }
    Ok(manifest.to_string())
}
