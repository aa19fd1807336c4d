//! The WIT comments that a component may carry in its `package-docs` section.

use serde_json::Value;
use wasmparser::{Parser, Payload};

const MAX_SECTION_BYTES: usize = 1 << 20;

/// The section's JSON, or null. Its layout is that of `wit-parser`'s `PackageMetadata`.
#[derive(Default)]
pub struct Docs(Value);

impl Docs {
    pub fn of(wasm: &[u8]) -> Self {
        let json = Parser::new(0)
            .parse_all(wasm)
            .map_while(Result::ok)
            .find_map(|payload| match payload {
                Payload::CustomSection(section) if section.name() == "package-docs" => {
                    // The first byte is a version. The two that exist differ in nothing that matters here.
                    let json = section.data().get(1..)?;
                    (json.len() <= MAX_SECTION_BYTES).then(|| serde_json::from_slice(json).ok())?
                }
                _ => None,
            });
        Self(json.unwrap_or_default())
    }

    pub fn of_component(&self) -> String {
        self.scopes().find_map(comment).unwrap_or_default()
    }

    pub fn of_function(&self, interface: Option<&str>, name: &str) -> Option<String> {
        let in_world = |world: &Value| match interface {
            Some(interface) => ["interface_exports", "interfaces"]
                .iter()
                .find_map(|key| comment(&world[key][interface]["funcs"][name])),
            None => ["func_exports", "funcs"]
                .iter()
                .find_map(|key| comment(&world[key][name])),
        };
        self.scopes().find_map(in_world)
    }

    /// Each world, and then the package.
    fn scopes(&self) -> impl Iterator<Item = &Value> {
        let worlds = self.0["worlds"].as_object().into_iter().flatten();
        worlds.map(|(_, world)| world).chain([&self.0])
    }
}

fn comment(item: &Value) -> Option<String> {
    item.as_str().or(item["docs"].as_str()).map(str::to_owned)
}
