//! Keeps web pages out, unless the configuration names them.

use std::net::IpAddr;
use std::time::Duration;

use cubby_config::HttpConfig;
use http::header::{self, HeaderMap};
use http::{Method, StatusCode, Uri, uri::Authority};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::response::{Rejection, Result};
use super::streamable::SESSION;

/// Whether the request is from another origin, which the configuration allows.
pub fn check(headers: &HeaderMap, config: &HttpConfig) -> Result<bool> {
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    if !is_own(host, config) {
        let why = "The server does not answer to this Host. To allow it, add it to http.hosts in cubby.toml.";
        return Err(Rejection::new(StatusCode::FORBIDDEN, why));
    }
    let Some(origin) = headers.get(header::ORIGIN) else {
        return Ok(false);
    };
    let text = origin.to_str().unwrap_or_default();
    if config
        .origins
        .iter()
        .any(|allowed| allowed.eq_ignore_ascii_case(text))
    {
        return Ok(true);
    }
    if config.url.as_deref() == Some(text)
        || text
            .split_once("://")
            .is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
    {
        return Ok(false);
    }
    let why =
        "This Origin may not call the server. To allow it, add it to http.origins in cubby.toml.";
    Err(Rejection::new(StatusCode::FORBIDDEN, why))
}

/// A page can rebind only a name of its own to this server, so any bare address is safe.
fn is_own(host: &str, config: &HttpConfig) -> bool {
    let Ok(authority) = host.parse::<Authority>() else {
        return false;
    };
    let name = authority.host();
    let is_configured =
        |allowed: &String| allowed.eq_ignore_ascii_case(name) || allowed.eq_ignore_ascii_case(host);
    let is_public = |url: &str| {
        url.parse::<Uri>()
            .is_ok_and(|url| url.host().is_some_and(|own| own.eq_ignore_ascii_case(name)))
    };
    !host.contains('@')
        && (name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
            || name.eq_ignore_ascii_case("localhost")
            || config.hosts.iter().any(is_configured)
            || config.url.as_deref().is_some_and(is_public))
}

/// Only for a request whose origin [`check`] has allowed.
pub(super) fn cors() -> CorsLayer {
    CorsLayer::new()
        .allow_origin(AllowOrigin::mirror_request())
        .allow_methods([Method::GET, Method::POST, Method::DELETE])
        // Tools name headers of their own, so no fixed list would do.
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers([SESSION, header::WWW_AUTHENTICATE])
        .max_age(Duration::from_mins(10))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_answers_to_addresses_and_to_the_names_that_it_was_given() {
        let config = HttpConfig {
            hosts: vec!["mcp.example.com".into(), "other.example.com:8443".into()],
            url: Some("https://public.example.com".into()),
            ..HttpConfig::default()
        };
        for host in [
            "127.0.0.1:80",
            "[::1]:80",
            "LOCALHOST",
            "Public.example.com:443",
            "MCP.example.com:443",
            "other.example.com:8443",
        ] {
            assert!(is_own(host, &config), "{host}");
        }
        for host in [
            "",
            "evil.test",
            "localhost.evil.test",
            "127.0.0.1.evil.test",
            "evil.test@localhost",
            "other.example.com",
        ] {
            assert!(!is_own(host, &config), "{host}");
        }
    }
}
