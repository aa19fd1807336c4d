//! Takes out of a listing what can't be served. One bad schema makes some clients drop every tool.

use std::collections::HashSet;

use cubby_backend::LoadError;
use cubby_model::{Listing, Tool};
use cubby_schema::Schema;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::template::Template;

pub(super) fn listing(mut listing: Listing) -> Result<Listing, LoadError> {
    let Listing {
        tools,
        templates,
        prompts,
        unserved,
        ..
    } = &mut listing;
    keep_sound(tools, "tool", unserved, |tool| &tool.label.name, schemas);
    keep_sound(
        prompts,
        "prompt",
        unserved,
        |prompt| &prompt.label.name,
        |_| Ok(()),
    );
    keep_sound(
        templates,
        "template",
        unserved,
        |link| &link.uri,
        |link| Template::vet(&link.uri),
    );

    let offers_nothing = tools.is_empty() && prompts.is_empty() && !listing.has_resources;
    if offers_nothing && !listing.unserved.is_empty() {
        let reasons = listing.unserved.join("; ");
        return Err(LoadError::Rejected(format!(
            "nothing in it can be served: {reasons}"
        )));
    }
    Ok(listing)
}

fn keep_sound<T>(
    items: &mut Vec<T>,
    kind: &str,
    unserved: &mut Vec<String>,
    name: fn(&T) -> &String,
    check: fn(&T) -> Result<(), String>,
) {
    let mut seen = HashSet::new();
    items.retain(|item| {
        let checked = if seen.insert(name(item).clone()) {
            check(item)
        } else {
            Err("it is listed twice; the first is served".to_owned())
        };
        checked
            .map_err(|why| unserved.push(format!("{kind} {:?}: {why}", name(item))))
            .is_ok()
    });
}

fn schemas(tool: &Tool) -> Result<(), String> {
    Schema::compile(&tool.input_schema)
        .map_err(|why| format!("its input schema can't be used: {why}"))?;
    if !describes_an_object(&tool.input_schema) {
        return Err(r#"its input schema lacks "type": "object", which MCP requires"#.to_owned());
    }
    let output = tool.output_schema.as_deref().map(Schema::compile);
    output
        .transpose()
        .map(drop)
        .map_err(|why| format!("its output schema can't be used: {why}"))
}

fn describes_an_object(schema: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Root {
        r#type: String,
    }
    serde_json::from_str(schema.get()).is_ok_and(|root: Root| root.r#type == "object")
}
