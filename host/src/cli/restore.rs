//! `cubby restore`: goes back to the version that the installed one replaced, with no network.

use std::sync::Arc;

use anyhow::{Context, ensure};
use cubby_catalog::Catalog;
use cubby_config::Home;
use cubby_model::PluginName;
use cubby_sharing::Package;
use cubby_sharing::previous::Archive;

use super::ask::Consent;
use super::existing::ExistingPlugin;
use super::installed::{self, Folder};
use super::output;
use super::release::Release;
use super::review::Review;
use super::server::{self, Build};
use super::trial::Trial;

#[derive(clap::Args)]
pub struct Args {
    plugin: PluginName,
    #[command(flatten)]
    consent: Consent,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let catalog = installed::open(home)?;
        let restored = self.restore(&catalog).await;
        restored.with_context(|| format!("can't restore {}", self.plugin))?;
        installed::conclude(&catalog).await;
        Ok(())
    }

    async fn restore(&self, catalog: &Arc<Catalog>) -> anyhow::Result<()> {
        let (name, home) = (&self.plugin, catalog.home());
        let existing = ExistingPlugin::of(name, &Folder::read(home), &catalog.snapshot().config);
        let pin = &existing.config.pin;
        let previous = match &pin.digest {
            Some(digest) => Archive::of(home, name).before(digest)?,
            None => installed::require(home, name).map(|()| None)?,
        };
        let (previous, component) = previous.context("no earlier version of it is kept")?;
        let trial = Trial::Unreviewed(existing.config.clone(), &self.consent);
        let mut release = if let Some(lock) = previous.lock.clone() {
            server::refuse_keys(&pin.keys)?;
            Release::converted(name, None, Build { component, lock }, trial, catalog).await?
        } else {
            let package = Package {
                component,
                signature: previous.signature.clone(),
            };
            // The name that it is signed under was checked when it was first installed.
            Release::check(name, None, package, &pin.keys, trial, catalog).await?
        };
        release.source.clone_from(&previous.source);

        let (installed, _) = existing.component(home).unzip();
        let review = Review::new(&existing, installed, &release, catalog).await;
        let review = review.returning_to(&previous, &existing);
        ensure!(
            review.confirm("Restore", &self.consent)?,
            "nothing was changed"
        );
        review.install(&existing, &release, home)?;
        output::print(format_args!("Restored {}.", release.title()))
    }
}
