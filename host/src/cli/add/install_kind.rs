//! Whether a new plugin may have a name, and what was there under it.

use anyhow::ensure;
use cubby_model::PluginName;
use cubby_store::Store;

use crate::cli::ask::Consent;
use crate::cli::existing::ExistingPlugin;
use crate::cli::output;

#[derive(Clone, Copy, PartialEq)]
pub enum InstallKind {
    /// The same plugin again, perhaps in a newer build. It keeps everything.
    Update,
    /// It starts with no grants and no state.
    Fresh,
}

impl InstallKind {
    /// Asks before anything is inherited from a plugin that is gone, or lost.
    pub async fn of(
        name: &PluginName,
        old: &ExistingPlugin,
        is_same_plugin: bool,
        store: &dyn Store,
        consent: &Consent,
    ) -> anyhow::Result<Self> {
        if !old.files.is_empty() && is_same_plugin {
            return Ok(Self::Update);
        }
        let grants = old.config.grants();
        let has_state = store.has_entries(name.as_str()).await?;
        let belongings = [
            (!grants.is_empty()).then(|| format!("grants ({})", output::list(&grants))),
            has_state.then(|| "stored state".to_owned()),
        ];
        let belongings = Vec::from_iter(belongings.into_iter().flatten()).join(" and ");
        let origin = old.config.source.as_deref().unwrap_or("an unknown source");
        let question = match (old.files.is_empty(), belongings.is_empty()) {
            (true, true) => return Ok(Self::Fresh),
            (true, false) if is_same_plugin => {
                format!("{name} was added from here before. Add it with its old {belongings}?")
            }
            (true, false) => {
                format!("An earlier {name}, from {origin}, left {belongings}. Drop that and go on?")
            }
            (false, true) => format!("Another {name} is installed, from {origin}. Replace it?"),
            (false, false) => format!(
                "Another {name} is installed, from {origin}. Replace it, and drop its {belongings}?"
            ),
        };
        ensure!(
            consent.confirm(&question)?,
            "nothing was added; --as gives a plugin another name"
        );
        Ok(match is_same_plugin {
            true => Self::Update,
            false => Self::Fresh,
        })
    }
}
