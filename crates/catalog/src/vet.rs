//! Takes out of a listing what can't be served. One bad schema makes some clients drop every tool.

use std::collections::HashSet;

use cubby_backend::LoadError;
use cubby_model::{Link, Listing, Tool};
use cubby_schema::{Schema, SchemaError};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::template::{InvalidTemplate, Template};

#[derive(Debug, thiserror::Error)]
enum Unservable {
    #[error("it is listed twice; the first is served")]
    Duplicate,
    #[error("its {0} schema can't be used: {1}")]
    Schema(&'static str, SchemaError),
    #[error(r#"its input schema lacks "type": "object", which MCP requires"#)]
    NotAnObject,
    #[error(transparent)]
    Template(#[from] InvalidTemplate),
}

pub(super) fn listing(mut listing: Listing) -> Result<Listing, LoadError> {
    let (tools, prompts) = (&mut listing.tools, &mut listing.prompts);
    let (templates, unserved) = (&mut listing.templates, &mut listing.unserved);
    let template = |link: &Link| Ok(Template::vet(&link.uri)?);
    let schemas = if listing.is_server {
        |_: &Tool| Ok(())
    } else {
        schemas
    };
    keep_sound(tools, "tool", unserved, |it| &it.label.name, schemas);
    keep_sound(prompts, "prompt", unserved, |it| &it.label.name, |_| Ok(()));
    keep_sound(templates, "template", unserved, |it| &it.uri, template);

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
    check: fn(&T) -> Result<(), Unservable>,
) {
    let mut seen = HashSet::new();
    items.retain(|item| {
        let checked = if seen.insert(name(item).clone()) {
            check(item)
        } else {
            Err(Unservable::Duplicate)
        };
        checked
            .map_err(|why| unserved.push(format!("{kind} {:?}: {why}", name(item))))
            .is_ok()
    });
}

fn schemas(tool: &Tool) -> Result<(), Unservable> {
    Schema::compile(&tool.input_schema).map_err(|why| Unservable::Schema("input", why))?;
    if !describes_an_object(&tool.input_schema) {
        return Err(Unservable::NotAnObject);
    }
    if let Some(output) = &tool.output_schema {
        Schema::compile(output).map_err(|why| Unservable::Schema("output", why))?;
    }
    Ok(())
}

fn describes_an_object(schema: &RawValue) -> bool {
    #[derive(Deserialize)]
    struct Root {
        r#type: String,
    }
    serde_json::from_str(schema.get()).is_ok_and(|root: Root| root.r#type == "object")
}
