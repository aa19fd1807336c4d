//! Why there is no token. Each message is whole sentences, and holds nothing that a service wrote
//! but an error's code or a scope.

use std::io;

use cubby_config::{Origin, Unresolved};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("No account is connected.")]
    NotConnected,
    #[error("The account has expired or was revoked.")]
    Lapsed,
    #[error("The service refuses even a new token for the account.")]
    Rejected,
    #[error("The account was connected under other settings or with another `accounts.key`.")]
    Sealed,
    #[error("This is not the answer to a sign-in that was begun here.")]
    StateMismatch,
    #[error("The answer to the sign-in does not come from the `issuer` in cubby.toml.")]
    OtherIssuer,
    #[error("The service asks for more access: {0}.")]
    LacksScopes(String),
    #[error("{0} answered with the error `{1}`.")]
    Refused(Origin, String),
    #[error("{0} does not accept cubby. Check `client_id` and `client_secret` in cubby.toml.")]
    UnknownClient(Origin),
    #[error("{0} can't be reached, or gave no usable answer. Try again shortly.")]
    Unreachable(Origin),
    #[error(transparent)]
    Unresolved(#[from] Unresolved),
    #[error("`accounts.key` needs at least {0} random characters, as from: openssl rand -hex 32")]
    ShortKey(usize),
    #[error(
        "Servers that share a database need the same key for accounts. The server's owner can \
         set `accounts.key` in cubby.toml."
    )]
    NoSharedKey,
    #[error("The file accounts.key in cubby's data folder can't be used: {0}.")]
    KeyFile(io::Error),
    #[error("The account is out of reach, as {0}.")]
    Store(cubby_store::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn needs_connecting(&self) -> bool {
        matches!(
            self,
            Self::NotConnected
                | Self::Lapsed
                | Self::Rejected
                | Self::Sealed
                | Self::LacksScopes(_)
        )
    }
}

impl From<cubby_store::Error> for Error {
    fn from(error: cubby_store::Error) -> Self {
        Self::Store(error)
    }
}
