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
mod tls;
mod token_cache;
mod write_timeout;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use cubby_platform::process::Signals;
use cubby_protocol::Server;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::TcpListener;

pub use self::auth::Auth;
use self::connections::accept;
pub use self::connections::serve_until;
use self::drain::{Drain, SHUTDOWN_TIMEOUT};
pub use self::oauth::Endpoints;
use self::probes::Readiness;
use self::sessions::Sessions;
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
}

/// Serves until SIGINT or SIGTERM, and drains. `ready` is called once those are handled.
pub fn serve(
    listener: std::net::TcpListener,
    tls: Option<Tls>,
    server: Arc<Server>,
    auth: Auth,
    ready: impl FnOnce(),
) -> io::Result<()> {
    // Apart from the calls' runtime, so that busy plugins hold up no connection.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(cubby_support::executor::processors())
        .thread_name("cubby-http")
        .enable_all()
        .build()?;
    let app = Arc::new(App {
        server,
        auth,
        sessions: Sessions::default(),
        bodies: body::Budget::default(),
        readiness: Readiness::default(),
        drain: Drain::default(),
    });
    listener.set_nonblocking(true)?;
    cubby_platform::net::raise_backlog(&listener)?;
    let served = runtime.block_on(async {
        let listener = TcpListener::from_std(listener)?;
        let signals = Signals::handle()?;
        ready();
        let serving = async {
            let connections = GracefulShutdown::new();
            tokio::select! {
                () = accept(listener, tls, router::new(app.clone()), &connections) => {}
                () = app.server.drained() => {}
            }
            connections.shutdown().await;
            // A request that got in at the last moment may have left work.
            app.server.drained().await;
        };
        app.run_until_signal(serving, signals).await;
        Ok(())
    });
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    served
}
