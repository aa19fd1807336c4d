//! Who asks.

use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The person who started this process: on stdio, or at the command line.
    Local,
    /// Whoever reaches an HTTP server that was started without authentication.
    Anonymous,
    /// The holder of a token with this name.
    Token(SmolStr),
    /// Someone who signed in at the OpenID provider.
    User(Arc<User>),
}

impl Caller {
    /// The authenticated name, if there is one. A user's has a colon, and a token's never has.
    pub fn subject(&self) -> Option<&str> {
        match self {
            Self::Token(name) => Some(name),
            Self::User(user) => Some(&user.key),
            Self::Local | Self::Anonymous => None,
        }
    }
}

/// Stored data is keyed by this text: it must not change, and no two callers may share it.
impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("local"),
            Self::Anonymous => f.write_str("anonymous"),
            Self::Token(name) => write!(f, "token:{name}"),
            Self::User(user) => f.write_str(&user.key),
        }
    }
}

/// What one access token says of its holder. Two are equal if they are of the same person, as
/// the next token may bring other groups and scopes.
#[derive(Clone, Debug)]
pub struct User {
    key: Box<str>,
    pub groups: BTreeSet<String>,
    pub scopes: BTreeSet<String>,
}

impl User {
    const PREFIX: &str = "user:";

    pub fn new(subject: &str, groups: BTreeSet<String>, scopes: BTreeSet<String>) -> Self {
        Self {
            key: [Self::PREFIX, subject].concat().into(),
            groups,
            scopes,
        }
    }

    /// The provider's `sub`.
    pub fn subject(&self) -> &str {
        &self.key[Self::PREFIX.len()..]
    }
}

impl PartialEq for User {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for User {}

impl Hash for User {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}
