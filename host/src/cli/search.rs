//! `cubby search`: finds the bundled plugins and the recipes that `cubby add` takes by name.

use cubby_convert::Recipe;
use serde::Serialize;

use super::output::Format;
use crate::{bundled, sources};

#[derive(clap::Args)]
pub struct Args {
    /// Each has to be in the name, the package or the description; with none, all are shown
    #[arg(value_name = "WORD")]
    words: Vec<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    /// None for a bundled plugin.
    package: Option<String>,
    description: String,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let bundled = bundled::ALL.iter().map(|(name, _)| Entry::bundled(name));
        let recipes = sources::recipes()?.into_iter().map(Entry::recipe);
        let mut found = Vec::from_iter(bundled.chain(recipes));
        found.retain(|entry| self.words.iter().all(|word| entry.mentions(word)));
        found.sort_by(|a, b| a.name.cmp(&b.name));
        let none = "Nothing matches. `cubby add` also takes any other npm:PACKAGE or pypi:PACKAGE.";
        let heading = ["NAME", "FROM", "DESCRIPTION"];
        self.format.print_all(&found, none, heading, |entry| {
            let from = entry.package.as_deref().unwrap_or("bundled");
            [&entry.name, from, &entry.description].map(String::from)
        })
    }
}

impl Entry {
    fn bundled(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            package: None,
            description: bundled::description(name).to_owned(),
        }
    }

    fn recipe(recipe: Recipe) -> Self {
        Self {
            name: recipe.name,
            package: Some(recipe.source.to_string()),
            description: recipe.description,
        }
    }

    fn mentions(&self, word: &str) -> bool {
        let mut texts = [&self.name, &self.description]
            .into_iter()
            .chain(&self.package);
        texts.any(|text| text.to_lowercase().contains(&word.to_lowercase()))
    }
}
