//! One place on the network, with a single spelling for each of its parts.

use std::fmt;
use std::net::{IpAddr, SocketAddr};
use std::str::FromStr;

use strum::{EnumString, IntoStaticStr};

use super::is_public;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Origin {
    pub scheme: Scheme,
    pub host: Host,
    pub port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Scheme {
    Https,
    Http,
    Tcp,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    /// Lower-case ASCII, without a final dot.
    Name(String),
    /// Never an IPv4 address in IPv6's mapped form.
    Address(IpAddr),
}

#[derive(Debug, thiserror::Error)]
#[error("not a host name or an IP address")]
pub struct InvalidHost;

impl Origin {
    pub fn tcp(address: SocketAddr) -> Self {
        Self {
            scheme: Scheme::Tcp,
            host: address.ip().into(),
            port: address.port(),
        }
    }

    /// The host, and the port unless it is the scheme's own.
    pub fn authority(&self) -> String {
        if self.scheme.default_port() == Some(self.port) {
            self.host.to_string()
        } else {
            format!("{}:{}", self.host, self.port)
        }
    }
}

/// The shortest `net` entry that names the origin.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scheme {
            Scheme::Https => f.write_str(&self.authority()),
            scheme => write!(f, "{}://{}", scheme.as_str(), self.authority()),
        }
    }
}

impl Scheme {
    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn default_port(self) -> Option<u16> {
        match self {
            Self::Https => Some(443),
            Self::Http => Some(80),
            Self::Tcp => None,
        }
    }
}

impl Host {
    /// Whether the host is this machine, whatever a name server would say.
    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Name(name) => name.rsplit('.').next() == Some("localhost"),
            Self::Address(address) => address.is_loopback(),
        }
    }

    /// False where the host is known not to be public without looking it up.
    pub fn may_be_public(&self) -> bool {
        match self {
            Self::Name(_) => !self.is_loopback(),
            Self::Address(address) => is_public(*address),
        }
    }
}

impl From<IpAddr> for Host {
    fn from(address: IpAddr) -> Self {
        Self::Address(address.to_canonical())
    }
}

/// Reads a host as a browser does, so `0x7f.1` and `2130706433` are addresses and not names.
impl FromStr for Host {
    type Err = InvalidHost;

    fn from_str(text: &str) -> Result<Self, InvalidHost> {
        match url::Host::parse(text.strip_suffix('.').unwrap_or(text)) {
            Ok(url::Host::Domain(name)) if is_dns_name(&name) => Ok(Self::Name(name)),
            Ok(url::Host::Ipv4(address)) => Ok(IpAddr::from(address).into()),
            Ok(url::Host::Ipv6(address)) => Ok(IpAddr::from(address).into()),
            _ => Err(InvalidHost),
        }
    }
}

fn is_dns_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    let is_label = |label: &str| (1..=63).contains(&label.len()) && label.bytes().all(is_allowed);
    name.len() <= 253 && name.split('.').all(is_label)
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}
