//! The address of a remote MCP server.

use std::fmt;
use std::str::FromStr;

use url::Url;

use super::{Origin, is_confidential};

/// In `source` it starts with `mcp+`, so that it is never taken for the URL of a component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteUrl {
    pub url: Url,
    pub origin: Origin,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "a remote server's URL is https://, or http:// on this machine, and has no user name or password"
)]
pub struct InvalidRemoteUrl;

impl RemoteUrl {
    pub const PREFIX: &str = "mcp+";
}

impl TryFrom<Url> for RemoteUrl {
    type Error = InvalidRemoteUrl;

    fn try_from(mut url: Url) -> Result<Self, InvalidRemoteUrl> {
        url.set_fragment(None);
        match url[..url::Position::BeforePath].parse() {
            Ok(origin) if is_confidential(&url) => Ok(Self { url, origin }),
            _ => Err(InvalidRemoteUrl),
        }
    }
}

impl FromStr for RemoteUrl {
    type Err = InvalidRemoteUrl;

    fn from_str(text: &str) -> Result<Self, InvalidRemoteUrl> {
        let url = Url::parse(text.strip_prefix(Self::PREFIX).unwrap_or(text));
        url.or(Err(InvalidRemoteUrl))?.try_into()
    }
}

impl fmt::Display for RemoteUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", Self::PREFIX, self.url)
    }
}
