//! The client's side of TLS. The server's certificate is always verified.

use std::io;
use std::path::Path;
use std::sync::Arc;

use cubby_config::Host;
use cubby_support::web;
use rustls::RootCertStore;
use rustls::pki_types::ServerName;
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;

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

/// Trusts only the certificates in a PEM file. It is read each time, so a renewed one takes effect.
pub async fn trusting_file(file: &Path) -> io::Result<TlsConnector> {
    trusting(web::roots_in(&tokio::fs::read(file).await?)?)
}

pub fn trusting(roots: RootCertStore) -> io::Result<TlsConnector> {
    Ok(Arc::new(web::tls(roots)?).into())
}
