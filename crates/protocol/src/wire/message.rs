//! Bytes from a client to messages, in one pass.

use std::fmt;

use cubby_config::Limits;
use cubby_model::Json;
use cubby_model::de::OnlyMap;
use serde::Deserialize;
use serde::de::{Deserializer, Error as _, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::envelope::Reply;
use super::params::{Params, Text, is_id, present};
use crate::RpcError;

/// What one line or one HTTP body holds.
pub enum Incoming {
    One(Message),
    Batch(Vec<Message>),
}

impl Incoming {
    pub fn requests(&self) -> impl Iterator<Item = &Request> {
        let messages = match self {
            Self::One(message) => std::slice::from_ref(message),
            Self::Batch(messages) => messages,
        };
        messages.iter().filter_map(|message| match message {
            Message::Request(request) => Some(request),
            _ => None,
        })
    }
}

pub enum Message {
    Request(Request),
    Notification {
        method: String,
        params: Box<Params>,
    },
    /// The answer to a request of the server's.
    Response {
        id: Json,
        outcome: Result<Json, Json>,
    },
    /// Not a message, with the error that says so.
    Invalid(Reply),
}

pub struct Request {
    pub id: Json,
    pub method: String,
    pub params: Box<Params>,
}

#[derive(Deserialize)]
struct Envelope<'a, P> {
    #[serde(borrow)]
    jsonrpc: Text<'a>,
    #[serde(default, deserialize_with = "present")]
    id: Option<Json>,
    method: Option<String>,
    params: Option<P>,
    #[serde(default, deserialize_with = "present")]
    result: Option<Json>,
    error: Option<Json>,
}

impl Incoming {
    pub fn parse(bytes: &[u8], limits: &Limits) -> Self {
        let text = match str::from_utf8(bytes) {
            Ok(text) => text.trim_start_matches('\u{feff}').trim_ascii_start(),
            Err(error) => return Self::One(invalid(None, &RpcError::parse(error))),
        };
        if !text.starts_with('[') {
            return Self::One(Message::parse(text, limits));
        }
        let mut json = serde_json::Deserializer::from_str(text);
        let members = json.deserialize_seq(Members(limits.calls_waiting));
        match members.and_then(|members| json.end().map(|()| members)) {
            Ok(members) => {
                let parse = |member: &RawValue| Message::parse(member.get(), limits);
                Self::Batch(members.into_iter().map(parse).collect())
            }
            Err(error) if error.is_data() => {
                Self::One(invalid(None, &RpcError::invalid_request(error)))
            }
            Err(error) => Self::One(invalid(None, &RpcError::parse(error))),
        }
    }
}

impl Message {
    fn parse(text: &str, limits: &Limits) -> Self {
        let envelope: Envelope<OnlyMap<Box<Params>>> = match serde_json::from_str(text) {
            Ok(OnlyMap(envelope)) => envelope,
            Err(error) => return diagnose(text, &error),
        };
        let refuse = |why: &str| invalid(envelope.id.as_deref(), &RpcError::invalid_request(why));
        if envelope.jsonrpc.0 != "2.0" {
            return refuse("`jsonrpc` must be \"2.0\".");
        }
        if nests_deeper(text.as_bytes(), limits.json_depth) {
            let limit = limits.json_depth;
            return refuse(&format!(
                "The message nests deeper than limits.json_depth ({limit})."
            ));
        }
        let Some(method) = envelope.method else {
            let outcome = match (envelope.result, envelope.error) {
                (_, Some(error)) => Err(error),
                (Some(result), None) => Ok(result),
                (None, None) => return refuse("The message has no `method`."),
            };
            let id = envelope.id.unwrap_or_default();
            return Self::Response { id, outcome };
        };
        let params = envelope.params.map(|params| params.0).unwrap_or_default();
        match envelope.id {
            None => Self::Notification { method, params },
            Some(id) if is_id(&id) => Self::Request(Request { id, method, params }),
            Some(_) => invalid(
                None,
                &RpcError::invalid_request("`id` must be a string or a number."),
            ),
        }
    }
}

fn invalid(id: Option<&RawValue>, error: &RpcError) -> Message {
    Message::Invalid(Reply::error(id.filter(|id| is_id(id)), error))
}

/// Reads a faulty message again, to tell which of JSON-RPC's errors it is due and under what id.
fn diagnose(text: &str, error: &serde_json::Error) -> Message {
    #[derive(Deserialize)]
    struct Identified {
        id: Option<Json>,
    }

    if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
        return invalid(None, &RpcError::parse(error));
    }
    match serde_json::from_str::<OnlyMap<Envelope<IgnoredAny>>>(text) {
        Ok(OnlyMap(Envelope { id: Some(id), .. })) => {
            let error = RpcError::invalid_params(format_args!("Invalid `params`: {error}."));
            invalid(Some(&id), &error.malformed())
        }
        // A notification gets no reply, however faulty. This one means nothing.
        Ok(_) => Message::Notification {
            method: String::new(),
            params: Box::default(),
        },
        Err(error) => {
            let identified = serde_json::from_str::<OnlyMap<Identified>>(text);
            let id = identified.ok().and_then(|message| message.0.id);
            let why = format!("The message is not JSON-RPC 2.0: {error}.");
            invalid(id.as_deref(), &RpcError::invalid_request(why))
        }
    }
}

/// Reads a batch of up to so many members.
struct Members(u32);

impl<'de> Visitor<'de> for Members {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a batch")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut batch: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some(member) = batch.next_element()? {
            if members.len() == self.0 as usize {
                return Err(A::Error::custom(format_args!(
                    "The batch is longer than limits.calls_waiting ({})",
                    self.0
                )));
            }
            members.push(member);
        }
        if members.is_empty() {
            return Err(A::Error::custom("The batch is empty"));
        }
        Ok(members)
    }
}

/// `json` is well formed.
fn nests_deeper(json: &[u8], limit: u32) -> bool {
    let mut depth = 0;
    let mut at = 0;
    while let Some(byte) = json.get(at) {
        at += 1;
        match byte {
            b'{' | b'[' if depth == limit => return true,
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'"' => {
                while let Some(offset) = memchr::memchr2(b'"', b'\\', &json[at..]) {
                    at += offset + 1;
                    if json[at - 1] == b'"' {
                        break;
                    }
                    at += 1;
                }
            }
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn depth(value: &Value) -> u32 {
        match value {
            Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
            Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
            _ => 0,
        }
    }

    fn values() -> impl Strategy<Value = Value> {
        const TRICKY: &str = r#"[\[\]{}"\\a]{0,6}"#;
        TRICKY
            .prop_map(Value::from)
            .prop_recursive(6, 40, 3, |inner| {
                prop_oneof![
                    prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                    (TRICKY, inner).prop_map(|(key, value)| json!({ key: value })),
                ]
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn brackets_in_strings_are_not_nesting(value in values(), limit in 0..6u32) {
            prop_assert_eq!(nests_deeper(value.to_string().as_bytes(), limit), depth(&value) > limit);
        }
    }
}
