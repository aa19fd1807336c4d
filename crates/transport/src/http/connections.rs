//! Accepts connections, and serves each in a task of its own.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::either::Either;
use tower::ServiceExt;
use tower_http::normalize_path::NormalizePath;

use super::capacity::{Capacity, ConnectionPermit};
use super::drain::SHUTDOWN_TIMEOUT;
use super::write_timeout::WriteTimeout;
use super::{CLIENT_TIMEOUT, Tls};

const MAX_HEAD_BYTES: usize = 32 << 10;

/// Serves plain HTTP until `stop` is done, and gives open requests a moment to end.
pub async fn serve_until<T>(
    listener: TcpListener,
    router: Router,
    stop: impl Future<Output = T>,
) -> T {
    let connections = GracefulShutdown::new();
    let stopped = tokio::select! {
        () = accept(listener, None, router, &connections) => unreachable!("it never ends"),
        stopped = stop => stopped,
    };
    drop(timeout(SHUTDOWN_TIMEOUT, connections.shutdown()).await);
    stopped
}

pub async fn accept(
    listener: TcpListener,
    tls: Option<Tls>,
    router: Router,
    connections: &GracefulShutdown,
) {
    let mut capacity = Capacity::new();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Most likely for want of descriptors, which others will give back.
                tracing::warn!("can't accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let permit = Arc::new(capacity.admit().await);
        let (tls, router, watcher) = (tls.clone(), router.clone(), connections.watcher());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                served = serve(stream, tls, router, &permit, watcher) => if let Err(error) = served {
                    tracing::debug!("a connection ended: {error}");
                },
                () = permit.evicted() => {}
            }
        });
    }
}

async fn serve(
    stream: TcpStream,
    tls: Option<Tls>,
    router: Router,
    permit: &Arc<ConnectionPermit>,
    watcher: Watcher,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (reader, writer) = stream.into_split();
    let stream = tokio::io::join(reader, WriteTimeout::new(writer, CLIENT_TIMEOUT));
    let stream = match tls {
        None => Either::Left(stream),
        // Boxed, so that plain connections don't carry its buffers.
        Some(tls) => Either::Right(Box::new(Box::pin(tls.accept(stream)).await?)),
    };
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(CLIENT_TIMEOUT)
        .max_header_size(MAX_HEAD_BYTES);
    let service = service_fn(|mut request: http::Request<Incoming>| {
        request.extensions_mut().insert(permit.clone());
        NormalizePath::trim_trailing_slash(router.clone()).oneshot(request)
    });
    let connection = http.serve_connection(TokioIo::new(stream), service);
    watcher.watch(connection).await.map_err(io::Error::other)
}
