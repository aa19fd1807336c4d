//! An entry of a plugin's `net` list.

use std::fmt;
use std::net::Ipv6Addr;
use std::str::FromStr;

use itertools::Itertools;
use serde::Deserialize;

use super::net_scope::Scope;
use super::{Host, Origin, RequestLine, Scheme, is_safe_method};

/// A set of origins, or of requests to them. Which addresses their names may stand for is decided on connecting.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct NetRule {
    /// `None` is both HTTP and HTTPS.
    scheme: Option<Scheme>,
    hosts: Hosts,
    /// `None` is any port.
    port: Option<u16>,
    scope: Scope,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Hosts {
    One(Host),
    /// Names that end in this, which starts with a dot.
    Under(String),
    Any,
}

/// Leaves out the entry itself, which may be a URL with a password in it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidNetRule {
    #[error("a `net` entry starts with https://, http://, tcp:// or the host")]
    Scheme,
    #[error("a `net` entry has no user name or password: put those under `credentials`")]
    UserInfo,
    #[error("the path of a `net` entry stands for all below it, so it has no *, query or `..`")]
    Path,
    #[error("only methods come before the host of a `net` entry, as in `GET,POST api.example.com`")]
    Method,
    #[error("a `net` entry names one address, and no range of them")]
    Range,
    #[error("a tcp:// entry has no method and no path")]
    NotHttp,
    #[error(
        "a `net` entry needs a host such as api.example.com, *.example.com, 127.0.0.1, [::1] or *"
    )]
    Host,
    #[error("the port of a `net` entry is a number from 1 to 65535, or *")]
    Port,
    #[error("a tcp:// entry needs a port, as in tcp://db.example.com:5432")]
    MissingPort,
    #[error("this needs one host and one port, without *, a method or a path")]
    NotOneOrigin,
}

impl NetRule {
    /// Whether the entry stands for many hosts, and so for public addresses only.
    pub fn is_wildcard(&self) -> bool {
        !matches!(self.hosts, Hosts::One(_))
    }

    pub fn is_tcp(&self) -> bool {
        self.scheme == Some(Scheme::Tcp)
    }

    /// The one host that the entry names, unless it is a wildcard.
    pub fn host(&self) -> Option<&Host> {
        match &self.hosts {
            Hosts::One(host) => Some(host),
            _ => None,
        }
    }

    /// The one origin that the entry names, whichever requests it allows there.
    pub fn origin(&self) -> Option<Origin> {
        Some(Origin {
            scheme: self.scheme?,
            host: self.host()?.clone(),
            port: self.port?,
        })
    }

    pub fn matches(&self, origin: &Origin) -> bool {
        self.matches_host(origin.scheme, &origin.host) && self.has_port(Some(origin.port))
    }

    /// Whether the entry allows this request to an origin that it matches.
    pub fn admits(&self, request: RequestLine<'_>, only_reads: bool) -> bool {
        self.scope.admits(request, only_reads)
    }

    /// Whether it lets a tool that only reads send a request that may change something.
    pub fn names_unsafe_method(&self) -> bool {
        self.scope.methods.iter().any(|it| !is_safe_method(it))
    }

    /// Whether the entry matches the host on some port.
    pub fn matches_host(&self, scheme: Scheme, host: &Host) -> bool {
        self.has_scheme(scheme) && self.hosts.contains(host)
    }

    /// Whether this entry allows all that `other` allows.
    pub fn covers(&self, other: &Self) -> bool {
        let schemes = other
            .scheme
            .map_or(self.scheme.is_none(), |scheme| self.has_scheme(scheme));
        let hosts = match (&self.hosts, &other.hosts) {
            (Hosts::One(_), _) => self.hosts == other.hosts,
            (hosts, Hosts::One(host)) => hosts.contains(host) && host.may_be_public(),
            (Hosts::Any, _) => true,
            (Hosts::Under(outer), Hosts::Under(inner)) => inner.ends_with(outer),
            (Hosts::Under(_), Hosts::Any) => false,
        };
        schemes && hosts && self.has_port(other.port) && self.scope.covers(&other.scope)
    }

    fn has_scheme(&self, scheme: Scheme) -> bool {
        self.scheme
            .map_or(scheme != Scheme::Tcp, |own| own == scheme)
    }

    fn has_port(&self, port: Option<u16>) -> bool {
        self.port.is_none() || self.port == port
    }
}

impl Hosts {
    fn contains(&self, host: &Host) -> bool {
        match self {
            Self::One(own) => own == host,
            Self::Under(suffix) => matches!(host, Host::Name(name) if name.ends_with(suffix)),
            Self::Any => true,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("*.") {
            None if text == "*" => Some(Self::Any),
            None => text.parse().ok().map(Self::One),
            Some(parent) => match parent.parse().ok()? {
                Host::Name(name) => Some(Self::Under(format!(".{name}"))),
                Host::Address(_) => None,
            },
        }
    }
}

impl FromStr for NetRule {
    type Err = InvalidNetRule;

    fn from_str(text: &str) -> Result<Self, InvalidNetRule> {
        let (methods, text) = text.trim().rsplit_once(' ').unwrap_or(("", text.trim()));
        if text == "*" {
            return Ok(Self {
                scheme: None,
                hosts: Hosts::Any,
                port: None,
                scope: Scope::parse(methods, "")?,
            });
        }
        let (scheme, rest) = text.split_once("://").unwrap_or(("https", text));
        let scheme = Scheme::try_from(scheme).map_err(|_| InvalidNetRule::Scheme)?;
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if authority.contains('@') {
            return Err(InvalidNetRule::UserInfo);
        }
        let scope = Scope::parse(methods, path)?;
        if scheme == Scheme::Tcp && scope != Scope::default() {
            return Err(InvalidNetRule::NotHttp);
        }
        if authority.parse::<Ipv6Addr>().is_ok() {
            return Err(InvalidNetRule::Host);
        }
        let (host, port) = match authority.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, parse_port(port)?),
            _ => {
                let port = scheme.default_port().ok_or(InvalidNetRule::MissingPort)?;
                (authority, Some(port))
            }
        };
        let hosts = Hosts::parse(host).ok_or(InvalidNetRule::Host)?;
        let is_length = path
            .strip_prefix('/')
            .is_some_and(|it| it.parse::<u8>().is_ok());
        if is_length && host == authority && matches!(hosts, Hosts::One(Host::Address(_))) {
            return Err(InvalidNetRule::Range);
        }
        Ok(Self {
            scheme: Some(scheme),
            hosts,
            port,
            scope,
        })
    }
}

fn parse_port(text: &str) -> Result<Option<u16>, InvalidNetRule> {
    match text.parse() {
        Ok(port @ 1..) => Ok(Some(port)),
        _ if text == "*" => Ok(None),
        _ => Err(InvalidNetRule::Port),
    }
}

cubby_model::try_from_string!(NetRule);

/// The shortest spelling, which reads back as the same entry.
impl fmt::Display for NetRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scope { methods, path } = &self.scope;
        if !methods.is_empty() {
            write!(f, "{} ", methods.iter().format(","))?;
        }
        let Some(scheme) = self.scheme else {
            return f.write_str("*");
        };
        if scheme != Scheme::Https || self.hosts == Hosts::Any {
            write!(f, "{}://", scheme.as_str())?;
        }
        match &self.hosts {
            Hosts::One(host) => write!(f, "{host}")?,
            Hosts::Under(suffix) => write!(f, "*{suffix}")?,
            Hosts::Any => f.write_str("*")?,
        }
        match self.port {
            None => f.write_str(":*")?,
            port if port == scheme.default_port() => {}
            Some(port) => write!(f, ":{port}")?,
        }
        f.write_str(path)
    }
}

impl From<Origin> for NetRule {
    fn from(origin: Origin) -> Self {
        Self {
            scheme: Some(origin.scheme),
            hosts: Hosts::One(origin.host),
            port: Some(origin.port),
            scope: Scope::default(),
        }
    }
}

/// An origin is written as the entry that matches it alone.
impl FromStr for Origin {
    type Err = InvalidNetRule;

    fn from_str(text: &str) -> Result<Self, InvalidNetRule> {
        let rule: NetRule = text.parse()?;
        let origin = rule.origin().filter(|_| rule.scope == Scope::default());
        origin.ok_or(InvalidNetRule::NotOneOrigin)
    }
}

#[cfg(test)]
mod tests;
