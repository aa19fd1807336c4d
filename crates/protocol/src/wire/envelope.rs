//! The JSON-RPC messages that the server sends.

use cubby_model::Object;
use serde_json::value::RawValue;

use super::json::{self, Members};
use crate::{Disposition, Revision, RpcError};

/// The answer to a request, or to a batch of them.
#[derive(Debug)]
pub struct Reply {
    /// One line, without its end.
    pub json: Vec<u8>,
    pub disposition: Disposition,
}

impl Reply {
    fn served(json: Vec<u8>) -> Self {
        let disposition = Disposition::Served;
        Self { json, disposition }
    }

    pub(crate) fn result(id: &RawValue, fill: impl FnOnce(&mut Members)) -> Self {
        Self::served(message(|reply| {
            reply.raw("id", id);
            reply.object("result", fill);
        }))
    }

    pub fn error(id: Option<&RawValue>, error: &RpcError) -> Self {
        let json = message(|reply| {
            reply.raw("id", id.unwrap_or(RawValue::NULL));
            reply.value("error", error);
        });
        Self {
            json,
            disposition: error.disposition,
        }
    }

    /// None for a batch that held no request.
    pub(crate) fn batch(replies: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut json = Vec::new();
        for reply in replies {
            json.push(if json.is_empty() { b'[' } else { b',' });
            json.extend(reply.json);
        }
        (!json.is_empty()).then(|| {
            json.push(b']');
            Self::served(json)
        })
    }
}

fn message(fill: impl FnOnce(&mut Members)) -> Vec<u8> {
    json::object(|message| {
        message.value("jsonrpc", "2.0");
        fill(message);
    })
}

pub fn request(id: u64, method: &str, params: impl FnOnce(&mut Members)) -> Vec<u8> {
    message(|request| {
        request.value("id", id);
        request.value("method", method);
        request.object("params", params);
    })
}

pub fn notification(method: &str, params: impl FnOnce(&mut Members)) -> Vec<u8> {
    message(|notification| {
        notification.value("method", method);
        notification.object("params", params);
    })
}

pub fn server_info(info: &mut Members) {
    info.value("name", "cubby");
    info.value("version", env!("CARGO_PKG_VERSION"));
}

/// The members that any result may have. `kind` is its `resultType`.
pub fn result_head(result: &mut Members, revision: Revision, kind: &str, meta: Option<&Object>) {
    if revision.is_stateless() {
        result.value("resultType", kind);
    } else if meta.is_none() {
        return;
    }
    result.object("_meta", |members| {
        if revision.is_stateless() {
            members.object("io.modelcontextprotocol/serverInfo", server_info);
        }
        if let Some(meta) = meta {
            members.all_of(meta);
        }
    });
}

/// No result is for sharing between callers: state and grants are the caller's own.
pub fn cache_hints(result: &mut Members, revision: Revision, ttl_ms: u64) {
    if revision.is_stateless() {
        result.value("ttlMs", ttl_ms);
        result.value("cacheScope", "private");
    }
}
