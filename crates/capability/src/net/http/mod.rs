//! `wasi:http`. wasmtime keeps the guest's resources; every request that leaves is sent from here.
//!
//! No redirect is followed, so each hop comes back from the plugin as a request of its own.

mod body;
mod coding;
mod connect;
mod credentials;
mod exchange;
mod pool;
pub mod redact;
mod route;
mod wire;

use std::future::ready;

use http::{Request, Response};
use wasmtime::component::Linker;
use wasmtime_wasi_http::p2::bindings::{LinkOptions, http as bindings};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttp, WasiHttpCtxView, WasiHttpHooks,
};

pub use credentials::Credentials;
pub use pool::Pool;

use super::{Access, HasNet, NetView};
use exchange::Exchange;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let options = LinkOptions::default().into();
    bindings::types::add_to_linker::<T, WasiHttp>(linker, &options, view)?;
    bindings::outgoing_handler::add_to_linker::<T, WasiHttp>(linker, view)
}

fn view<T: HasNet>(data: &mut T) -> WasiHttpCtxView<'_> {
    let NetView { net, table } = data.net();
    WasiHttpCtxView {
        hooks: &mut net.access,
        ctx: &mut net.http,
        table,
    }
}

impl WasiHttpHooks for Access {
    /// The pool sets it from the origin that was checked. wasmtime refuses the guest's own.
    fn set_host_header(&mut self) -> bool {
        false
    }

    /// wasmtime runs the result in a task that it aborts when the call's store is dropped.
    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _response_read: Pending<()>,
    ) -> Pending<(Response<WasiBody>, Pending<()>)> {
        let admitted = Exchange::admit(self, request);
        Box::new(async move {
            let response = admitted?.run(options.unwrap_or_default()).await?;
            // The pool drives the connection, which leaves wasmtime nothing to drive.
            Ok((response, Box::new(ready(Ok(()))) as Pending<()>))
        })
    }
}
