//! The connections that one plugin's calls share.

use std::sync::Arc;
use std::time::Duration;

use cubby_config::Origin;
use http::header::PROXY_AUTHORIZATION;
use http::{Request, Uri};
use hyper_util::client::legacy::{Client, ResponseFuture};
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use tower::service_fn;
use tower::util::BoxCloneSyncService;

use super::HttpBody;
use super::connect::{ConnectError, Connector};
use super::route::Route;
use super::stream::PooledStream;
use crate::net::grants::{NetGrants, Reach};
use crate::net::resolver::Resolver;

/// The pool's timer runs only while it holds an idle connection.
const IDLE_TIME: Duration = Duration::from_secs(30);

pub struct Pool {
    client: Client<BoxCloneSyncService<Uri, PooledStream, ConnectError>, HttpBody>,
    connector: Arc<Connector>,
}

impl Pool {
    pub fn new(grants: NetGrants, reach: Reach, resolver: Resolver) -> Self {
        let connector = Arc::new(Connector::new(grants, reach, resolver, Matcher::from_env()));
        let shared = Arc::clone(&connector);
        let connect = service_fn(move |uri| {
            let connector = Arc::clone(&shared);
            async move { connector.connect(uri).await }
        });
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIME)
            .build(BoxCloneSyncService::new(connect));
        Self { client, connector }
    }

    pub fn open_connections(&self) -> usize {
        self.connector.open_connections()
    }

    pub fn send(
        &self,
        origin: &Origin,
        reach: Reach,
        mut request: Request<HttpBody>,
    ) -> ResponseFuture {
        if let Route::Forward(proxy) = self.connector.route(request.uri(), origin, reach)
            && let Some(login) = proxy.basic_auth()
        {
            let headers = request.headers_mut();
            headers.insert(PROXY_AUTHORIZATION, login.clone());
        }
        self.client.request(request)
    }
}
