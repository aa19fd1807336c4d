//! What MCP allows in each place where a plugin or a client writes JSON of its own.
//! A field that the host sets is in none of these, so nothing can replace it.

use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use url::Url;

use super::shape::Field::{self, Optional, Required};
use super::shape::Shape::{
    self, Any, Checked, Count, Either, Flag, Fraction, List, Map, Meta, Number, OneOf, Record,
    Since, Text,
};
use crate::Revision::{V2025_03_26, V2025_06_18, V2025_11_25};

pub fn is_uri(text: &str) -> bool {
    Url::parse(text).is_ok()
}

fn is_web_address(text: &str) -> bool {
    Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_base64(text: &str) -> bool {
    BASE64_STANDARD.decode(text).is_ok()
}

/// RFC 3339, which is all that some clients take of ISO 8601.
fn is_instant(text: &str) -> bool {
    static FORM: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^....-..-..T..:..:..[.0-9]*(Z|[+-]..:..)$").expect("the pattern is valid")
    });
    FORM.is_match(text) && text.parse::<jiff::Timestamp>().is_ok()
}

const OBJECT: Shape = Map(&Any);
const ROLE: Shape = OneOf(&["user", "assistant"]);
const META: Field = Optional("_meta", Since(V2025_06_18, &Meta));

const ANNOTATIONS: Field = Optional(
    "annotations",
    Record(&[
        Optional("audience", List(&ROLE)),
        Optional("priority", Fraction),
        Optional("lastModified", Since(V2025_06_18, &Checked(is_instant))),
    ]),
);

const ICON: Shape = Record(&[
    Required("src", Checked(is_uri)),
    Optional("mimeType", Text),
    Optional("sizes", List(&Text)),
    Optional("theme", OneOf(&["light", "dark"])),
]);
const ICONS: Field = Optional("icons", Since(V2025_11_25, &List(&ICON)));

/// Of a tool or a prompt.
pub const LABEL: &[Field] = &[ICONS, META];
pub const EFFECT_HINTS: &[Field] = &[
    Optional("readOnlyHint", Flag),
    Optional("destructiveHint", Flag),
];
pub const TOOL_HINTS: &[Field] = &[
    Optional("idempotentHint", Flag),
    Optional("openWorldHint", Flag),
];
pub const TEMPLATE: &[Field] = &[ICONS, ANNOTATIONS, META];
pub const RESOURCE: &[Field] = &[ICONS, ANNOTATIONS, META, Optional("size", Count)];
pub const DOCUMENT: &[Field] = &[META];
pub const EMBEDDING: &[Field] = &[ANNOTATIONS];
pub const BLOCK: &[Field] = &[ANNOTATIONS, META];
pub const CONVERSATION: &[Field] = &[Optional("description", Text)];

const TITLE: Field = Optional("title", Text);
const DESCRIPTION: Field = Optional("description", Text);
const TITLED_CHOICES: Shape = List(&Record(&[Required("const", Text), Required("title", Text)]));

const TEXT_INPUT: Shape = Record(&[
    Required("type", OneOf(&["string"])),
    TITLE,
    DESCRIPTION,
    Optional("minLength", Count),
    Optional("maxLength", Count),
    Optional("format", OneOf(&["email", "uri", "date", "date-time"])),
    Optional("enum", List(&Text)),
    Optional("enumNames", List(&Text)),
    Optional("oneOf", Since(V2025_11_25, &TITLED_CHOICES)),
    Optional("default", Since(V2025_11_25, &Text)),
]);

const NUMBER_INPUT: Shape = Record(&[
    Required("type", OneOf(&["number", "integer"])),
    TITLE,
    DESCRIPTION,
    Optional("minimum", Number),
    Optional("maximum", Number),
    Optional("default", Since(V2025_11_25, &Number)),
]);

const FLAG_INPUT: Shape = Record(&[
    Required("type", OneOf(&["boolean"])),
    TITLE,
    DESCRIPTION,
    Optional("default", Flag),
]);

const CHOICES: Shape = Either(&[
    Record(&[
        Required("type", OneOf(&["string"])),
        Required("enum", List(&Text)),
    ]),
    Record(&[Required("anyOf", TITLED_CHOICES)]),
]);

const MULTIPLE_CHOICE_INPUT: Shape = Record(&[
    Required("type", OneOf(&["array"])),
    TITLE,
    DESCRIPTION,
    Required("items", CHOICES),
    Optional("minItems", Count),
    Optional("maxItems", Count),
    Optional("default", List(&Text)),
]);

const INPUT: Shape = Either(&[
    TEXT_INPUT,
    NUMBER_INPUT,
    FLAG_INPUT,
    Since(V2025_11_25, &MULTIPLE_CHOICE_INPUT),
]);

pub const FORM: &[Field] = &[
    Optional("mode", Since(V2025_11_25, &OneOf(&["form"]))),
    Required("message", Text),
    Required(
        "requestedSchema",
        Record(&[
            Required("type", OneOf(&["object"])),
            Required("properties", Map(&INPUT)),
            Optional("required", List(&Text)),
        ]),
    ),
];

pub const URL_FORM: &[Field] = &[
    Required("mode", OneOf(&["url"])),
    Required("message", Text),
    Required("url", Checked(is_web_address)),
];

const TEXT_BLOCK: Shape = Record(&[Required("type", OneOf(&["text"])), Required("text", Text)]);

const MEDIA_BLOCK: Shape = Record(&[
    Required(
        "type",
        Either(&[OneOf(&["image"]), Since(V2025_03_26, &OneOf(&["audio"]))]),
    ),
    Required("data", Checked(is_base64)),
    Required("mimeType", Text),
]);

const TOOL_USE_BLOCK: Shape = Record(&[
    Required("type", OneOf(&["tool_use"])),
    Required("id", Text),
    Required("name", Text),
    Required("input", OBJECT),
    META,
]);

const TOOL_RESULT_BLOCK: Shape = Record(&[
    Required("type", OneOf(&["tool_result"])),
    Required("toolUseId", Text),
    Required("content", List(&Either(&[TEXT_BLOCK, MEDIA_BLOCK]))),
    Optional("structuredContent", OBJECT),
    Optional("isError", Flag),
    META,
]);

const SAMPLED_BLOCK: Shape = Either(&[
    TEXT_BLOCK,
    MEDIA_BLOCK,
    Since(V2025_11_25, &Either(&[TOOL_USE_BLOCK, TOOL_RESULT_BLOCK])),
]);

const SAMPLED_MESSAGE: Shape = Record(&[
    Required("role", ROLE),
    Required(
        "content",
        Either(&[SAMPLED_BLOCK, Since(V2025_11_25, &List(&SAMPLED_BLOCK))]),
    ),
]);

const SAMPLED_TOOL: Shape = Record(&[
    Required("name", Text),
    DESCRIPTION,
    Required("inputSchema", OBJECT),
]);

/// Without `includeContext`, which would hand a plugin what other servers have said.
pub const SAMPLING: &[Field] = &[
    Required("messages", List(&SAMPLED_MESSAGE)),
    Required("maxTokens", Count),
    Optional("systemPrompt", Text),
    Optional("temperature", Number),
    Optional("stopSequences", List(&Text)),
    Optional("metadata", OBJECT),
    Optional(
        "modelPreferences",
        Record(&[
            Optional("hints", List(&Record(&[Optional("name", Text)]))),
            Optional("costPriority", Fraction),
            Optional("speedPriority", Fraction),
            Optional("intelligencePriority", Fraction),
        ]),
    ),
    Optional("tools", List(&SAMPLED_TOOL)),
    Optional(
        "toolChoice",
        Record(&[Optional("mode", OneOf(&["auto", "required", "none"]))]),
    ),
];

pub const ELICITED: &[Field] = &[Required("action", OneOf(&["accept", "decline", "cancel"]))];
pub const SAMPLED: &[Field] = &[Required("role", ROLE), Required("content", Any)];
pub const ROOTS: &[Field] = &[Required("roots", List(&Record(&[Required("uri", Text)])))];

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::Revision::{self, V2024_11_05};
    use crate::wire::shape;

    fn fit(fields: &[Field], value: &Value, revision: Revision) -> Result<Value, &'static str> {
        shape::fit(fields, value.as_object().unwrap(), revision).map(Value::Object)
    }

    #[test]
    fn only_what_fits_the_place_and_the_revision_gets_through() {
        let extra = json!({
            "uri": "file:///etc/passwd",
            "size": -1,
            "icons": [{ "src": "https://example.com/a.png", "theme": "mauve" }],
            "annotations": { "priority": 7, "audience": ["user"], "lastModified": "2026-01-02T03:04:05Z" },
            "_meta": { "ui": 1, "io.modelcontextprotocol/serverInfo": {} },
        });
        let newer = json!({
            "icons": [{ "src": "https://example.com/a.png" }],
            "annotations": { "audience": ["user"], "lastModified": "2026-01-02T03:04:05Z" },
            "_meta": { "ui": 1 },
        });
        assert_eq!(fit(RESOURCE, &extra, V2025_11_25), Ok(newer));
        let older = json!({ "annotations": { "audience": ["user"] } });
        assert_eq!(fit(RESOURCE, &extra, V2024_11_05), Ok(older));
    }

    #[test]
    fn a_question_that_does_not_fit_names_its_field() {
        let nested = json!({ "message": "?", "requestedSchema": { "type": "object", "properties": { "a": { "type": "object" } } } });
        assert_eq!(fit(FORM, &nested, V2025_11_25), Err("requestedSchema"));
        let script = json!({ "mode": "url", "message": "?", "url": "javascript:alert(1)" });
        assert_eq!(fit(URL_FORM, &script, V2025_11_25), Err("url"));
    }

    #[test]
    fn an_instant_is_rfc_3339() {
        for good in ["2026-01-02T03:04:05Z", "2026-01-02T03:04:05.25+01:00"] {
            assert!(is_instant(good), "{good}");
        }
        for bad in [
            "2026-01-02",
            "2026-01-02 03:04:05Z",
            "2026-13-02T03:04:05Z",
            "2026-01-02T03:04:05+01",
        ] {
            assert!(!is_instant(bad), "{bad}");
        }
    }
}
