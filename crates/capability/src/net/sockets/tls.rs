//! `wasi:tls`: TLS over a connection that the plugin already has, so it reaches nothing new.

use std::io;
use std::sync::Arc;

use cubby_config::Host;
use cubby_model::{CallLog, Refusal};
use futures::future::BoxFuture;
use parking_lot::Mutex;
use rustls::CertificateError;
use tokio_rustls::TlsConnector;
use wasmtime::component::{HasData, Linker};
use wasmtime_wasi_tls::p2::{LinkOptions, bindings};
use wasmtime_wasi_tls::{
    Error, TlsProvider, TlsStream, TlsTransport, WasiTlsCtxBuilder, WasiTlsCtxView,
};

use super::session::Session;
use crate::net::{Access, HasNet, NetRules, NetView, tls};

struct WasiTls;

impl HasData for WasiTls {
    type Data<'a> = WasiTlsCtxView<'a>;
}

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let mut options = LinkOptions::default();
    options.tls(true);
    bindings::types::add_to_linker::<T, WasiTls>(linker, &options, view)
}

fn view<T: HasNet>(data: &mut T) -> WasiTlsCtxView<'_> {
    let NetView { net, table } = data.net();
    let ctx = net.tls.get_or_insert_with(|| {
        let provider = Provider(Mutex::new(net.access.share()));
        let builder = WasiTlsCtxBuilder::new();
        builder.provider(Box::new(provider)).build()
    });
    WasiTlsCtxView { ctx, table }
}

struct Provider(Mutex<Access>);

impl TlsProvider for Provider {
    fn connect(
        &self,
        server_name: String,
        transport: Box<dyn TlsTransport>,
    ) -> BoxFuture<'static, Result<Box<dyn TlsStream>, Error>> {
        let mut access = self.0.lock();
        let slot = access.take_slot();
        let (rules, call_log) = (Arc::clone(&access.rules), access.call_log.clone());
        Box::pin(async move {
            let slot = slot.ok_or_else(|| Error::msg("too many connections are open"))?;
            let host = super::host_named(&server_name);
            let host = host.ok_or_else(|| Error::msg("the server's name is not valid"))?;
            let connector = connector(&rules, &call_log).await?;
            let session =
                Session::start(&connector, tls::server_name(&host)?, transport, slot).await;
            let session = session.inspect_err(|error| advise(error, &host, &call_log))?;
            Ok(Box::new(session) as Box<dyn TlsStream>)
        })
    }
}

async fn connector(rules: &NetRules, call_log: &CallLog) -> io::Result<TlsConnector> {
    let Some(file) = &rules.tcp_ca else {
        return tls::trusting_system().await.cloned();
    };
    tls::trusting_file(file).await.inspect_err(|error| {
        let file = file.display();
        let why = format!("Its `tcp_ca` in cubby.toml, {file}, can't be used: {error}.");
        call_log.refused(Refusal::never("start TLS".to_owned(), why));
    })
}

fn advise(error: &io::Error, host: &Host, call_log: &CallLog) {
    if let Some(rustls::Error::InvalidCertificate(CertificateError::UnknownIssuer)) =
        error.get_ref().and_then(|cause| cause.downcast_ref())
    {
        call_log.refused(Refusal::never(
            format!("trust the certificate of {host}"),
            "If a private authority signed it, the user can name that authority's PEM file as \
             the plugin's `tcp_ca` in cubby.toml.",
        ));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::SLOTS_PER_CALL;

    #[tokio::test]
    async fn a_tls_session_takes_one_of_the_calls_slots() {
        let mut call = Access::default();
        let provider = Provider(Mutex::new(call.share()));
        let start = || provider.connect("a.test".to_owned(), Box::new(tokio::io::empty()));
        let mut sessions: Vec<_> = (0..SLOTS_PER_CALL).map(|_| start()).collect();
        let refusal = start().await.err().unwrap().to_string();
        assert_eq!(refusal, "too many connections are open");
        assert!(call.take_slot().is_none());
        sessions.pop();
        assert!(call.take_slot().is_some());
    }
}
