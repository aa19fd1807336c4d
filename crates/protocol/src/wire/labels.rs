//! The entries of lists: tools, prompts, resources and templates.

use cubby_model::{Effect, Label, Link, Object, Prompt, TaskSupport, Tool};
use serde_json::Value;

use super::json::Members;
use super::shape::{self, Field};
use super::{portable_schema, shapes};
use crate::Revision;
use crate::client::Client;

/// Writes what `fields` allow of a plugin's `extra`.
pub fn extra(out: &mut Members, extra: &Object, fields: &[Field], revision: Revision) {
    if !extra.is_empty()
        && let Ok(allowed) = shape::fit(fields, extra, revision)
    {
        out.all_of(&allowed);
    }
}

fn label(out: &mut Members, name: &str, label: &Label, fields: &[Field], revision: Revision) {
    out.value("name", name);
    if revision >= Revision::V2025_06_18 {
        out.text_if_some("title", label.title.as_deref());
    }
    out.text_if_some("description", label.description.as_deref());
    extra(out, &label.extra, fields, revision);
}

/// `shown` is the tool's label as the gate lets it be shown.
pub(crate) fn tool(out: &mut Members, name: &str, shown: &Label, tool: &Tool, client: &Client) {
    let revision = client.revision;
    label(out, name, shown, shapes::LABEL, revision);
    let mut input = portable_schema::of(&tool.input_schema);
    // Whatever the schema says, MCP's arguments are an object.
    input.insert("type".into(), "object".into());
    out.value("inputSchema", input);

    if client.gets_output_schema(tool)
        && let Some(output) = tool.output_schema.as_deref().map(portable_schema::of)
        && (revision.is_stateless() || output.get("type").is_some_and(|kind| kind == "object"))
    {
        out.value("outputSchema", output);
    }
    if revision >= Revision::V2025_03_26 {
        out.object("annotations", |hints| {
            hints.text_if_some("title", shown.title.as_deref());
            let own = shown.extra.get("annotations").and_then(Value::as_object);
            if tool.effect != Effect::Unknown {
                hints.value("readOnlyHint", tool.effect == Effect::Reads);
                hints.value("destructiveHint", tool.effect == Effect::Overwrites);
            } else if let Some(own) = own {
                extra(hints, own, shapes::EFFECT_HINTS, revision);
            }
            if let Some(own) = own {
                extra(hints, own, shapes::TOOL_HINTS, revision);
            }
        });
    }
    // Never "required": the host follows the task for a client that can't.
    if revision == Revision::V2025_11_25 && tool.task != TaskSupport::Never {
        out.object("execution", |execution| {
            execution.value("taskSupport", "optional")
        });
    }
}

pub fn prompt(out: &mut Members, name: &str, shown: &Label, prompt: &Prompt, revision: Revision) {
    label(out, name, shown, shapes::LABEL, revision);
    out.objects("arguments", &prompt.arguments, |out, argument| {
        label(out, &argument.label.name, &argument.label, &[], revision);
        out.value("required", argument.required);
    });
}

pub fn resource(out: &mut Members, link: &Link, revision: Revision) {
    out.value("uri", &link.uri);
    out.text_if_some("mimeType", link.mime_type.as_deref());
    label(
        out,
        &link.label.name,
        &link.label,
        shapes::RESOURCE,
        revision,
    );
}

pub fn template(out: &mut Members, shown: &Label, link: &Link, revision: Revision) {
    out.value("uriTemplate", &link.uri);
    out.text_if_some("mimeType", link.mime_type.as_deref());
    label(out, &shown.name, shown, shapes::TEMPLATE, revision);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::wire::json;

    fn listed(revision: Revision) -> Value {
        let extra = json!({
            "name": "other_tool",
            "annotations": { "readOnlyHint": true, "openWorldHint": false, "idempotentHint": "yes" },
        });
        let raw = |schema: Value| serde_json::value::to_raw_value(&schema).unwrap();
        let entry = Tool {
            label: Label {
                extra: extra.as_object().unwrap().clone(),
                ..Label::default()
            },
            effect: Effect::Overwrites,
            input_schema: raw(json!({ "properties": { "any": true, "none": false } })),
            output_schema: Some(raw(json!({ "type": "array" }))),
            task: TaskSupport::Never,
        };
        let written = json::object(|out| {
            tool(
                out,
                "notes_purge",
                &entry.label,
                &entry,
                &Client::of(revision),
            )
        });
        serde_json::from_slice(&written).unwrap()
    }

    #[test]
    fn a_tool_cannot_rename_itself_or_claim_to_only_read() {
        let expected = json!({
            "name": "notes_purge",
            "inputSchema": { "type": "object", "properties": { "any": {}, "none": { "not": {} } } },
            "annotations": { "readOnlyHint": false, "destructiveHint": true, "openWorldHint": false },
        });
        assert_eq!(listed(Revision::V2025_11_25), expected);
    }

    #[test]
    fn only_the_newest_revision_is_told_of_output_that_is_no_object() {
        assert_eq!(
            listed(Revision::V2026_07_28)["outputSchema"],
            json!({ "type": "array", "items": {} })
        );
    }
}
