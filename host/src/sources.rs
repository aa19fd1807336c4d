//! The SDKs, templates and recipes inside the binary, which `build/sources.rs` packs.

use std::iter;

use anyhow::Context;
use cubby_convert::Recipe;

const PACKED: &str = include_str!(concat!(env!("OUT_DIR"), "/sources"));

/// Each file's path in the repository, and its text, in the order of the paths.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut parts = PACKED.split_terminator('\0');
    iter::from_fn(move || parts.next().zip(parts.next()))
}

pub fn recipes() -> anyhow::Result<Vec<Recipe>> {
    let recipe = |(path, text): (&str, &str)| {
        let name = path.strip_prefix("recipes/")?.strip_suffix(".toml")?;
        Some(Recipe::parse(name, text).with_context(|| format!("{path} is not a recipe")))
    };
    all().filter_map(recipe).collect()
}
