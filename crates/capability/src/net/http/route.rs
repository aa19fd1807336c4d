//! Which way a request goes: straight to its origin, or by a proxy that the environment names.

use cubby_config::{InvalidNetRule, Origin, Scheme};
use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};

use crate::net::grants::Reach;

pub enum Route {
    Direct,
    /// The proxy reads the request and makes it anew.
    Forward(Intercept),
    /// The proxy opens a connection and passes its bytes on.
    Tunnel(Intercept),
}

impl Route {
    pub fn choose(proxies: &Matcher, uri: &Uri, origin: &Origin, reach: Reach) -> Self {
        // To a proxy, a loopback address would mean its own machine.
        let Some(proxy) = proxies
            .intercept(uri)
            .filter(|_| !origin.host.is_loopback())
        else {
            return Self::Direct;
        };
        // Many proxies tunnel to port 443 alone. But forwarding has the proxy look the name up,
        // so it is only for a host that may stand for any address.
        if origin.scheme == Scheme::Http && reach == Reach::Anywhere && !is_socks(&proxy) {
            Self::Forward(proxy)
        } else {
            Self::Tunnel(proxy)
        }
    }
}

pub fn is_socks(proxy: &Intercept) -> bool {
    !matches!(proxy.uri().scheme_str(), Some("http" | "https"))
}

pub fn origin_of(uri: &Uri) -> Result<Origin, InvalidNetRule> {
    let scheme = uri.scheme_str().ok_or(InvalidNetRule::Scheme)?;
    let authority = uri.authority().ok_or(InvalidNetRule::Host)?;
    format!("{scheme}://{authority}").parse()
}

/// Spells the origin as it was checked, so that nothing further on can read it another way.
pub fn uri_of(origin: &Origin, path: &str, query: Option<&str>) -> Option<Uri> {
    // Anything else would run on from the authority.
    let path = path.strip_prefix('/')?;
    let (scheme, authority) = (origin.scheme.as_str(), origin.authority());
    let (mark, query) = query.map_or(("", ""), |query| ("?", query));
    let uri = format!("{scheme}://{authority}/{path}{mark}{query}");
    uri.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_host_that_an_entry_names_is_forwarded_by_name() {
        let builder = Matcher::builder().all("http://proxy.test").no("near.test");
        let proxies = builder.build_strict().unwrap();
        for (uri, reach, expected) in [
            ("http://a.test/", Reach::Anywhere, "forward"),
            ("http://a.test/", Reach::Public, "tunnel"),
            ("https://a.test/", Reach::Anywhere, "tunnel"),
            ("https://near.test/", Reach::Anywhere, "direct"),
            ("http://localhost/", Reach::Anywhere, "direct"),
            ("http://[::1]/", Reach::Anywhere, "direct"),
        ] {
            let uri = uri.parse().unwrap();
            let route = match Route::choose(&proxies, &uri, &origin_of(&uri).unwrap(), reach) {
                Route::Direct => "direct",
                Route::Forward(_) => "forward",
                Route::Tunnel(_) => "tunnel",
            };
            assert_eq!(route, expected, "{uri}");
        }
    }

    #[test]
    fn a_path_cannot_change_the_host() {
        let origin = "http://a.test".parse().unwrap();
        for path in ["@b.test/", ".b.test/", ":81/", "*"] {
            assert_eq!(uri_of(&origin, path, None), None);
        }
        let uri = uri_of(&origin, "//b.test/../@", Some("a=@")).unwrap();
        assert_eq!(uri, "http://a.test//b.test/../@?a=@");
    }
}
