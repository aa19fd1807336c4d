//! MCP over HTTP: Streamable HTTP with and without sessions, and HTTP+SSE.

mod accounts;
mod approvers;
mod auth;
mod body;
mod capacity;
mod channel;
mod connections;
pub mod console;
mod drain;
mod endpoint;
mod events;
pub mod mirror;
mod oauth;
pub mod origin;
mod probes;
mod response;
mod router;
mod sessions;
mod streamable;
mod threads;
mod tls;
mod token_cache;
mod write_timeout;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cubby_protocol::Server;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::time::sleep;

pub use self::auth::Auth;
use self::connections::accept;
pub use self::connections::serve_until;
pub use self::drain::Signals;
use self::drain::{Drain, SHUTDOWN_TIMEOUT};
pub use self::oauth::Endpoints;
use self::probes::Readiness;
use self::sessions::Sessions;
use self::threads::Threads;
pub use self::tls::Tls;

pub const PATH: &str = "/mcp";

/// How long a client may take over a request's head or its body, or read nothing of a reply.
const CLIENT_TIMEOUT: Duration = Duration::from_secs(60);

/// What all connections share.
pub(crate) struct App {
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
    let catalog = server.gate().catalog().clone();
    let threads = Threads::start(move || catalog.settle())?;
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
    // The standard library's backlog of 128 drops a burst. The system lowers this to its own most.
    rustix::net::listen(&listener, i32::MAX)?;
    let served = threads.runtimes[0].block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let signals = Signals::handle()?;
        ready();
        let serving = async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                () = accept(listener, tls, router::new(app.clone()), &threads.runtimes, &connections) => {}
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
    threads.stop(SHUTDOWN_TIMEOUT);
    app.server.gate().settle();
    served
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
