//! The host's own requests, to addresses that the user named. A plugin's go through
//! `capability::net`, which checks each against its grants.

use std::io;
use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use bytesize::ByteSize;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use reqwest::{Body, Client, ClientBuilder, Response, redirect};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};

use crate::pem;

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds anywhere"
)]
pub fn cryptography() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Chooses the cryptography of every TLS library in the process. Any number of calls are harmless.
pub fn use_ring() {
    let _ = cryptography().install_default();
}

/// The client's side of TLS, which always verifies the server's certificate.
pub fn tls(roots: RootCertStore) -> io::Result<ClientConfig> {
    let config = ClientConfig::builder_with_provider(cryptography().into())
        .with_safe_default_protocol_versions()
        .map_err(io::Error::other)?;
    Ok(config.with_root_certificates(roots).with_no_client_auth())
}

/// It reads files.
pub fn system_roots() -> io::Result<RootCertStore> {
    let none = "the system has no root certificates: install them, or name a file in SSL_CERT_FILE";
    roots(rustls_native_certs::load_native_certs().certs, none)
}

pub fn roots_in(file: &[u8]) -> io::Result<RootCertStore> {
    roots(
        pem::certificates(file)?,
        "it holds no certificate in PEM form",
    )
}

fn roots(certificates: Vec<CertificateDer<'_>>, if_none: &str) -> io::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    if roots.is_empty() {
        return Err(io::Error::other(if_none));
    }
    Ok(roots)
}

/// With the system's roots and the usual proxy variables. It follows no redirect unless told to.
/// Building one reads the roots from disk, so keep it.
pub fn client() -> ClientBuilder {
    use_ring();
    Client::builder()
        .user_agent(concat!("cubby/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .read_timeout(Duration::from_secs(30))
}

/// One [`client`] for all that needs no other settings, built at first use.
pub fn shared() -> io::Result<&'static Client> {
    static SHARED: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| client().build());
    SHARED.as_ref().map_err(io::Error::other)
}

/// The whole body, or an error once it is past `max_bytes`.
pub async fn body(response: Response, max_bytes: usize) -> io::Result<Bytes> {
    let body = Limited::new(Body::from(response), max_bytes);
    match body.collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(io::Error::other(format!(
            "the reply is larger than {}",
            ByteSize(max_bytes as u64)
        ))),
        Err(error) => Err(io::Error::other(error)),
    }
}
