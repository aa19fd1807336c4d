//! `wasi:tls`.

use futures::future::BoxFuture;
use wasmtime::component::{HasData, Linker};
use wasmtime_wasi_tls::p2::{LinkOptions, bindings};
use wasmtime_wasi_tls::{Error, TlsProvider, TlsStream, TlsTransport, WasiTlsCtxView};

use super::{HasNet, NetView};
use crate::net::Net;
use crate::net::tls::TlsSession;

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
    let NetView { ctx, table } = data.net();
    let ctx = &mut ctx.tls;
    WasiTlsCtxView { ctx, table }
}

impl TlsStream for TlsSession {}

impl TlsProvider for Net {
    fn connect(
        &self,
        server_name: String,
        transport: Box<dyn TlsTransport>,
    ) -> BoxFuture<'static, Result<Box<dyn TlsStream>, Error>> {
        let (net, permit) = (self.clone(), self.take_permit());
        Box::pin(async move {
            let permit = permit.ok_or_else(|| Error::msg("too many connections are open"))?;
            let host = super::host_named(&server_name);
            let host = host.ok_or_else(|| Error::msg("the server's name is not valid"))?;
            let session = net.start_tls(&host, Box::new(transport), permit).await?;
            Ok(Box::new(session) as Box<dyn TlsStream>)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::MAX_OPEN_PER_CALL;

    #[tokio::test]
    async fn a_tls_session_takes_one_of_the_calls_slots() {
        let call = Net::default();
        let start = || call.connect("a.test".to_owned(), Box::new(tokio::io::empty()));
        let mut sessions: Vec<_> = (0..MAX_OPEN_PER_CALL).map(|_| start()).collect();
        let refusal = start().await.err().unwrap().to_string();
        assert_eq!(refusal, "too many connections are open");
        assert!(call.take_permit().is_none());
        sessions.pop();
        assert!(call.take_permit().is_some());
    }
}
