//! JSON-RPC errors.

use std::fmt::Display;

use cubby_model::{CallError, RequestId};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Revision;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;
const RESOURCE_NOT_FOUND: i32 = -32002;
const HEADER_MISMATCH: i32 = -32020;
const MISSING_CAPABILITY: i32 = -32021;
const UNSUPPORTED_REVISION: i32 = -32022;

/// What a transport with status codes has to know of a reply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Disposition {
    /// A result, or an error that arose in serving the request.
    #[default]
    Served,
    /// The request can't be served in the form that it has.
    Malformed,
    UnknownMethod,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RpcError {
    code: i32,
    pub(super) message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<Box<Value>>,
    #[serde(skip)]
    pub(super) disposition: Disposition,
}

pub type Result<T> = std::result::Result<T, RpcError>;

impl RpcError {
    fn new(code: i32, message: impl Display) -> Self {
        Self {
            code,
            message: message.to_string(),
            data: None,
            disposition: Disposition::Served,
        }
    }

    fn with(mut self, data: Value) -> Self {
        self.data = Some(Box::new(data));
        self
    }

    pub(super) fn malformed(mut self) -> Self {
        self.disposition = Disposition::Malformed;
        self
    }

    pub(super) fn parse(why: impl Display) -> Self {
        Self::new(PARSE_ERROR, format_args!("The message is not JSON: {why}.")).malformed()
    }

    pub fn invalid_request(message: impl Display) -> Self {
        Self::new(INVALID_REQUEST, message).malformed()
    }

    pub fn too_large(limit: u64) -> Self {
        Self::invalid_request(format_args!(
            "The message is larger than limits.message_size ({limit} bytes)."
        ))
    }

    pub(super) fn unknown_method(message: impl Display, revision: Revision) -> Self {
        let mut error = Self::new(METHOD_NOT_FOUND, message);
        // To an older client, the status that goes with this disposition says that its session is gone.
        if revision.is_stateless() {
            error.disposition = Disposition::UnknownMethod;
        }
        error
    }

    pub(super) fn invalid_params(message: impl Display) -> Self {
        Self::new(INVALID_PARAMS, message)
    }

    pub fn internal(message: impl Display) -> Self {
        Self::new(INTERNAL_ERROR, message)
    }

    pub(super) fn panicked(request: RequestId) -> Self {
        tracing::error!("request {request} ended in a panic");
        Self::internal(format_args!(
            "cubby failed on request {request}; its log says why."
        ))
    }

    pub fn missing_meta(key: &str) -> Self {
        Self::invalid_params(format_args!(
            "`_meta` lacks `io.modelcontextprotocol/{key}`."
        ))
        .malformed()
    }

    pub(super) fn no_resource(message: impl Display, uri: &str, revision: Revision) -> Self {
        let code = if revision.is_stateless() {
            INVALID_PARAMS
        } else {
            RESOURCE_NOT_FOUND
        };
        Self::new(code, message).with(json!({ "uri": uri }))
    }

    pub fn header_mismatch(message: impl Display) -> Self {
        Self::new(HEADER_MISMATCH, message).malformed()
    }

    /// `required` has the form of a client's capabilities.
    pub(super) fn missing_capability(what: &str, required: Value, revision: Revision) -> Self {
        let message =
            format!("This needs {what}, which the client does not offer. Use a client that does.");
        if !revision.is_stateless() {
            return Self::internal(message);
        }
        Self::new(MISSING_CAPABILITY, message)
            .with(json!({ "requiredCapabilities": required }))
            .malformed()
    }

    pub fn unsupported_revision(requested: &str) -> Self {
        Self::new(UNSUPPORTED_REVISION, "Unsupported protocol version.")
            .with(json!({ "supported": Revision::ALL, "requested": requested }))
            .malformed()
    }
}

impl From<CallError> for RpcError {
    fn from(stop: CallError) -> Self {
        match stop {
            CallError::Invalid(_) | CallError::NotFound(_) => Self::invalid_params(stop),
            CallError::Failed(_)
            | CallError::NeedsInput(_)
            | CallError::NeedsTask(_)
            | CallError::NeedsApproval(_) => Self::internal(stop),
        }
    }
}

impl From<cubby_store::Error> for RpcError {
    fn from(error: cubby_store::Error) -> Self {
        match error {
            cubby_store::Error::OverQuota => Self::internal(
                "This caller's stored results fill limits.state_size. They expire after limits.retention.",
            ),
            cubby_store::Error::Conflict | cubby_store::Error::Unavailable(_) => {
                tracing::error!("{error}");
                Self::internal("cubby's store is unavailable; its log says why. Try again.")
            }
        }
    }
}
