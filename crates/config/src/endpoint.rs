//! Addresses to which a secret may be sent.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;
use url::{Host, Url};

use super::Origin;

const RESERVED: [&str; 10] = [
    "client_id",
    "code_challenge",
    "code_challenge_method",
    "redirect_uri",
    "request",
    "request_uri",
    "resource",
    "response_type",
    "scope",
    "state",
];

/// Whether no one on the way can read or alter what goes to `url`.
pub fn is_confidential(url: &Url) -> bool {
    match (url.scheme(), url.host()) {
        ("https", Some(_)) | ("http", Some(Host::Domain("localhost"))) => true,
        ("http", Some(Host::Ipv4(address))) => address.is_loopback(),
        ("http", Some(Host::Ipv6(address))) => address.is_loopback(),
        _ => false,
    }
}

/// A URL to which tokens can safely travel.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Endpoint {
    pub url: Url,
    pub origin: Origin,
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidEndpoint {
    #[error("this must be an https:// URL, or http:// on loopback, with no user name or #")]
    Url,
    #[error("cubby sets OAuth's own parameters, such as `scope`: leave them out of the URL")]
    Reserved,
}

impl Origin {
    /// Whether what is sent there can't be read on the way.
    pub fn is_confidential(&self) -> bool {
        let url = Url::parse(&format!("{}://{}", self.scheme.as_str(), self.host));
        url.is_ok_and(|url| is_confidential(&url))
    }
}

impl FromStr for Endpoint {
    type Err = InvalidEndpoint;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let url = Url::parse(text).ok()?;
            let origin: Origin = url[..url::Position::BeforePath].parse().ok()?;
            (is_confidential(&url) && url.fragment().is_none()).then_some(Self { url, origin })
        };
        let endpoint = parse().ok_or(InvalidEndpoint::Url)?;
        // With one of these, it could ask for other things than a person was shown.
        let is_reserved = |name: &str| RESERVED.iter().any(|it| it.eq_ignore_ascii_case(name));
        let mut parameters = endpoint.url.query_pairs();
        if parameters.any(|(name, _)| is_reserved(&name)) {
            return Err(InvalidEndpoint::Reserved);
        }
        Ok(endpoint)
    }
}

cubby_model::try_from_string!(Endpoint);

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_confidential_and_sets_nothing_of_the_flow() {
        for (text, is_endpoint) in [
            ("https://a.test/auth?prompt=consent", true),
            ("http://127.0.0.1:8080/token", true),
            ("http://a.test/token", false),
            ("http://localhost@a.test/token", false),
            ("https://a.test@b.test/token", false),
            ("https://a.test/#x", false),
            ("https://a.test/auth?a=b&%73cope=all", false),
            ("javascript:alert(1)", false),
            ("a.test/token", false),
        ] {
            assert_eq!(text.parse::<Endpoint>().is_ok(), is_endpoint, "{text}");
        }
    }
}
