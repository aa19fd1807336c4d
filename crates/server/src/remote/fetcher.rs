//! Requests to addresses that a remote server has named. None may lead closer to this machine than
//! the server itself is.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use bytes::Bytes;
use cubby_capability::net::http::{Exchange, Timeouts};
use cubby_capability::net::{Net, NetRules};
use cubby_config::{Endpoint, Home, Host, PluginConfig, Scheme, is_public};
use cubby_model::CallLog;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use serde::de::DeserializeOwned;

use super::client;

const MAX_DOCUMENT_BYTES: usize = 256 << 10;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);

/// From the nearest to the farthest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Distance {
    Loopback,
    Private,
    Public,
}

impl Distance {
    async fn of(host: &Host) -> Self {
        let addresses = match host {
            Host::Name(name) if host.may_be_public() => {
                let found = tokio::net::lookup_host((name.as_str(), 0)).await;
                found.into_iter().flatten().map(|at| at.ip()).collect()
            }
            _ => Vec::new(),
        };
        Self::with_addresses(host, &addresses)
    }

    /// A name with no address is one that only a proxy can reach.
    fn with_addresses(host: &Host, addresses: &[IpAddr]) -> Self {
        let has_public = addresses.is_empty() || addresses.iter().copied().any(is_public);
        match host.may_be_public() && has_public {
            true => Self::Public,
            false if host.is_loopback() => Self::Loopback,
            false => Self::Private,
        }
    }

    /// Whether a server at this distance may send cubby to an address at the distance `other`.
    fn admits(self, scheme: Scheme, other: Self) -> bool {
        other >= self && (scheme == Scheme::Https || self == Self::Loopback)
    }
}

pub(super) struct Fetcher {
    /// That of the server.
    nearest: Distance,
    home: Home,
}

impl Fetcher {
    pub async fn new(server: &Host, home: &Home) -> Self {
        Self {
            nearest: Distance::of(server).await,
            home: home.clone(),
        }
    }

    pub async fn checked(&self, url: &str) -> anyhow::Result<Endpoint> {
        let endpoint: Endpoint = url
            .parse()
            .with_context(|| format!("it points to {url:.200}"))?;
        let origin = &endpoint.origin;
        if !self
            .nearest
            .admits(origin.scheme, Distance::of(&origin.host).await)
        {
            bail!("it points to {origin}, which is not a public HTTPS address");
        }
        Ok(endpoint)
    }

    pub async fn first_of<T: DeserializeOwned>(
        &self,
        mut urls: Vec<String>,
    ) -> anyhow::Result<Option<T>> {
        urls.dedup();
        for url in urls {
            let (status, body) = self.send(&self.checked(&url).await?, None).await?;
            if status == StatusCode::OK
                && let Ok(document) = serde_json::from_slice(&body)
            {
                return Ok(Some(document));
            }
        }
        Ok(None)
    }

    /// Gets a document, or posts `json`. No redirect is followed.
    pub async fn send(
        &self,
        to: &Endpoint,
        json: Option<String>,
    ) -> anyhow::Result<(StatusCode, Bytes)> {
        // A wildcard connects to public addresses only, whatever the name stands for by now.
        let entry = match self.nearest {
            Distance::Public => "https://*:*".parse()?,
            _ => to.origin.clone().into(),
        };
        let table = PluginConfig {
            net: vec![entry],
            ..PluginConfig::default()
        };
        let net = Net::new(
            Arc::new(NetRules::new(&table, &self.home)),
            u64::MAX,
            false,
            CallLog::default(),
        );
        let media_type = HeaderValue::from_static("application/json");
        let mut headers = HeaderMap::from_iter([(ACCEPT, media_type.clone())]);
        headers.extend(json.as_ref().map(|_| (CONTENT_TYPE, media_type)));
        let method = json.as_ref().map_or(Method::GET, |_| Method::POST);
        let request = client::request(method, &to.url, headers, json.unwrap_or_default().into());
        let exchange = async {
            let response = Exchange::admit(&net, request)?
                .run(Timeouts::default())
                .await?;
            anyhow::Ok((
                response.status(),
                client::whole(response, MAX_DOCUMENT_BYTES)
                    .await
                    .unwrap_or_default(),
            ))
        };
        let answer = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await;
        answer
            .map_err(Into::into)
            .flatten()
            .with_context(|| format!("can't reach {}", to.origin))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `place` is an origin, and then the addresses that its name stands for.
    fn locate(place: &str) -> (Scheme, Distance) {
        let mut words = place.split(' ');
        let origin: cubby_config::Origin = words.next().unwrap().parse().unwrap();
        let addresses = Vec::from_iter(words.map(|word| word.parse().unwrap()));
        (
            origin.scheme,
            Distance::with_addresses(&origin.host, &addresses),
        )
    }

    #[test]
    fn a_server_leads_to_no_address_that_is_nearer_than_itself() {
        let (public, private, local) = ("a.test 1.2.3.4", "b.test 10.0.0.1", "http://localhost");
        for (server, target, is_admitted) in [
            (public, "c.test 1.2.3.5", true),
            (public, "http://c.test 1.2.3.5", false),
            (public, private, false),
            (public, "c.test 127.0.0.1", false),
            (public, "https://192.168.0.1", false),
            (public, "https://localhost", false),
            (public, local, false),
            ("a.test 10.0.0.1 1.2.3.4", private, false),
            ("proxied.test", private, false),
            (private, "c.test 10.0.0.2", true),
            (private, public, true),
            (private, local, false),
            (local, "http://127.0.0.1:8080", true),
            (local, public, true),
        ] {
            let ((_, server_distance), (scheme, distance)) = (locate(server), locate(target));
            assert_eq!(
                server_distance.admits(scheme, distance),
                is_admitted,
                "{server} to {target}"
            );
        }
    }
}
