//! A trace context that came with the transport, and not in `_meta` where MCP has it.

use std::collections::BTreeMap;

use cubby_model::Json;
use serde_json::value::to_raw_value;

use super::message::{Incoming, Message};

impl Incoming {
    /// Gives each request these members of `_meta`, unless it has a `traceparent` of its own.
    pub fn inherit_trace(&mut self, parent: &str, state: Option<&str>) {
        let messages = match self {
            Self::One(message) => std::slice::from_mut(message),
            Self::Batch(messages) => messages,
        };
        for message in messages {
            if let Message::Request(request) = message {
                let meta = &mut request.params.meta.get_or_insert_default().others;
                if let Some(traced) = with_trace(meta.as_ref(), parent, state) {
                    *meta = Some(traced);
                }
            }
        }
    }
}

fn with_trace(meta: Option<&Json>, parent: &str, state: Option<&str>) -> Option<Json> {
    let meta = meta.map_or("{}", |meta| meta.get());
    let mut members: BTreeMap<String, Json> = serde_json::from_str(meta).ok()?;
    if members.contains_key("traceparent") {
        return None;
    }
    members.insert("traceparent".to_owned(), to_raw_value(parent).ok()?);
    if let Some(state) = state {
        members.insert("tracestate".to_owned(), to_raw_value(state).ok()?);
    }
    to_raw_value(&members).ok()
}
