//! `search`, and the recipes that it finds.

use cubby::{bundled, sources};
use serde_json::json;

use super::*;

#[test]
fn every_recipe_is_well_formed_and_can_be_added_by_its_name_and_its_package() {
    let recipes = sources::recipes().unwrap();
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../recipes"));
    assert_eq!(recipes.len(), files.unwrap().count());
    for (index, recipe) in recipes.iter().enumerate() {
        let name = &recipe.name;
        let plugin: cubby_model::PluginName = name.parse().unwrap();
        assert_eq!(plugin.as_str(), name);
        assert!(bundled::get(name).is_none(), "{name} is a bundled plugin");
        let mut earlier = recipes[..index].iter();
        assert!(
            !earlier.any(|it| it.source.is_same(&recipe.source)),
            "{name}"
        );
    }
}

#[test]
fn all_words_must_match_in_any_case() {
    let sandbox = Sandbox::new();
    let found = sandbox
        .cubby(["search", "TAVILY-mcp", "web", "--json"])
        .json();
    assert_eq!((&found[0]["name"], found.get(1)), (&json!("tavily"), None));
    let table = sandbox.cubby(["search", "postgres"]).ok();
    assert!(
        table.contains("bundled") && table.contains("npm:"),
        "{table}"
    );
    let none = sandbox.cubby(["search", "tavily", "postgres"]);
    assert!(none.stderr.contains("Nothing matches"));
    assert_eq!(none.ok(), "");
}

#[test]
fn a_bundled_plugin_is_described_as_it_describes_itself() {
    let sandbox = Sandbox::new();
    for (name, _) in bundled::ALL {
        let own = sandbox
            .install(name)
            .cubby(["inspect", name, "--json"])
            .json();
        assert_eq!(own["description"], bundled::description(name));
    }
}
