//! A TLS session that never makes two small writes in a row while it starts.
//!
//! wasmtime gives no way to turn off Nagle's algorithm, under which the second would wait 40 ms for
//! the server to acknowledge the first. So each flight of the handshake goes out whole, and the last
//! goes with the plugin's first message.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};
use tokio::time::{Instant, Sleep, sleep};
use tokio_rustls::{TlsConnector, client};

use super::Stream;
use crate::net::Permit;

/// How long the last flight waits for that message, in case the server is to speak first.
const GRACE: Duration = Duration::from_millis(5);

pub struct TlsSession {
    stream: client::TlsStream<Flights>,
    grace: Option<Pin<Box<Sleep>>>,
    has_written: bool,
    /// Its own, as it keeps the connection open after the plugin drops the socket.
    _permit: Permit,
}

/// During the handshake, sends only when an answer is wanted.
struct Flights {
    transport: BufWriter<Stream>,
    is_handshaking: bool,
}

impl TlsSession {
    pub(super) async fn start(
        connector: &TlsConnector,
        name: ServerName<'static>,
        transport: Stream,
        permit: Permit,
    ) -> io::Result<Self> {
        let flights = Flights {
            transport: BufWriter::new(transport),
            is_handshaking: true,
        };
        let mut stream = connector.connect(name, flights).await?;
        stream.get_mut().0.is_handshaking = false;
        Ok(Self {
            stream,
            grace: Some(Box::pin(sleep(GRACE))),
            has_written: false,
            _permit: permit,
        })
    }
}

impl AsyncRead for TlsSession {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if let Some(grace) = &mut self.grace {
            ready!(grace.as_mut().poll(cx));
            if !self.has_written {
                ready!(self.as_mut().poll_flush(cx))?;
            }
            self.grace = None;
        }
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for TlsSession {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.has_written = true;
        if let Some(grace) = &mut self.grace {
            grace.as_mut().reset(Instant::now());
        }
        let count = ready!(Pin::new(&mut self.stream).poll_write(cx, bytes))?;
        // A plugin need not flush, unless the socket is full.
        let _ = self.poll_flush(cx)?;
        Poll::Ready(Ok(count))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

impl AsyncRead for Flights {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.is_handshaking {
            ready!(Pin::new(&mut self.transport).poll_flush(cx))?;
        }
        Pin::new(&mut self.transport).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Flights {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.transport).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if self.is_handshaking {
            return Poll::Ready(Ok(()));
        }
        Pin::new(&mut self.transport).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.transport).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;
    use crate::net::{Net, tls};

    /// A session, and the task in which its server ends the handshake and then does `serve`.
    async fn session_with<F: Future<Output: Send> + Send + 'static>(
        serve: fn(tokio_rustls::server::TlsStream<tokio::io::DuplexStream>) -> F,
    ) -> (TlsSession, tokio::task::JoinHandle<F::Output>) {
        let identity = rcgen::generate_simple_self_signed(["a.test".to_owned()]).unwrap();
        let chain = vec![identity.cert.der().clone()];
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(chain.clone());
        let connector = tls::trusting(roots).unwrap();
        let config =
            rustls::ServerConfig::builder_with_provider(cubby_support::web::cryptography().into());
        let config = config
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth();
        let config = config.with_single_cert(chain, identity.signing_key.into());
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(config.unwrap()));
        let (near, far) = tokio::io::duplex(4096);
        let server = tokio::spawn(async move { serve(acceptor.accept(far).await.unwrap()).await });
        let (name, permit) = ("a.test".try_into(), Net::default().take_permit());
        let session = TlsSession::start(&connector, name.unwrap(), Box::new(near), permit.unwrap());
        (session.await.unwrap(), server)
    }

    #[tokio::test]
    async fn a_server_may_speak_first() {
        let (mut session, _server) =
            session_with(|mut far| async move { (far.write_u8(7).await, far) }).await;
        assert_eq!(session.read_u8().await.unwrap(), 7);
    }

    #[tokio::test]
    async fn a_first_message_needs_no_flush() {
        let (mut session, server) =
            session_with(|mut far| async move { far.read_u8().await }).await;
        session.write_u8(7).await.unwrap();
        assert_eq!(server.await.unwrap().unwrap(), 7);
    }
}
