//! Why a request to a remote server has no answer.

use bytesize::ByteSize;
use cubby_config::Origin;
use http::StatusCode;

use super::Challenge;

/// Reads on from the plugin's name.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// The call's log has the refusal.
    #[error("was not called.")]
    Denied,
    #[error("can't be reached at {0}, so the request was not sent: {1}")]
    Unreachable(Origin, String),
    #[error("broke off before it answered. The request may have run, so it was not sent again.")]
    Broken,
    #[error("has ended its session, and a new one could not be set up. Try again.")]
    SessionLost,
    #[error("refused the request, as it wants a sign-in or a key. {advice}")]
    Unauthorized {
        challenge: Challenge,
        advice: String,
    },
    #[error("refused the request, as the sign-in does not allow it.")]
    Forbidden(Challenge),
    #[error("answered with the HTTP status {status}. {text}")]
    Status { status: StatusCode, text: String },
    #[error("has moved to {0}. If that is right, the user can add it from there.")]
    Moved(String),
    #[error("answered with {0}, and not with MCP. Check its URL.")]
    NotMcp(String),
    #[error("sent a message of more than {0}. The limit is `limits.result_size` in cubby.toml.")]
    TooLong(ByteSize),
}

impl Failure {
    pub(super) fn challenge(&self) -> Option<Challenge> {
        match self {
            Self::Unauthorized { challenge, .. } | Self::Forbidden(challenge) => {
                Some(challenge.clone())
            }
            _ => None,
        }
    }

    /// Whether the same request could fare better a little later.
    pub(super) fn may_pass(&self) -> bool {
        match self {
            Self::Status { status, .. } => status.is_server_error(),
            other => matches!(other, Self::Unreachable(..) | Self::Broken),
        }
    }
}
