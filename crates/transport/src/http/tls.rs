//! TLS from the files in `http.certificate` and `http.key`, which may be renewed at any time.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Context;
use cubby_config::TlsConfig;
use cubby_support::pem;
use cubby_support::web;
use parking_lot::Mutex;
use rustls::ServerConfig;
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const HANDSHAKE_TIME: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Tls(TlsAcceptor);

#[derive(Debug)]
struct Renewable {
    files: TlsConfig,
    loaded: Mutex<(Modified, Arc<CertifiedKey>)>,
}

type Modified = [Option<SystemTime>; 2];

impl Tls {
    pub fn new(files: &TlsConfig) -> anyhow::Result<Self> {
        let renewable = Renewable {
            loaded: Mutex::new((modified(files), load(files)?)),
            files: files.clone(),
        };
        let mut config = ServerConfig::builder_with_provider(web::cryptography().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(renewable));
        config.alpn_protocols = vec![b"http/1.1".into()];
        Ok(Self(Arc::new(config).into()))
    }

    pub(super) async fn accept<S>(&self, stream: S) -> io::Result<TlsStream<S>>
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        timeout(HANDSHAKE_TIME, self.0.accept(stream)).await?
    }
}

impl ResolvesServerCert for Renewable {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let (seen, key) = &mut *self.loaded.lock();
        let modified = modified(&self.files);
        if *seen != modified {
            *seen = modified;
            match load(&self.files) {
                Ok(renewed) => *key = renewed,
                // As when only one of the two files has been replaced so far.
                Err(error) => tracing::warn!("the earlier certificate stays in use: {error:#}"),
            }
        }
        Some(key.clone())
    }
}

fn modified(files: &TlsConfig) -> Modified {
    [&files.certificate, &files.key]
        .map(|file| fs::metadata(file).and_then(|it| it.modified()).ok())
}

fn load(TlsConfig { certificate, key }: &TlsConfig) -> anyhow::Result<Arc<CertifiedKey>> {
    let chain = pem::certificates(&read(certificate)?).ok();
    let chain = chain.filter(|chain| !chain.is_empty());
    let chain =
        chain.with_context(|| format!("{} has no PEM certificate", certificate.display()))?;
    let secret = pem::key(&read(key)?);
    let secret = secret.with_context(|| format!("{} has no unencrypted PEM key", key.display()))?;
    let pair = CertifiedKey::from_der(chain, secret, &web::cryptography()).with_context(|| {
        let (key, certificate) = (key.display(), certificate.display());
        format!("{key} is not the key of the first certificate in {certificate}")
    })?;
    Ok(Arc::new(pair))
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("can't read {}", file.display()))
}
