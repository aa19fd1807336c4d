//! `wasi:http`. wasmtime keeps the guest's resources; every request that leaves is sent by the core.

use std::future::ready;

use http::{Request, Response};
use http_body_util::BodyExt;
use wasmtime::component::Linker;
use wasmtime_wasi_http::p2::bindings::{LinkOptions, http as bindings};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttp, WasiHttpCtxView, WasiHttpHooks,
};

use super::{HasNet, NetView};
use crate::net::Net;
use crate::net::http::{Exchange, HttpError, Timeouts};

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    let options = LinkOptions::default().into();
    bindings::types::add_to_linker::<T, WasiHttp>(linker, &options, view)?;
    bindings::outgoing_handler::add_to_linker::<T, WasiHttp>(linker, view)
}

fn view<T: HasNet>(data: &mut T) -> WasiHttpCtxView<'_> {
    let NetView { ctx, table } = data.net();
    WasiHttpCtxView {
        hooks: &mut ctx.net,
        ctx: &mut ctx.http,
        table,
    }
}

impl WasiHttpHooks for Net {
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
        let request = request.map(|body| body.map_err(from_guest).boxed_unsync());
        let admitted = Exchange::admit(self, request);
        let timeouts = options.map(|options| Timeouts {
            connect: options.connect_timeout,
            first_byte: options.first_byte_timeout,
            between_bytes: options.between_bytes_timeout,
        });
        Box::new(async move {
            let response = admitted?.run(timeouts.unwrap_or_default()).await?;
            let response = response.map(|body| body.map_err(Error::from).boxed_unsync());
            // The pool drives the connection, which leaves wasmtime nothing to drive.
            Ok((response, Box::new(ready(Ok(()))) as Pending<()>))
        })
    }
}

fn from_guest(error: Error) -> HttpError {
    match error {
        Error::HttpRequestBodySize(Some(size)) => HttpError::RequestBodyLength(size),
        other => HttpError::RequestBody(other.into()),
    }
}

impl From<HttpError> for Error {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Denied => Self::HttpRequestDenied,
            HttpError::InvalidUri => Self::HttpRequestUriInvalid,
            HttpError::TooManyOpen => Self::ConnectionLimitReached,
            HttpError::NotPublic => Self::DestinationIpProhibited,
            HttpError::Dns => Self::DnsError {
                rcode: None,
                info_code: None,
            },
            HttpError::Refused => Self::ConnectionRefused,
            HttpError::Proxy => Self::DestinationUnavailable,
            HttpError::Certificate => Self::TlsCertificateError,
            HttpError::Tls => Self::TlsProtocolError,
            HttpError::ConnectTimeout => Self::ConnectionTimeout,
            HttpError::ReadTimeout => Self::ConnectionReadTimeout,
            HttpError::Terminated | HttpError::RequestBody(_) => Self::ConnectionTerminated,
            HttpError::Protocol => Self::HttpProtocolError,
            HttpError::RequestTooLarge => Self::HttpRequestBodySize(None),
            HttpError::RequestBodyLength(size) => Self::HttpRequestBodySize(Some(size)),
            HttpError::ResponseTooLarge => Self::HttpResponseBodySize(None),
            HttpError::ResponseCoding => Self::HttpResponseContentCoding(None),
            HttpError::ResponseBody(error) => Self::Hyper(error),
        }
    }
}
