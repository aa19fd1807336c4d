//! Accepts connections, and gives each to one thread for good.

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
use tokio::runtime::Handle;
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
    runtimes: &[Handle],
    connections: &GracefulShutdown,
) {
    let mut capacity = Capacity::new();
    // Each connection holds a count of its runtime's.
    let loads = Vec::from_iter(runtimes.iter().map(|runtime| (runtime, Arc::new(()))));
    loop {
        let accepted = listener.accept().await;
        let stream = match accepted.and_then(|(stream, _)| stream.into_std()) {
            Ok(stream) => stream,
            Err(error) => {
                // Most likely for want of descriptors, which others will give back.
                tracing::warn!("can't accept a connection: {error}");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let place = capacity.admit().await;
        let least_loaded = loads.iter().min_by_key(|(_, load)| Arc::strong_count(load));
        let (runtime, load) = least_loaded.expect("there is a processor");
        let (tls, site, watcher) = (tls.clone(), site.clone(), connections.watcher());
        let load = load.clone();
        runtime.spawn(async move {
            let _load = load;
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
    stream: std::net::TcpStream,
    tls: Option<Tls>,
    site: Arc<impl Site>,
    place: &Place,
    watcher: Watcher,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = WriteTimeout::new(TcpStream::from_std(stream)?, PATIENCE);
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
