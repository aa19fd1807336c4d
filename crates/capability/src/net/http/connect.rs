//! Opening a connection to the very addresses that were checked.

use std::convert::Infallible;
use std::future::ready;
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use cubby_config::{Host, Origin, Scheme};
use futures::FutureExt;
use http::Uri;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use tower::{BoxError, ServiceExt, service_fn};

use super::HttpError;
use super::route::{Route, is_socks, origin_of};
use super::stream::{PooledStream, secure};
use crate::net::grants::{NetGrants, Reach};
use crate::net::resolver::{ResolveError, Resolver};
use crate::net::tls::Stream;

/// The pool may go on connecting after the request that wanted the connection has gone.
const CONNECT_TIME: Duration = Duration::from_secs(30);

pub struct Connector {
    grants: NetGrants,
    /// The most that any of its connections has.
    reach: Reach,
    resolver: Resolver,
    proxies: Matcher,
    counter: Arc<()>,
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("no entry grants the origin")]
    NotGranted,
    #[error("looking up the host")]
    Resolve(#[from] ResolveError),
    #[error("connecting")]
    Tcp(#[source] BoxError),
    #[error("starting TLS")]
    Tls(#[source] io::Error),
    #[error("going through the proxy")]
    Proxy(#[source] BoxError),
    #[error("no connection in {CONNECT_TIME:?}")]
    Timeout,
}

impl Connector {
    pub fn new(grants: NetGrants, reach: Reach, resolver: Resolver, proxies: Matcher) -> Self {
        Self {
            grants,
            reach,
            resolver,
            proxies,
            counter: Arc::default(),
        }
    }

    pub fn open_connections(&self) -> usize {
        Arc::strong_count(&self.counter) - 1
    }

    pub fn route(&self, uri: &Uri, origin: &Origin, reach: Reach) -> Route {
        Route::choose(&self.proxies, uri, origin, reach)
    }

    pub async fn connect(&self, uri: Uri) -> Result<PooledStream, ConnectError> {
        let connecting = tokio::time::timeout(CONNECT_TIME, self.open(uri));
        connecting.await.unwrap_or(Err(ConnectError::Timeout))
    }

    async fn open(&self, uri: Uri) -> Result<PooledStream, ConnectError> {
        let origin = origin_of(&uri).or(Err(ConnectError::NotGranted))?;
        let granted = (self.grants.check(&origin)).or(Err(ConnectError::NotGranted))?;
        let reach = granted.min(self.reach);
        let route = self.route(&uri, &origin, reach);
        let mut stream = match &route {
            Route::Direct => self.dial(&origin, reach).await?,
            Route::Forward(proxy) => self.dial_proxy(proxy).await.map_err(ConnectError::Proxy)?,
            Route::Tunnel(proxy) => self.tunnel(proxy, &origin, reach).await?,
        };
        let mut is_http2 = false;
        if origin.scheme == Scheme::Https {
            let protocols = vec![b"h2".into(), b"http/1.1".into()];
            let tls = secure(stream, &origin.host, protocols).await;
            let tls = tls.map_err(ConnectError::Tls)?;
            is_http2 = tls.get_ref().1.alpn_protocol() == Some(b"h2");
            stream = Box::new(tls);
        }
        Ok(PooledStream {
            stream: TokioIo::new(stream),
            is_http2,
            is_forwarded: matches!(route, Route::Forward(_)),
            _counter: Arc::clone(&self.counter),
        })
    }

    async fn dial(&self, origin: &Origin, reach: Reach) -> Result<Stream, ConnectError> {
        let checked = self.resolver.resolve(&origin.host, reach).await?;
        let port = origin.port;
        // hyper's connector races IPv6 against IPv4. Its only name server is the list above.
        let mut connector = HttpConnector::new_with_resolver(service_fn(move |_| {
            let addresses = checked.clone().into_iter();
            ready(Ok::<_, Infallible>(
                addresses.map(move |ip| SocketAddr::new(ip, port)),
            ))
        }));
        connector.set_nodelay(true);
        let target = target(&origin.host, port).map_err(ConnectError::Tcp)?;
        match connector.oneshot(target).boxed().await {
            Ok(stream) => Ok(Box::new(stream.into_inner())),
            Err(error) => Err(ConnectError::Tcp(error.into())),
        }
    }

    async fn dial_proxy(&self, proxy: &Intercept) -> Result<Stream, BoxError> {
        let origin = match proxy.uri().scheme_str() {
            Some("socks5" | "socks5h") => Origin {
                scheme: Scheme::Tcp,
                host: proxy.uri().host().unwrap_or_default().parse()?,
                port: proxy.uri().port_u16().unwrap_or(1080),
            },
            Some("http" | "https") => origin_of(proxy.uri())?,
            _ => return Err("a proxy's address starts with http://, https:// or socks5://".into()),
        };
        let stream = self.dial(&origin, Reach::Anywhere).await?;
        Ok(match origin.scheme {
            Scheme::Https => Box::new(secure(stream, &origin.host, Vec::new()).await?),
            _ => stream,
        })
    }

    async fn tunnel(
        &self,
        proxy: &Intercept,
        origin: &Origin,
        reach: Reach,
    ) -> Result<Stream, ConnectError> {
        let mut failure = ConnectError::NotGranted;
        for host in self.tunnel_ends(&origin.host, reach).await? {
            match self.tunnel_to(proxy, &host, origin.port).await {
                Ok(stream) => return Ok(stream),
                Err(error) => failure = ConnectError::Proxy(error),
            }
        }
        Err(failure)
    }

    /// A proxy that was given a name under a wildcard might find a private address for it.
    async fn tunnel_ends(&self, host: &Host, reach: Reach) -> Result<Vec<Host>, ResolveError> {
        if reach == Reach::Anywhere {
            return Ok(vec![host.clone()]);
        }
        let checked = self.resolver.resolve(host, reach).await?;
        Ok(checked.into_iter().map(Host::from).collect())
    }

    async fn tunnel_to(
        &self,
        proxy: &Intercept,
        host: &Host,
        port: u16,
    ) -> Result<Stream, BoxError> {
        let target = target(host, port)?;
        let mut stream = Some(TokioIo::new(self.dial_proxy(proxy).await?));
        let opened = service_fn(move |_| {
            ready(
                stream
                    .take()
                    .ok_or(io::Error::from(ErrorKind::NotConnected)),
            )
        });
        let tunnel = if is_socks(proxy) {
            let mut socks = SocksV5::new(proxy.uri().clone(), opened);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            socks.oneshot(target).boxed().await?
        } else {
            let mut tunnel = Tunnel::new(proxy.uri().clone(), opened);
            if let Some(login) = proxy.basic_auth() {
                tunnel = tunnel.with_auth(login.clone());
            }
            tunnel.oneshot(target).boxed().await?
        };
        Ok(tunnel.into_inner())
    }
}

/// A host and port in the form that hyper's connectors take.
fn target(host: &Host, port: u16) -> Result<Uri, BoxError> {
    Ok(format!("http://{host}:{port}").try_into()?)
}

impl ConnectError {
    /// What the plugin is told.
    pub fn code(&self) -> HttpError {
        match self {
            Self::NotGranted => HttpError::Denied,
            Self::Resolve(ResolveError::NotPublic) => HttpError::NotPublic,
            Self::Resolve(ResolveError::Failed(_)) => HttpError::Dns,
            Self::Tcp(_) => HttpError::Refused,
            Self::Tls(error) => match error.get_ref().and_then(|cause| cause.downcast_ref()) {
                Some(rustls::Error::InvalidCertificate(_)) => HttpError::Certificate,
                _ => HttpError::Tls,
            },
            Self::Proxy(_) => HttpError::Proxy,
            Self::Timeout => HttpError::ConnectTimeout,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::grants::tests::grants;
    use crate::net::resolver::tests::fake;

    fn connector(entries: &[&str]) -> Connector {
        let no_proxies = Matcher::builder().build_strict().unwrap();
        Connector::new(grants(entries), Reach::Anywhere, fake(), no_proxies)
    }

    #[tokio::test]
    async fn the_address_connected_to_is_the_one_that_was_checked() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let origin = format!("http://here.test:{}", listener.local_addr().unwrap().port());
        let connect = async |entry| connector(&[entry]).connect(origin.parse().unwrap()).await;
        let refused = connect("*").await;
        assert!(matches!(
            refused,
            Err(ConnectError::Resolve(ResolveError::NotPublic))
        ));
        connect(&origin).await.unwrap();
    }

    #[tokio::test]
    async fn a_proxy_is_given_the_checked_address_of_a_name_under_a_wildcard() {
        let connector = connector(&[]);
        let ends = async |name: &str, reach| {
            let host = name.parse().unwrap();
            format!("{:?}", connector.tunnel_ends(&host, reach).await)
        };
        assert_eq!(
            ends("mixed.test", Reach::Public).await,
            "Ok([Address(1.2.3.5)])"
        );
        assert_eq!(ends("private.test", Reach::Public).await, "Err(NotPublic)");
        assert_eq!(
            ends("far.test", Reach::Anywhere).await,
            r#"Ok([Name("far.test")])"#
        );
    }
}
