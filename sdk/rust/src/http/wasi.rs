//! One request and its response, over `wasi:http`.

use std::io::{self, Read, Write};

use url::Position;
use wasip2::{
    http::{
        outgoing_handler,
        types::{
            ErrorCode, Fields, IncomingBody, Method, OutgoingBody, OutgoingRequest, RequestOptions,
            Scheme, http_error_code,
        },
    },
    io::streams::InputStream,
};

use super::{Request, Response};
use crate::{Error, Result, streams};

pub fn exchange(request: &Request, stream: Option<Box<dyn Read>>) -> Result<Response> {
    let outgoing = head(request, stream.is_none())?;
    let body = outgoing.body().expect("a new request has its body");
    let pending = outgoing_handler::handle(outgoing, options(request)).map_err(explain)?;
    let sent = match stream {
        Some(stream) => send(body, stream),
        None => send(body, request.body.as_slice()),
    };
    pending.subscribe().block();
    let result = pending
        .get()
        .expect("it is ready")
        .expect("it is taken once");
    // A refusal or an early answer also stops the upload, and says more than the broken pipe does.
    let response = result.map_err(|code| match (sent, code) {
        (Err(error), ErrorCode::HttpProtocolError | ErrorCode::InternalError(None)) => error.into(),
        (_, code) => explain(code),
    })?;

    let headers = response.headers().entries().into_iter();
    let body = response.consume().expect("a new response has its body");
    Ok(Response {
        status: response.status(),
        url: String::new(),
        headers: headers
            .map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned()))
            .collect(),
        body: Box::new(Download {
            stream: body.stream().expect("a new body has its stream"),
            _body: body,
        }),
    })
}

fn head(request: &Request, length_is_known: bool) -> Result<OutgoingRequest> {
    let headers = Fields::new();
    for (name, value) in &request.headers {
        headers
            .append(name, value.as_bytes())
            .map_err(|_| Error::invalid(format!("the header `{name}` can't be sent")))?;
    }
    // Without a length the body goes in chunks, which some servers refuse.
    if length_is_known
        && !(request.body.is_empty() && matches!(request.method.as_str(), "GET" | "HEAD"))
    {
        headers.set(
            "content-length",
            &[request.body.len().to_string().into_bytes()],
        )?;
    }
    let url = &request.url;
    let scheme = match url.scheme() {
        "https" => Scheme::Https,
        "http" => Scheme::Http,
        _ => {
            return Err(Error::invalid(
                "a URL has to begin with https:// or http://",
            ));
        }
    };
    let outgoing = OutgoingRequest::new(headers);
    outgoing
        .set_method(&Method::Other(request.method.clone()))
        .and(outgoing.set_scheme(Some(&scheme)))
        .and(outgoing.set_authority(Some(&url[Position::BeforeUsername..Position::AfterPort])))
        .and(outgoing.set_path_with_query(Some(&url[Position::BeforePath..Position::AfterQuery])))
        .map_err(|()| Error::invalid("the method or URL can't be sent"))?;
    Ok(outgoing)
}

fn options(request: &Request) -> Option<RequestOptions> {
    let nanoseconds = Some(request.timeout?.as_nanos().try_into().ok()?);
    let options = RequestOptions::new();
    options.set_connect_timeout(nanoseconds).ok()?;
    options.set_first_byte_timeout(nanoseconds).ok()?;
    options.set_between_bytes_timeout(nanoseconds).ok()?;
    Some(options)
}

fn send(body: OutgoingBody, mut source: impl Read) -> io::Result<()> {
    let mut stream = body.write().expect("a new body has its stream");
    if io::copy(&mut source, &mut stream)? > 0 {
        Write::flush(&mut stream)?;
    }
    drop(stream);
    OutgoingBody::finish(body, None).map_err(io::Error::other)
}

struct Download {
    // A child has to be dropped before its parent, so this field comes first.
    stream: InputStream,
    _body: IncomingBody,
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        streams::read(&self.stream, buffer, |error| {
            Some(explain(http_error_code(error)?).to_string())
        })
    }
}

fn explain(code: ErrorCode) -> Error {
    Error::failed(match code {
        ErrorCode::InternalError(Some(message)) => return Error::failed(message),
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => {
            "the request is not allowed"
        }
        ErrorCode::DnsError(_) | ErrorCode::DnsTimeout => "the host's name was not found",
        ErrorCode::ConnectionRefused => "the connection was refused",
        ErrorCode::ConnectionTerminated | ErrorCode::HttpResponseIncomplete => {
            "the connection closed early"
        }
        ErrorCode::ConnectionTimeout
        | ErrorCode::ConnectionReadTimeout
        | ErrorCode::ConnectionWriteTimeout
        | ErrorCode::HttpResponseTimeout => "the server took too long",
        ErrorCode::TlsCertificateError => "the server's certificate is not trusted",
        ErrorCode::HttpRequestBodySize(_) | ErrorCode::HttpResponseBodySize(_) => {
            "the body is too large"
        }
        other => return other.into(),
    })
}
