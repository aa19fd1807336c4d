//! MCP over HTTP: Streamable HTTP with and without sessions, and HTTP+SSE.

mod accounts;
mod approvers;
mod auth;
mod body;
mod channel;
pub mod console;
mod drain;
mod endpoint;
mod events;
pub mod mirror;
mod oauth;
pub mod origin;
mod probes;
mod recent;
mod response;
mod sessions;
mod stall;
mod streamable;
mod tls;
pub mod tokens;

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::{Notify, Semaphore};
use tokio::time::sleep;

pub use self::auth::Auth;
use self::drain::{Drain, LAST_WORDS, Signals};
pub use self::oauth::Endpoints;
use self::probes::Readiness;
use self::response::Response;
use self::sessions::Sessions;
use self::stall::Impatient;
pub use self::tls::Tls;
use crate::executor;
use crate::mcp::Server;

pub const PATH: &str = "/mcp";

/// How long a client may take over a request's head or its body, or read nothing of a reply.
const PATIENCE: Duration = Duration::from_secs(60);
/// Further connections wait to be accepted.
const MAX_CONNECTIONS: usize = 16_384;
const MAX_HEAD_BYTES: usize = 32 << 10;

/// What all connections share.
struct App {
    server: Arc<Server>,
    auth: Auth,
    sessions: Sessions,
    bodies: body::Budget,
    readiness: Readiness,
    drain: Drain,
    is_unsettled: AtomicBool,
    unsettled: Notify,
}

/// Serves until SIGINT or SIGTERM, and drains. `ready` is called once those are handled.
pub fn serve(
    listener: std::net::TcpListener,
    tls: Option<Tls>,
    server: Arc<Server>,
    auth: Auth,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let (catalog, threads) = (server.gate().catalog().clone(), AtomicUsize::new(0));
    // Not the executor's runtime, where busy plugins would hold up every connection.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .thread_name("cubby-http")
        .on_thread_start(move || executor::enter_lane(threads.fetch_add(1, Ordering::Relaxed)))
        .on_thread_park(move || catalog.settle())
        .enable_all()
        .build()?;
    let app = Arc::new(App {
        server,
        auth,
        sessions: Sessions::default(),
        bodies: body::Budget::default(),
        readiness: Readiness::default(),
        drain: Drain::default(),
        is_unsettled: AtomicBool::new(false),
        unsettled: Notify::new(),
    });
    listener.set_nonblocking(true)?;
    let served = runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let signals = Signals::handle()?;
        ready();
        let serving = async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                () = accept(listener, tls, &app, App::respond, &connections) => {}
                () = app.keep_settled() => {}
                () = app.server.drained() => {}
            }
            connections.shutdown().await;
            // A request that got in at the last moment may have left work.
            app.server.drained().await;
        };
        app.run_until_signal(serving, signals).await;
        Ok(())
    });
    runtime.shutdown_timeout(LAST_WORDS);
    app.server.gate().settle();
    served
}

async fn accept<A: Send + Sync + 'static, F: Future<Output = Response> + Send + 'static>(
    listener: TcpListener,
    tls: Option<Tls>,
    app: &Arc<A>,
    respond: impl Fn(Arc<A>, http::Request<Incoming>) -> F + Copy + Send + 'static,
    connections: &GracefulShutdown,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_header_size(MAX_HEAD_BYTES);
    let room = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = room.clone().acquire_owned().await {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Most likely for want of descriptors, which others will give back.
                tracing::warn!("can't accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        if stream.set_nodelay(true).is_err() {
            continue;
        }
        let app = app.clone();
        let service = service_fn(move |request| {
            let app = app.clone();
            async move { Ok::<_, Infallible>(respond(app, request).await) }
        });
        let (http, tls, watcher) = (http.clone(), tls.clone(), connections.watcher());
        let stream = Impatient::new(stream, PATIENCE);
        tokio::spawn(async move {
            let served = match tls {
                None => {
                    let connection = http.serve_connection(TokioIo::new(stream), service);
                    watcher.watch(connection).await.map_err(io::Error::other)
                }
                Some(tls) => {
                    // Boxed, so that plain connections don't carry its buffers.
                    Box::pin(async move {
                        let stream = TokioIo::new(tls.accept(stream).await?);
                        let connection = http.serve_connection(stream, service);
                        watcher.watch(connection).await.map_err(io::Error::other)
                    })
                    .await
                }
            };
            if let Err(error) = served {
                tracing::debug!("a connection ended: {error}");
            }
            drop(place);
        });
    }
}

impl App {
    fn settle_soon(&self) {
        if !self.is_unsettled.load(Ordering::Relaxed)
            && !self.is_unsettled.swap(true, Ordering::AcqRel)
        {
            self.unsettled.notify_one();
        }
    }

    /// Does the work that calls defer, for many at once and on no connection's time.
    async fn keep_settled(&self) {
        loop {
            self.unsettled.notified().await;
            sleep(Duration::from_millis(5)).await;
            self.is_unsettled.store(false, Ordering::SeqCst);
            self.server.gate().settle();
        }
    }
}
