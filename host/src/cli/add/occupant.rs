//! What is already there under a name, and whether a newcomer may have it.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::ensure;

use super::source::Source;
use crate::cli::ask::Consent;
use crate::cli::{installed, output};
use crate::config::{Config, Home, PluginConfig};
use crate::model::PluginName;
use crate::store::Store;

#[derive(PartialEq)]
pub struct Occupant {
    pub files: Vec<PathBuf>,
    pub config: Arc<PluginConfig>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arrival {
    /// The same plugin again, perhaps in a newer build. It keeps everything.
    Update,
    /// It starts with no grants and no state.
    Fresh,
}

impl Occupant {
    pub fn of(name: &PluginName, home: &Home, config: &Config) -> Self {
        Self {
            files: installed::files(home, name),
            config: config.plugin(name),
        }
    }

    /// Asks before anything is inherited from a plugin that is gone, or lost.
    pub async fn admit(
        &self,
        name: &PluginName,
        (source, component): (&Source, &[u8]),
        store: &dyn Store,
        consent: &Consent,
    ) -> anyhow::Result<Arrival> {
        let has_same_source = self.config.source == Some(source.to_string());
        let is_same_file = |file| fs::read(file).is_ok_and(|old| old == component);
        if !self.files.is_empty() && (has_same_source || self.files.iter().all(is_same_file)) {
            return Ok(Arrival::Update);
        }
        let grants = self.config.grants();
        let belongings = [
            (!grants.is_empty()).then(|| format!("grants ({})", output::list(&grants))),
            store
                .has_entries(name.as_str())
                .await?
                .then(|| "stored state".to_owned()),
        ];
        let belongings = Vec::from_iter(belongings.into_iter().flatten()).join(" and ");
        let origin = self.config.source.as_deref().unwrap_or("an unknown source");
        let (question, arrival) = match (self.files.is_empty(), belongings.is_empty()) {
            (true, true) => return Ok(Arrival::Fresh),
            (true, false) if has_same_source => (
                format!("{name} was added from here before. Add it with its old {belongings}?"),
                Arrival::Update,
            ),
            (true, false) => (
                format!(
                    "An earlier {name}, from {origin}, left {belongings}. Drop that and go on?"
                ),
                Arrival::Fresh,
            ),
            (false, true) => (
                format!("Another {name} is installed, from {origin}. Replace it?"),
                Arrival::Fresh,
            ),
            (false, false) => (
                format!(
                    "Another {name} is installed, from {origin}. Replace it, and drop its {belongings}?"
                ),
                Arrival::Fresh,
            ),
        };
        ensure!(
            consent.confirm(&question)?,
            "nothing was added; --as gives a plugin another name"
        );
        Ok(arrival)
    }
}
