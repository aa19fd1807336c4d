//! Keeps web pages out, unless the configuration names them.

use std::net::IpAddr;

use cubby_config::HttpConfig;
use http::header::{self, HeaderMap, HeaderValue};
use http::{StatusCode, Uri, uri::Authority};

use super::response::{self, Refusal, Response, Result};

/// Gives the request's origin if it is another one, which the configuration allows.
pub fn check(headers: &HeaderMap, config: &HttpConfig) -> Result<Option<HeaderValue>> {
    let host = headers
        .get(header::HOST)
        .and_then(|host| host.to_str().ok())
        .unwrap_or_default();
    if !is_own(host, config) {
        let why = "The server does not answer to this Host. To allow it, add it to http.hosts in cubby.toml.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, why));
    }
    let Some(origin) = headers.get(header::ORIGIN) else {
        return Ok(None);
    };
    let text = origin.to_str().unwrap_or_default();
    if config
        .origins
        .iter()
        .any(|allowed| allowed.eq_ignore_ascii_case(text))
    {
        return Ok(Some(origin.clone()));
    }
    if config.url.as_deref() == Some(text)
        || text
            .split_once("://")
            .is_some_and(|(_, authority)| authority.eq_ignore_ascii_case(host))
    {
        return Ok(None);
    }
    let why =
        "This Origin may not call the server. To allow it, add it to http.origins in cubby.toml.";
    Err(Refusal::new(StatusCode::FORBIDDEN, why))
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

/// A browser asks this without credentials, before it sends the request itself.
pub fn preflight(request: &HeaderMap) -> Response {
    let mut response = response::empty(StatusCode::NO_CONTENT);
    let headers = response.headers_mut();
    headers.insert(
        header::ACCESS_CONTROL_ALLOW_METHODS,
        HeaderValue::from_static("GET, POST, DELETE"),
    );
    headers.insert(
        header::ACCESS_CONTROL_MAX_AGE,
        HeaderValue::from_static("600"),
    );
    // Tools name headers of their own, so no fixed list would do.
    if let Some(wanted) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        headers.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, wanted.clone());
    }
    response
}

pub fn share_with(origin: HeaderValue, response: &mut HeaderMap) {
    response.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    let exposed = HeaderValue::from_static("Mcp-Session-Id, WWW-Authenticate");
    response.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    response.insert(header::VARY, HeaderValue::from_static("Origin"));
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
