//! Adding credentials to a request, and making sure that its reply can be searched for them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cubby_accounts::Tokens;
use cubby_config::{
    CredentialRule, Home, KeyField, Origin, Placeholder, Placement, PluginConfig, Unresolved,
};
use cubby_model::{CallLog, Refusal};
use http::header::{
    ACCEPT_CHARSET, ACCEPT_ENCODING, AUTHORIZATION, CONTENT_ENCODING, CONTENT_RANGE, RANGE,
    TRANSFER_ENCODING,
};
use http::{HeaderMap, HeaderName, HeaderValue, Response, StatusCode};
use http_body::Body;
use parking_lot::Mutex;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, PercentEncode, utf8_percent_encode};
use url::form_urlencoded;

use self::CredentialError::Unusable;
use super::HttpBody;
use super::coding::codings;
use super::placeholder::Substitution;
use super::redact::Redactor;

/// Each caller with an account needs one of their own.
const MAX_REDACTORS: usize = 64;

const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// The credentials for one origin.
pub struct Credentials {
    origin: Origin,
    rules: Vec<CredentialRule>,
    home: Home,
    /// By the values that each hides, as they are slow to build.
    redactors: Mutex<HashMap<Vec<String>, Arc<Redactor>>>,
}

/// What is left to do once a request's head has its credentials.
pub struct Signed {
    pub redactor: Arc<Redactor>,
    pub for_body: Vec<Substitution>,
}

#[derive(Debug, thiserror::Error)]
enum CredentialError {
    #[error(transparent)]
    Unresolved(#[from] Unresolved),
    #[error("The value {0}. The user can check what `credentials` in cubby.toml refers to.")]
    Unusable(&'static str),
}

impl Credentials {
    pub fn by_origin(config: &PluginConfig, home: &Home) -> BTreeMap<Origin, Arc<Self>> {
        let origins = config.credentials.iter().map(|rule| &rule.net);
        let origins = origins.chain(config.account.iter().map(|rule| &rule.net));
        let of_origin = |origin: &Origin| {
            let rules = config.credentials.iter().filter(|rule| rule.net == *origin);
            let credentials = Self {
                origin: origin.clone(),
                rules: rules.cloned().collect(),
                home: home.clone(),
                redactors: Mutex::default(),
            };
            (origin.clone(), Arc::new(credentials))
        };
        origins.map(of_origin).collect()
    }

    /// Puts each credential, and the token of the caller's account, in place of whatever the
    /// plugin put there.
    pub fn add(
        &self,
        headers: &mut HeaderMap,
        query: &mut Option<String>,
        tokens: Option<&Tokens>,
        call_log: &CallLog,
    ) -> Result<Signed, Refusal> {
        ask_for_searchable_reply(headers);
        let (mut hidden, mut for_body) = (Vec::new(), Vec::new());
        for rule in &self.rules {
            match (&rule.place, self.value(rule, &mut hidden)) {
                (Placement::Variable(placeholder), Ok(key)) => {
                    let substitution = Substitution::new(placeholder, key);
                    hidden.extend(substitution.in_headers(headers));
                    *query = query.as_deref().map(|query| substitution.in_query(query));
                    let left_in = substitution.left_in(headers, query.as_deref().unwrap_or(""));
                    if let Some(field) = left_in {
                        call_log.refused_lookup(self.misplaced(placeholder, &field));
                    }
                    for_body.extend(Some(substitution).filter(Substitution::has_body_fields));
                }
                // The request may not need the key, as when a server lists its tools.
                (Placement::Variable(_), Err(why)) => call_log.refused_lookup(self.refusal(why)),
                (place, value) => value
                    .and_then(|value| put(place, value, headers, query, &mut hidden))
                    .map_err(|why| self.refusal(why))?,
            }
        }
        if let Some(tokens) = tokens {
            hidden.push(tokens.access.clone());
            hidden.extend(tokens.previous.clone());
            set_header(headers, AUTHORIZATION, format!("Bearer {}", tokens.access))
                .map_err(|why| self.refusal(why))?;
        }
        let redactor = self.redactor(hidden)?;
        Ok(Signed { redactor, for_body })
    }

    fn redactor(&self, hidden: Vec<String>) -> Result<Arc<Redactor>, Refusal> {
        if let Some(redactor) = self.redactors.lock().get(&hidden) {
            return Ok(Arc::clone(redactor));
        }
        let redactor = Redactor::new(&hidden).map(Arc::new);
        let redactor = redactor.ok_or_else(|| self.refusal(Unusable("is too long")))?;
        let mut cache = self.redactors.lock();
        if cache.len() == MAX_REDACTORS {
            cache.clear();
        }
        cache.insert(hidden, Arc::clone(&redactor));
        Ok(redactor)
    }

    /// Adds to `hidden` each part of the credential that a server might repeat by itself.
    fn value(
        &self,
        rule: &CredentialRule,
        hidden: &mut Vec<String>,
    ) -> Result<String, CredentialError> {
        let first = hidden.len();
        let value = (rule.value).resolve_noting(&self.home, |part| hidden.push(part.to_owned()))?;
        if rule.value.is_literal() {
            hidden.push(value.clone());
        }
        if hidden[first..].iter().any(|part| part.trim().is_empty()) {
            return Err(Unusable("is empty"));
        }
        if value.contains(char::is_control) {
            return Err(Unusable("has a line break or another control character"));
        }
        Ok(value)
    }

    fn misplaced(&self, placeholder: &Placeholder, field: &KeyField) -> Refusal {
        Refusal::never(
            format!(
                "send the key in {} to {} as {:.100}",
                placeholder.variable,
                self.origin,
                field.to_string()
            ),
            "If the service takes its key there, the user can add that place to the credential's `fields` in cubby.toml.",
        )
    }

    fn refusal(&self, why: CredentialError) -> Refusal {
        let action = format!("connect to {} without its credential", self.origin);
        Refusal::never(action, why.to_string())
    }
}

/// Puts `value` at a fixed place, and adds its further forms to `hidden`.
fn put(
    place: &Placement,
    value: String,
    headers: &mut HeaderMap,
    query: &mut Option<String>,
    hidden: &mut Vec<String>,
) -> Result<(), CredentialError> {
    match place {
        Placement::Query(name) => *query = Some(with_parameter(query.as_deref(), name, &value)),
        Placement::Header(name) => {
            if name == AUTHORIZATION {
                hidden.extend(value.split_once(' ').map(|(_, token)| token.to_owned()));
            }
            set_header(headers, name.clone(), value)?;
        }
        Placement::Variable(_) => {}
        Placement::Basic => {
            let (user, password) =
                (value.split_once(':')).ok_or(Unusable("is not of the form user:password"))?;
            // Some services take a key as the user, with no password or a letter for one.
            hidden.push(if password.len() > 1 { password } else { user }.to_owned());
            let encoded = BASE64_STANDARD.encode(&value);
            hidden.push(encoded.trim_end_matches('=').to_owned());
            set_header(headers, AUTHORIZATION, format!("Basic {encoded}"))?;
        }
    }
    Ok(())
}

fn set_header(
    headers: &mut HeaderMap,
    name: HeaderName,
    value: String,
) -> Result<(), CredentialError> {
    let mut value = HeaderValue::try_from(value).or(Err(Unusable("can't go in a header")))?;
    value.set_sensitive(true);
    headers.insert(name, value);
    Ok(())
}

pub fn in_query(text: &str) -> PercentEncode<'_> {
    utf8_percent_encode(text, ESCAPED_IN_QUERY)
}

fn with_parameter(query: Option<&str>, name: &str, value: &str) -> String {
    let has_other_name = |pair: &&str| {
        let mut parsed = form_urlencoded::parse(pair.as_bytes());
        parsed.any(|(own, _)| !own.eq_ignore_ascii_case(name))
    };
    let parameter = format!("{}={}", in_query(name), in_query(value));
    let others = query.unwrap_or_default().split('&').filter(has_other_name);
    others.chain([&*parameter]).collect::<Vec<_>>().join("&")
}

/// A plugin could otherwise have an echo sent in a form that only it can read, or in pieces.
fn ask_for_searchable_reply(headers: &mut HeaderMap) {
    headers.remove(ACCEPT_ENCODING);
    headers.remove(ACCEPT_CHARSET);
    if headers.get_all(RANGE).iter().any(counts_bytes) {
        headers.remove(RANGE);
    }
}

/// Refuses a reply that is still encoded, or is only some bytes of the whole.
pub fn check_searchable(origin: &Origin, response: &Response<HttpBody>) -> Result<(), Refusal> {
    let headers = response.headers();
    let is_encoded = !codings(headers, CONTENT_ENCODING).is_empty()
        || (codings(headers, TRANSFER_ENCODING).iter()).any(|coding| coding != b"chunked");
    let is_piece = response.status() == StatusCode::PARTIAL_CONTENT
        && headers.get(CONTENT_RANGE).is_none_or(counts_bytes);
    if response.body().is_end_stream() || !(is_encoded || is_piece) {
        return Ok(());
    }
    Err(Refusal::never(
        format!("read a reply from {origin} that is partial or in an unknown encoding"),
        "The host could not make sure that the credential is not in it.",
    ))
}

/// Some services page by ranges of items, which cut no value in two.
fn counts_bytes(range: &HeaderValue) -> bool {
    (range.as_bytes().to_ascii_lowercase()).starts_with(b"bytes")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parameter_replaces_every_spelling_of_its_name_and_stays_one_value() {
        let query = with_parameter(Some("a=%2f+&key=1&%6bEY=2&key&b"), "key", "x&y=z é");
        assert_eq!(query, "a=%2f+&b&key=x%26y%3Dz%20%C3%A9");
        assert_eq!(with_parameter(None, "key", "x"), "key=x");
    }
}
