//! The client's side of TLS. The server's certificate is always verified.

use std::io;
use std::path::Path;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;

use crate::config::Host;

pub fn server_name(host: &Host) -> io::Result<ServerName<'static>> {
    match host {
        Host::Name(name) => ServerName::try_from(name.clone()).map_err(io::Error::other),
        Host::Address(address) => Ok((*address).into()),
    }
}

/// Trusts the system's roots, which are read once.
pub async fn trusting_system() -> io::Result<&'static TlsConnector> {
    static TLS: OnceCell<TlsConnector> = OnceCell::const_new();
    let load = || {
        let none =
            "the system has no root certificates: install them, or name a file in SSL_CERT_FILE";
        trusting(rustls_native_certs::load_native_certs().certs, none)
    };
    TLS.get_or_try_init(|| async { tokio::task::spawn_blocking(load).await? })
        .await
}

/// Trusts only the certificates in a PEM file. It is read each time, so a renewed one takes effect.
pub async fn trusting_file(file: &Path) -> io::Result<TlsConnector> {
    let bytes = tokio::fs::read(file).await?;
    let pem = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let certificates = CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>();
    let none = "it holds no certificate in PEM form";
    trusting(certificates.map_err(io::Error::other)?, none)
}

pub fn trusting(certificates: Vec<CertificateDer<'_>>, if_none: &str) -> io::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(io::Error::other(if_none));
    }
    let config = ClientConfig::builder_with_provider(crate::web::cryptography().into())
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Arc::new(config).into())
}
