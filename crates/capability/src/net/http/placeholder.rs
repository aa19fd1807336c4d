//! Puts a key where a plugin has put its placeholder, in those places only that a service reads
//! as a key. Anywhere else the service might store or publish it.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cubby_config::{KeyField, Placeholder};
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use url::form_urlencoded;

use super::credentials::in_query;

/// A placeholder, with the key that it stands for. It has no `Debug`, which would show that.
pub struct Substitution {
    placeholder: String,
    key: String,
    fields: Vec<KeyField>,
}

impl Substitution {
    pub fn new(placeholder: &Placeholder, key: String) -> Self {
        Self {
            placeholder: placeholder.text(),
            key,
            fields: placeholder.fields.clone(),
        }
    }

    /// Gives each new encoding of the key, since a reply may repeat it.
    pub fn in_headers(&self, headers: &mut HeaderMap) -> Vec<String> {
        let mut encodings = Vec::new();
        for (name, value) in headers.iter_mut() {
            let is_named = || self.fields.contains(&KeyField::Header(name.clone()));
            let Some(text) = (value.to_str().ok()).filter(|_| carries_key(name) || is_named())
            else {
                continue;
            };
            let replaced = match basic_login(text).filter(|_| name == AUTHORIZATION) {
                Some(login) => self.replace(&login).map(|login| {
                    let encoded = BASE64_STANDARD.encode(login);
                    encodings.push(encoded.trim_end_matches('=').to_owned());
                    format!("Basic {encoded}")
                }),
                None => self.replace(text),
            };
            if let Some(Ok(replaced)) = replaced.map(HeaderValue::try_from) {
                *value = replaced;
                value.set_sensitive(true);
            }
        }
        encodings
    }

    pub fn in_query(&self, query: &str) -> String {
        self.in_pairs(query, KeyField::Query)
    }

    pub fn has_body_fields(&self) -> bool {
        (self.fields.iter()).any(|field| matches!(field, KeyField::Body(_)))
    }

    /// The new body, if it is of a type that has fields.
    pub fn in_body(&self, headers: &HeaderMap, body: &[u8]) -> Option<Vec<u8>> {
        // With two types, the service could find other fields in it than we do.
        let [content_type] = Vec::from_iter(headers.get_all(CONTENT_TYPE))[..] else {
            return None;
        };
        let media_type = content_type.to_str().ok()?.split(';').next()?.trim();
        let body = str::from_utf8(body).ok()?;
        match media_type.to_ascii_lowercase().as_str() {
            "application/json" => self.in_json(body),
            "application/x-www-form-urlencoded" => Some(self.in_pairs(body, KeyField::Body).into()),
            _ => None,
        }
    }

    /// The header or parameter in which the placeholder stays, and so can't work as a key.
    pub fn left_in(&self, headers: &HeaderMap, query: &str) -> Option<KeyField> {
        let holds = |value: &str| value.contains(&self.placeholder);
        let header = (headers.iter()).find(|(_, value)| value.to_str().is_ok_and(holds));
        let parameter = form_urlencoded::parse(query.as_bytes()).find(|(_, value)| holds(value));
        (header.map(|(name, _)| KeyField::Header(name.clone())))
            .or(parameter.map(|(name, _)| KeyField::Query(name.into_owned())))
    }

    fn replace(&self, text: &str) -> Option<String> {
        (text.contains(&self.placeholder)).then(|| text.replacen(&self.placeholder, &self.key, 1))
    }

    fn in_pairs(&self, text: &str, field: fn(String) -> KeyField) -> String {
        let pair = |pair: &str| match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value))
                if value == self.placeholder && self.fields.contains(&field(name.to_string())) =>
            {
                format!("{}={}", in_query(&name), in_query(&self.key))
            }
            _ => pair.to_owned(),
        };
        Vec::from_iter(text.split('&').map(pair)).join("&")
    }

    fn in_json(&self, body: &str) -> Option<Vec<u8>> {
        let key = to_raw_value(&self.key).ok()?;
        let mut members: IndexMap<String, &RawValue> = serde_json::from_str(body).ok()?;
        let mut has_changed = false;
        for field in &self.fields {
            if let KeyField::Body(name) = field
                && let Some(value) = members.get_mut(name)
                && serde_json::from_str(value.get()).is_ok_and(|it: String| it == self.placeholder)
            {
                (*value, has_changed) = (&key, true);
            }
        }
        serde_json::to_vec(&members).ok().filter(|_| has_changed)
    }
}

/// Whether a header's name says that it carries a key. `Idempotency-Key` and `X-Amz-Meta-Token` don't.
fn carries_key(name: &HeaderName) -> bool {
    const STORED: [&str; 6] = ["idempotency", "lock", "meta", "metadata", "property", "tag"];
    let words = Vec::from_iter(name.as_str().split(['-', '_']));
    let names_a_key = matches!(
        words[..],
        [.., "apikey" | "auth" | "authorization" | "secret" | "token"]
            | [
                ..,
                "access" | "api" | "application" | "auth" | "secret" | "subscription",
                "key"
            ]
    );
    names_a_key && !words.iter().any(|word| STORED.contains(word))
}

/// The `user:password` of a `Basic` value.
fn basic_login(value: &str) -> Option<String> {
    let (scheme, encoded) = value.split_once(' ')?;
    let login = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    String::from_utf8(login)
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))
}
