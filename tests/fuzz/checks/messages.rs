//! What a client sends, and the JSON that goes back.

use std::sync::LazyLock;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use cubby_config::{Config, Home, HttpConfig, Limits};
use cubby_gate::approval::canonical;
use cubby_model::text::escape_json;
use cubby_model::{Caller, Json, Object};
use cubby_protocol::seal::{Seal, Suspended};
use cubby_protocol::wire::{json, shape, shapes};
use cubby_protocol::work::Work;
use cubby_protocol::{Incoming, Message, Revision};
use cubby_support::executor;
use cubby_transport::http::{mirror, origin};
use http::header::{HOST, ORIGIN};
use http::{HeaderMap, HeaderValue};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::{Host, Url};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[ENVELOPE, WRITER, SHAPES, MIRROR, ORIGINS, SEALED];

/// None for text that has no one meaning, such as with a key given twice.
fn value(json: &RawValue) -> Option<Value> {
    cubby_schema::parse(json).ok()
}

const ENVELOPE: Check = Check {
    run: a_message_is_what_its_json_says,
    seeds: &[
        &[
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":["[\"["]}}}"#,
        ],
        &[
            r#"{"jsonrpc":"2.0","id":"a","method":"m","params":{"_meta":{"progressToken":1,"k":[]}}}"#,
        ],
        &[r#"[{"jsonrpc":"2.0","method":"m"},{"jsonrpc":"2.0","id":1,"result":null},7]"#],
        &[r#"{"jsonrpc":"2.0","id":1,"method":"m","x":[[[[[]]]]]}"#],
    ],
    words: r#""id":1, "id":null, "error":{}, "params":{}, "uri":"u", "traceparent":"t", "\ud800" [[ ]] \\ \"
              "io.modelcontextprotocol/protocolVersion":"2026-07-28", "io.modelcontextprotocol/logLevel":"info","#,
};
const DEPTH: u32 = 5;

fn a_message_is_what_its_json_says(input: &mut Input) -> Option<()> {
    let limits = Limits {
        json_depth: DEPTH,
        calls_waiting: 4,
        ..Limits::default()
    };
    let bytes = input.bytes()?;
    let mut incoming = Incoming::parse(bytes, &limits);
    incoming.inherit_trace("inherited", None);
    let text = str::from_utf8(bytes).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}').trim_ascii_start();
    let Ok(json) = serde_json::from_str::<&RawValue>(text) else {
        assert!(matches!(incoming, Incoming::One(Message::Invalid(_))));
        return Some(());
    };
    match (incoming, value(json)?) {
        (Incoming::Batch(messages), Value::Array(sent)) => {
            assert_eq!(messages.len(), sent.len());
            messages.into_iter().zip(&sent).for_each(compare);
        }
        (Incoming::One(message), sent) => compare((message, &sent)),
        (Incoming::Batch(_), sent) => panic!("{sent} is no batch"),
    }
    Some(())
}

fn compare((message, sent): (Message, &Value)) {
    let read = |json: Option<Json>| json.map_or(Value::Null, |json| value(&json).unwrap());
    let is_sound = sent["jsonrpc"] == "2.0" && depth(sent) <= DEPTH;
    let has_id = sent["id"].is_string() || sent["id"].is_number();
    match message {
        Message::Request(request) => {
            assert!(is_sound && has_id);
            assert_eq!(read(Some(request.id)), sent["id"]);
            assert_eq!(request.method, sent["method"]);
            let (params, sent) = (request.params, &sent["params"]);
            assert_eq!(
                json!([params.name, params.uri]),
                json!([sent["name"], sent["uri"]])
            );
            assert_eq!(read(params.arguments), sent["arguments"]);
            let mut meta = sent["_meta"].as_object().cloned().unwrap_or_default();
            meta.retain(|key, _| {
                key != "progressToken" && !key.starts_with("io.modelcontextprotocol/")
            });
            meta.entry("traceparent").or_insert("inherited".into());
            assert_eq!(read(params.meta.unwrap().others), Value::Object(meta));
        }
        Message::Notification { method, .. } => {
            assert!(sent.get("id").is_none());
            assert!(method.is_empty() || (is_sound && method == sent["method"]));
        }
        Message::Response { id, outcome } => {
            assert!(is_sound && sent["method"].is_null());
            assert_eq!(read(Some(id)), sent["id"]);
            let member = if outcome.is_ok() { "result" } else { "error" };
            assert_eq!(
                read(Some(outcome.unwrap_or_else(|error| error))),
                sent[member]
            );
        }
        Message::Invalid(reply) => {
            assert!(
                !(is_sound && has_id && sent["method"].is_string() && sent["params"].is_null())
            );
            let reply = one_line(&reply.json).unwrap();
            assert!(reply["error"]["code"].is_i64());
            assert_eq!(
                &reply["id"],
                if has_id { &sent["id"] } else { &Value::Null }
            );
        }
    }
}

fn depth(value: &Value) -> u32 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn one_line(json: &[u8]) -> Option<Value> {
    assert!(!json.contains(&b'\n') && !json.contains(&b'\r'));
    value(serde_json::from_slice(json).unwrap())
}

const WRITER: Check = Check {
    run: what_is_written_reads_back,
    seeds: &[&[
        "a \"text\" of more than 32 bytes\\\n\u{0}é",
        "{\"k\":\r\n[1.5, \"\u{202e}\"]}",
    ]],
    words: "\u{7f} \u{85} \u{2028} \u{e0041} \\u0000 \\n \"a\":1e3,",
};

fn what_is_written_reads_back(input: &mut Input) -> Option<()> {
    let (text, raw) = (
        input.text()?,
        serde_json::from_str::<&RawValue>(input.text()?).ok()?,
    );
    let meant = value(raw).filter(|value| depth(value) < 100)?;
    let written = json::object(|members| {
        members.value("text", text);
        members.splice(&json::object(|members| members.raw("raw", raw)));
        members.object("all", |all| {
            all.all_of(&Object::from_iter([(text.to_owned(), meant.clone())]))
        });
    });
    assert_eq!(
        one_line(&written),
        Some(json!({"text": text, "raw": meant, "all": {text: meant}}))
    );
    let shown = RawValue::from_string(escape_json(raw.get())).unwrap();
    assert_eq!(value(&shown).as_ref(), Some(&meant));
    assert_eq!(value(&canonical(raw).unwrap()), Some(meant));
    Some(())
}

const SHAPES: Check = Check {
    run: fitting_only_takes_away,
    seeds: &[
        &[
            r#"{"size":1,"icons":[{"src":"https://a.test/"}],"annotations":{"priority":0.5,"lastModified":"2026-01-02T03:04:05.1+01:00"},"_meta":{"a":1}}"#,
        ],
        &[
            r#"{"message":"?","requestedSchema":{"type":"object","properties":{"a":{"type":"string","enum":["b"]}}}}"#,
        ],
        &[r#"{"maxTokens":1,"messages":[{"role":"user","content":{"type":"text","text":"a"}}]}"#],
    ],
    words: r#""mode":"url", "url":"http://a", "type":"array", "items":{}, "oneOf":[], "default":1, "progressToken":1,"#,
};

fn fitting_only_takes_away(input: &mut Input) -> Option<()> {
    let given = value(serde_json::from_str(input.text()?).ok()?)?;
    for fields in [
        shapes::RESOURCE,
        shapes::FORM,
        shapes::URL_FORM,
        shapes::SAMPLING,
        shapes::ROOTS,
    ] {
        for revision in Revision::ALL {
            if let Ok(fitted) = shape::fit(fields, given.as_object()?, revision) {
                assert_eq!(shape::fit(fields, &fitted, revision).as_ref(), Ok(&fitted));
                assert!(is_part(&fitted.into(), &given));
            }
        }
    }
    Some(())
}

fn is_part(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(key, part)| whole.get(key).is_some_and(|whole| is_part(part, whole))),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len()
                && part
                    .iter()
                    .zip(whole)
                    .all(|(part, whole)| is_part(part, whole))
        }
        _ => part == whole,
    }
}

const MIRROR: Check = Check {
    run: a_header_passes_only_if_it_says_what_the_body_says,
    seeds: &[
        &[r#""west""#, "west"],
        &[r#""é""#, "=?base64?w6k=?="],
        &["42", "42.0"],
        &["true", "true"],
    ],
    words: "=?base64? ?= null [] false e3 NaN",
};

fn a_header_passes_only_if_it_says_what_the_body_says(input: &mut Input) -> Option<()> {
    let (argument, header) = (
        value(serde_json::from_str(input.text()?).ok()?)?,
        input.text()?,
    );
    let schema = json!({"properties": {"a": {"properties": {"b": {"x-mcp-header": "B"}}}}});
    let passes = |values: &[&str]| {
        let mut headers = HeaderMap::new();
        for value in values {
            headers.append("mcp-param-b", HeaderValue::from_str(value).ok()?);
        }
        Some(mirror::check_arguments(&headers, &schema, &json!({"a": {"b": argument}})).is_ok())
    };
    let text = match &argument {
        Value::String(text) => text.clone(),
        Value::Bool(_) | Value::Number(_) => argument.to_string(),
        _ => {
            assert!(passes(&[])? && !passes(&[header])?);
            return Some(());
        }
    };
    let encoded = format!("=?base64?{}?=", BASE64_STANDARD.encode(&text));
    assert!(passes(&[&encoded])? && !passes(&[&encoded, &encoded])? && !passes(&[])?);
    // A number has many spellings.
    if passes(&[header])? && !argument.is_number() {
        assert!(header == text || header == encoded);
    }
    Some(())
}

const ORIGINS: Check = Check {
    run: no_page_of_another_site_gets_in,
    seeds: &[
        &["localhost:80", "http://localhost:80"],
        &["[::1]", "https://app.test"],
        &["own.test", "null"],
    ],
    words: "127.0.0.1 .other.test @ : [ ] :// %2e",
};

fn no_page_of_another_site_gets_in(input: &mut Input) -> Option<()> {
    let (host, page) = (input.text()?, input.text()?);
    let config = HttpConfig {
        origins: vec!["https://app.test".into()],
        hosts: vec!["own.test".into()],
        ..HttpConfig::default()
    };
    let headers = HeaderMap::from_iter([(HOST, host.parse().ok()?), (ORIGIN, page.parse().ok()?)]);
    let Ok(shared) = origin::check(&headers, &config) else {
        return Some(());
    };
    // A browser sends only what it can read itself.
    let (server, page) = (
        Url::parse(&format!("http://{host}")).ok()?,
        Url::parse(page).ok()?,
    );
    if let Some(Host::Domain(name)) = server.host() {
        assert!(matches!(name, "localhost" | "own.test"), "{name}");
    }
    if shared {
        assert_eq!(page.as_str(), "https://app.test/");
    } else if page.origin().ascii_serialization() == headers[ORIGIN] {
        assert_eq!(page.host(), server.host());
    }
    Some(())
}

const SEALED: Check = Check {
    run: a_state_opens_only_whole_and_for_its_request,
    seeds: &[
        &["note", "a://b", "a://b", "", "0"],
        &["", "a://b", "a://c", "A", "9"],
    ],
    words: "= _ - AAAA",
};

fn a_state_opens_only_whole_and_for_its_request(input: &mut Input) -> Option<()> {
    static SEAL: LazyLock<Seal> = LazyLock::new(|| {
        let folder = tempfile::tempdir().unwrap();
        let seal = Seal::new(cubby_store::open(
            &Home::at(folder.path()),
            &Config::default(),
        ));
        // Its first use loads the key, after which it needs no folder.
        let opened = executor::handle().block_on(seal.open("", &Caller::Local, &read("")));
        assert!(opened.is_err());
        seal
    });
    fn read(uri: &str) -> Work {
        Work::Read { uri: uri.into() }
    }

    let (note, made_for, used_for, added) =
        (input.text()?, input.text()?, input.text()?, input.text()?);
    let (state, work) = (Suspended::Task(note.into()), read(made_for));
    let closing = SEAL.close(&state, &Caller::Local, &work, Duration::from_hours(1));
    let mut sealed = executor::handle().block_on(closing).unwrap();
    sealed.insert_str(input.number(sealed.len() + 1)?, added);
    let opened =
        match executor::handle().block_on(SEAL.open(&sealed, &Caller::Local, &read(used_for))) {
            Ok(Suspended::Task(note)) => Some(note),
            _ => None,
        };
    assert_eq!(
        opened.as_deref(),
        (made_for == used_for && added.is_empty()).then_some(note)
    );
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
