//! Where the host puts a key in a request that a hostile plugin has written.

use cubby_capability::net::http::placeholder::Substitution;
use cubby_config::Placeholder;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::form_urlencoded;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[HEADERS, QUERIES, BODIES];

/// With all that would end a value, were it not escaped.
const KEY: &str = r#"SECRET"&text=,\"#;
const MARK: &str = "SECRET";

/// `@` in an input stands for the placeholder.
fn text_and_substitution(input: &mut Input) -> Option<(String, Substitution)> {
    let fields = ["header:x-named", "query:key", "body:key"];
    let placeholder = Placeholder {
        variable: "KEY".to_owned(),
        prefix: "sk-".to_owned(),
        fields: fields.map(|field| field.parse().unwrap()).into(),
    };
    let text = input.text().filter(|text| !text.contains(MARK))?;
    let substitution = Substitution::new(&placeholder, KEY.to_owned());
    Some((text.replace('@', &placeholder.text()), substitution))
}

const HEADERS: Check = Check {
    run: only_a_header_for_keys_changes,
    seeds: &[
        &["Bearer @", "authorization"],
        &["@", "x-api-key"],
        &["@", "x-named"],
        &["@", "idempotency-key"],
        &["@ @", "x-amz-meta-token"],
        &["a=@", "cookie"],
    ],
    words: "@ -key -token -meta x- _ api user-agent referer",
};

fn only_a_header_for_keys_changes(input: &mut Input) -> Option<()> {
    let (value, substitution) = text_and_substitution(input)?;
    let name: HeaderName = input.text()?.parse().ok()?;
    let before = HeaderValue::try_from(value).ok()?;
    let mut headers = HeaderMap::from_iter([(name.clone(), before.clone())]);
    substitution.in_headers(&mut headers);
    if headers[&name] != before {
        let endings = ["key", "token", "secret", "auth", "authorization", "x-named"];
        assert!(endings.iter().any(|it| name.as_str().ends_with(it)));
        assert!(!name.as_str().contains("-meta-") && name != "idempotency-key");
    }
    Some(())
}

const QUERIES: Check = Check {
    run: only_the_named_parameter_changes,
    seeds: &[
        &["key=@&q=@"],
        &["q=1&%6bey=@&key=x@"],
        &["q=@;key=@"],
        &["key&key=@"],
    ],
    words: "@ key= & ; = %26 %3d + # [] q",
};

fn only_the_named_parameter_changes(input: &mut Input) -> Option<()> {
    let (query, substitution) = text_and_substitution(input)?;
    compare_pairs(query.as_bytes(), substitution.in_query(&query).as_bytes());
    Some(())
}

fn compare_pairs(before: &[u8], after: &[u8]) {
    let [before, after] = [before, after].map(|text| Vec::from_iter(form_urlencoded::parse(text)));
    assert_eq!(before.len(), after.len());
    for (before, after) in before
        .iter()
        .zip(&after)
        .filter(|(one, other)| one != other)
    {
        assert_eq!((&*before.0, &*after.0, &*after.1), ("key", "key", KEY));
    }
}

const BODIES: Check = Check {
    run: only_the_named_field_changes,
    seeds: &[
        &[
            r#"{"key": "@", "text": "@", "more": {"key": "@"}}"#,
            "application/json",
        ],
        &[
            r#"{"key": "x", "key": "@", "n": 1.50}"#,
            "Application/JSON; charset=utf-8",
        ],
        &[r#"[{"key": "@"}]"#, "application/json"],
        &["key=@&text=@", "application/x-www-form-urlencoded"],
        &[r#"{"key": "@"}"#, "text/plain"],
    ],
    words: r#"@ "key": "@" , { } [ ] \u006b \" & key="#,
};

fn only_the_named_field_changes(input: &mut Input) -> Option<()> {
    let (body, substitution) = text_and_substitution(input)?;
    let content_type = input.text()?;
    let headers = HeaderMap::from_iter([(http::header::CONTENT_TYPE, content_type.parse().ok()?)]);
    let Some(after) = substitution.in_body(&headers, body.as_bytes()) else {
        return Some(());
    };
    if !content_type
        .trim()
        .to_lowercase()
        .starts_with("application/json")
    {
        compare_pairs(body.as_bytes(), &after);
        return Some(());
    }
    assert_eq!(String::from_utf8_lossy(&after).matches(MARK).count(), 1);
    let mut expected: Value = serde_json::from_str(&body).ok()?;
    expected["key"] = KEY.into();
    assert_eq!(serde_json::from_slice::<Value>(&after).unwrap(), expected);
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}

#[test]
fn a_key_goes_inside_a_basic_login_and_its_encoding_is_hidden() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    let placeholder = Placeholder {
        variable: "KEY".to_owned(),
        prefix: String::new(),
        fields: Vec::new(),
    };
    let basic =
        |password: &str| format!("Basic {}", BASE64_STANDARD.encode(format!("me:{password}")));
    let value = basic(&placeholder.text()).parse().unwrap();
    let mut headers = HeaderMap::from_iter([(http::header::AUTHORIZATION, value)]);
    let hidden = Substitution::new(&placeholder, "key".to_owned()).in_headers(&mut headers);
    assert_eq!(headers["authorization"], basic("key"));
    assert_eq!(hidden, ["bWU6a2V5"]);
}
