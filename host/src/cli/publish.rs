//! `cubby publish`: checks a plugin, signs it, and pushes it to an OCI registry.

use std::path::PathBuf;

use anyhow::Context;
use cubby_config::Home;
use cubby_model::text::shell_word;
use cubby_model::{Digest, PluginName};
use cubby_sharing::oci::{self, Reference};
use cubby_sharing::signature::Signature;

use super::key::KeyFile;
use super::source::Source;
use super::{installed, output, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's .wasm file
    file: PathBuf,
    /// Where it goes, as oci://REGISTRY/REPOSITORY:TAG
    reference: Reference,
    #[command(flatten)]
    key: KeyFile,
    /// Publish it with no signature
    #[arg(long, conflicts_with = "secret_key")]
    unsigned: bool,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let published = self.publish(&home).await;
        published.with_context(|| format!("can't publish {}", self.file.display()))
    }

    async fn publish(&self, home: &Home) -> anyhow::Result<()> {
        let reference = &self.reference;
        let catalog = installed::open(home.clone())?;
        let limit = catalog.snapshot().config.limits.plugin_size;
        let mut package = Source::find(&self.file)?.fetch(None, false, limit).await?;
        let pair = (!self.unsigned)
            .then(|| self.key.unlock(home))
            .transpose()?;
        let name = PluginName::of_file(reference.file_name().as_ref())?;
        let listing = installed::examine(&catalog, &name, package.component.clone()).await?;

        let mut command = shell_word(&reference.to_string()).unwrap_or_default();
        if let Some(pair) = pair {
            let signature = Signature::make(&pair.sk, &package.component, &reference.file_name())?;
            package.signature = Some(signature.text());
            command += &format!(" --key {}", pair.pk.to_base64());
        }
        let digest = Digest::of(&package.component);
        let spinner = progress::spinner(format!("Uploading {name}"));
        oci::push(reference, package, &listing.manifest).await?;
        drop(spinner);
        output::print(format_args!(
            "Published {digest}. To install it, run:\n  cubby add {command}"
        ))
    }
}
