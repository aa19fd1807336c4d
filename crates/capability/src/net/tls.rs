//! The client's side of TLS. The server's certificate is always verified.

mod session;

use std::io;
use std::sync::Arc;

use cubby_config::Host;
use cubby_model::Refusal;
use cubby_support::web;
use rustls::pki_types::ServerName;
use rustls::{CertificateError, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;

pub use self::session::TlsSession;
use super::{Net, Permit};

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}

pub type Stream = Box<dyn Duplex>;

impl Net {
    /// Over a connection that the plugin already has, so it reaches nothing new.
    pub(super) async fn start_tls(
        &self,
        host: &Host,
        stream: Stream,
        permit: Permit,
    ) -> io::Result<TlsSession> {
        let connector = self.tls_connector().await?;
        let session = TlsSession::start(&connector, server_name(host)?, stream, permit).await;
        if let Err(error) = &session
            && let Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) =
                error.get_ref().and_then(|cause| cause.downcast_ref())
        {
            self.call_log.refused(Refusal::never(
                format!("trust the certificate of {host}"),
                "If a private authority signed it, the user can name that authority's PEM file as \
                 the plugin's `tcp_ca` in cubby.toml.",
            ));
        }
        session
    }

    async fn tls_connector(&self) -> io::Result<TlsConnector> {
        let Some(file) = &self.rules.tcp_ca else {
            return trusting_system().await.cloned();
        };
        // Read each time, so that a renewed one takes effect.
        let pem = tokio::fs::read(file).await;
        let connector = pem.and_then(|pem| trusting(web::roots_in(&pem)?));
        connector.inspect_err(|error| {
            let file = file.display();
            let why = format!("Its `tcp_ca` in cubby.toml, {file}, can't be used: {error}.");
            let refusal = Refusal::never("start TLS".to_owned(), why);
            self.call_log.refused(refusal);
        })
    }
}

pub fn server_name(host: &Host) -> io::Result<ServerName<'static>> {
    match host {
        Host::Name(name) => ServerName::try_from(name.clone()).map_err(io::Error::other),
        Host::Address(address) => Ok((*address).into()),
    }
}

/// Trusts the system's roots, which are read once.
pub async fn trusting_system() -> io::Result<&'static TlsConnector> {
    static TLS: OnceCell<TlsConnector> = OnceCell::const_new();
    let load = || trusting(web::system_roots()?);
    TLS.get_or_try_init(|| async { tokio::task::spawn_blocking(load).await? })
        .await
}

fn trusting(roots: RootCertStore) -> io::Result<TlsConnector> {
    Ok(Arc::new(web::tls(roots)?).into())
}
