//! Accepts connections, and serves each in a task of its own.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;

use super::capacity::{Capacity, Place};
use super::response::Response;
use super::write_timeout::WriteTimeout;
use super::{PATIENCE, Tls};

const MAX_HEAD_BYTES: usize = 32 << 10;

/// What answers a listener's requests.
pub trait Site: Send + Sync + 'static {
    fn respond(
        self: &Arc<Self>,
        request: http::Request<Incoming>,
        place: &Place,
    ) -> impl Future<Output = Response> + Send;
}

pub async fn accept(
    listener: TcpListener,
    tls: Option<Tls>,
    site: &Arc<impl Site>,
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
        let place = capacity.admit().await;
        let (tls, site, watcher) = (tls.clone(), site.clone(), connections.watcher());
        tokio::spawn(async move {
            tokio::select! {
                biased;
                served = serve(stream, tls, site, &place, watcher) => if let Err(error) = served {
                    tracing::debug!("a connection ended: {error}");
                },
                () = place.evicted() => {}
            }
        });
    }
}

async fn serve(
    stream: TcpStream,
    tls: Option<Tls>,
    site: Arc<impl Site>,
    place: &Place,
    watcher: Watcher,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = WriteTimeout::new(stream, PATIENCE);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(PATIENCE)
        .max_header_size(MAX_HEAD_BYTES);
    let service = service_fn(|request| site.respond(request, place).map(Ok::<_, Infallible>));
    match tls {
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
    }
}
