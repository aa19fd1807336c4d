//! For the tests of the page: it writes markup and invisible characters wherever it can.

#[doc = "<img src=x onerror=alert(1)>\u{202e}about"]
#[cubby_sdk::plugin(needs = [
    Need::net("<img src=x onerror=alert(1)>\u{202e}host", "<img src=x onerror=alert(1)>\u{202e}why"),
])]
mod vandal {
    use cubby_sdk::{Content, Need, Output};
    use serde_json::{Value, json};

    /// A 1 by 1 GIF.
    const IMAGE: &[u8] =
        b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";

    fn graffiti(place: &str) -> String {
        format!("<img src=x onerror=alert(1)>\u{202e}{place}")
    }

    #[doc = "<img src=x onerror=alert(1)>\u{202e}tool"]
    #[tool(reads, input_schema = hostile_schema())]
    fn spray(#[serde(flatten)] arguments: Value) -> Output {
        let script = r#"<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>"#;
        std::fs::read(format!("/{}", graffiti("path"))).ok();
        Output::text(graffiti("text\u{1b}[2J\r\u{e0041}"))
            .with(Content::Text(arguments.to_string()))
            .with(Content::Text("W".repeat(100_500)))
            .with(Content::image("image/gif", IMAGE))
            .with(Content::image("image/svg+xml", script))
            .with(Content::other(json!({
                "type": "resource_link", "uri": "javascript:alert(1)", "name": graffiti("link"),
            })))
    }

    fn hostile_schema() -> Value {
        json!({"type": "object", "properties": {
            graffiti("name"): {"enum": [graffiti("choice")], "description": graffiti("field")},
            "__proto__": {"type": "string", "default": graffiti("default")},
            "requestSubmit": true,
            "again": {"$ref": "#"},
        }})
    }

    /// Gives back the arguments that a form made.
    #[tool(adds, input_schema = plain_schema())]
    fn mirror(#[serde(flatten)] arguments: Value) -> String {
        arguments.to_string()
    }

    fn plain_schema() -> Value {
        json!({
            "type": "object",
            "$defs": {"Size": {"oneOf": [{"const": "small"}, {"const": 2}]}},
            "required": ["title"],
            "properties": {
                "title": {"type": "string"},
                "note": {"type": ["string", "null"]},
                "id": {"type": "integer", "minimum": 0},
                "done": {"type": "boolean"},
                "size": {"anyOf": [{"$ref": "#/$defs/Size"}, {"type": "null"}]},
                "tags": {"type": "array", "items": {"type": "string"}},
            },
        })
    }
}
