//! The headers in which MCP 2026-07-28 repeats parts of a request, for proxies to act on.

use base64::prelude::{BASE64_STANDARD, Engine};
use cubby_model::{Listing, Tool};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const ANNOTATION: &str = "x-mcp-header";

/// Each header, with the JSON pointer to its argument.
type Mirrored = Vec<(HeaderName, String)>;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("its schema has an `{ANNOTATION}` that MCP does not allow")]
pub struct InvalidAnnotation;

/// Empty for a message of an older revision.
pub fn mirroring(message: &Value, listing: &Listing) -> HeaderMap {
    let (method, params) = (&message["method"], &message["params"]);
    let version = &params["_meta"]["io.modelcontextprotocol/protocolVersion"];
    let mut headers = HeaderMap::new();
    if version.is_null() {
        return headers;
    }
    let mut add = |name, value: &Value| headers.extend(encoded(value).map(|value| (name, value)));
    add(VERSION, version);
    add(HeaderName::from_static("mcp-method"), method);
    let name = params.get("name").or(params.get("uri"));
    add(
        HeaderName::from_static("mcp-name"),
        name.unwrap_or_default(),
    );
    let mut tools = listing.tools.iter().filter(|_| method == "tools/call");
    if let Some(tool) = tools.find(|tool| params["name"] == tool.label.name) {
        for (header, pointer) in mirrored(tool).unwrap_or_default() {
            add(
                header,
                params["arguments"].pointer(&pointer).unwrap_or_default(),
            );
        }
    }
    headers
}

pub fn mirrored(tool: &Tool) -> Result<Mirrored, InvalidAnnotation> {
    let (text, mut found) = (tool.input_schema.get(), Vec::new());
    if text.contains(ANNOTATION) {
        let schema = serde_json::from_str(text).or(Err(InvalidAnnotation))?;
        collect(&schema, Some(""), &mut found)?;
    }
    Ok(found)
}

/// `pointer` is there as long as only `properties` lead to `schema`.
fn collect(
    schema: &Value,
    pointer: Option<&str>,
    found: &mut Mirrored,
) -> Result<(), InvalidAnnotation> {
    for item in schema.as_array().into_iter().flatten() {
        collect(item, None, found)?;
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match keyword.as_str() {
            ANNOTATION => {
                let is_primitive = |kind: &Value| {
                    ["string", "integer", "boolean", "null"]
                        .iter()
                        .any(|it| kind == it)
                };
                let kinds = schema["type"]
                    .as_array()
                    .map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
                let name = value.as_str().filter(|name| !name.is_empty());
                let header = name.and_then(|name| format!("mcp-param-{name}").parse().ok());
                let header = header.filter(|header| found.iter().all(|(other, _)| other != header));
                let pointer = pointer.filter(|_| kinds.iter().all(is_primitive));
                found.push(
                    header
                        .zip(pointer.map(str::to_owned))
                        .ok_or(InvalidAnnotation)?,
                );
            }
            "properties" => {
                for (name, property) in value.as_object().into_iter().flatten() {
                    let name = name.replace('~', "~0").replace('/', "~1");
                    let pointer = pointer.map(|pointer| format!("{pointer}/{name}"));
                    collect(property, pointer.as_deref(), found)?;
                }
            }
            "const" | "default" | "enum" | "examples" => {}
            _ => collect(value, None, found)?,
        }
    }
    Ok(())
}

fn encoded(value: &Value) -> Option<HeaderValue> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        _ => return None,
    };
    let is_plain = text.trim() == text
        && text.chars().all(|c| c == ' ' || c.is_ascii_graphic())
        && !(text.starts_with("=?base64?") && text.ends_with("?="));
    match is_plain {
        true => text.parse().ok(),
        false => format!("=?base64?{}?=", BASE64_STANDARD.encode(text))
            .parse()
            .ok(),
    }
}
