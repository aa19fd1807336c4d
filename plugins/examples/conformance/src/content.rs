//! Each kind of content and schema.

#[cubby_sdk::tools]
pub mod tools {
    use cubby_sdk::{Content, Document, Error, Output, Result, Value, json};

    use crate::PIXEL;

    /// Returns a text.
    #[tool(reads)]
    fn test_simple_text() -> &'static str {
        "This is a simple text response for testing."
    }

    /// Returns an image.
    #[tool(reads)]
    fn test_image_content() -> Content {
        Content::image("image/png", PIXEL)
    }

    /// Returns a sound.
    #[tool(reads)]
    fn test_audio_content() -> Content {
        Content::audio("audio/wav", include_bytes!("silence.wav"))
    }

    /// Returns a resource.
    #[tool(reads)]
    fn test_embedded_resource() -> Content {
        Document::new(
            "test://embedded-resource",
            "This is an embedded resource content.",
        )
        .mime_type("text/plain")
        .into()
    }

    /// Returns a text, an image and a resource.
    #[tool(reads)]
    fn test_multiple_content_types() -> Output {
        let data = Document::new(
            "test://mixed-content-resource",
            r#"{"test":"data","value":123}"#,
        );
        Output::text("Multiple content types test:")
            .with(test_image_content())
            .with(data.mime_type("application/json"))
    }

    /// Always fails.
    #[tool(reads)]
    fn test_error_handling() -> Result<()> {
        Err(Error::failed(
            "This tool intentionally returns an error for testing",
        ))
    }

    /// Returns an argument that also travels in an HTTP header.
    #[tool(reads)]
    fn test_custom_header(#[schemars(extend("x-mcp-header" = "Region"))] region: String) -> String {
        region
    }

    /// Returns its arguments, whose schema uses the keywords of JSON Schema 2020-12.
    #[tool(reads, input_schema = contact_schema())]
    fn json_schema_2020_12_tool(#[serde(flatten)] contact: Value) -> String {
        contact.to_string()
    }

    fn contact_schema() -> Value {
        let text = json!({"type": "string"});
        json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "type": "object",
            "$defs": {
                "address": {"$anchor": "addressDef", "type": "object", "properties": {"street": text, "city": text}},
            },
            "properties": {
                "name": text,
                "address": {"$ref": "#/$defs/address"},
                "contactMethod": {"type": "string", "enum": ["phone", "email"]},
                "phone": text,
                "email": text,
            },
            "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
            "if": {"properties": {"contactMethod": {"const": "phone"}}, "required": ["contactMethod"]},
            "then": {"required": ["phone"]},
            "else": {"required": ["email"]},
            "additionalProperties": false,
        })
    }
}
