//! What cubby makes of a remote server's challenges and schemas.

use cubby_model::{Effect, Label, Listing, TaskSupport, Tool};
use cubby_server::remote::{Challenge, headers};
use cubby_transport::http::mirror;
use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[CHALLENGES, HEADERS];

const CHALLENGES: Check = Check {
    run: scopes_are_single_printable_words,
    seeds: &[
        &[r#"Bearer error="insufficient_scope", scope="a b:c""#],
        &[r#"Basic realm="x", bearer resource_metadata="https://a.test/m", scope="\"a""#],
    ],
    words: "Bearer scope= error= \" \\ , \t",
};

fn scopes_are_single_printable_words(input: &mut Input) -> Option<()> {
    let value = http::HeaderValue::from_bytes(input.bytes()?).ok()?;
    for scope in Challenge::of(&HeaderMap::from_iter([(WWW_AUTHENTICATE, value)])).scopes {
        assert!(!scope.is_empty() && scope.bytes().all(|b| b.is_ascii_graphic() && b != b'"'));
    }
    Some(())
}

const HEADERS: Check = Check {
    run: a_server_agrees_with_the_mirrored_headers,
    seeds: &[
        &[
            r#"{"properties": {"a": {"type": "string", "x-mcp-header": "A"}}}"#,
            r#"{"a": " é"}"#,
        ],
        &[
            r#"{"properties": {"a/~": {"properties": {"b": {"type": "integer", "x-mcp-header": "B"}}}}}"#,
            r#"{"a/~": {"b": 7}}"#,
        ],
    ],
    words: r#""x-mcp-header" "properties" "items" "boolean" true null =?base64? ?= \n \u00a0"#,
};

/// cubby's own transport stands in for the server.
fn a_server_agrees_with_the_mirrored_headers(input: &mut Input) -> Option<()> {
    let schema: Value = serde_json::from_str(input.text()?).ok()?;
    let arguments: Value = serde_json::from_str(input.text()?).ok()?;
    let tool = Tool {
        label: Label::default(),
        effect: Effect::Unknown,
        input_schema: to_raw_value(&schema).ok()?,
        output_schema: None,
        task: TaskSupport::Never,
    };
    headers::mirrored(&tool).ok()?;
    let listing = Listing {
        tools: vec![tool],
        ..Listing::default()
    };
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    let call = json!({"method": "tools/call", "params": {"name": "", "arguments": arguments, "_meta": meta}});
    let sent = headers::mirroring(&call, &listing);
    assert!(
        mirror::check_arguments(&sent, &schema, &arguments).is_ok(),
        "{sent:?}"
    );
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
