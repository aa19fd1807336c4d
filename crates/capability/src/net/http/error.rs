//! Why a request failed. A refusal's reason, and a failure's cause, are in the call's log.

#[derive(Debug, thiserror::Error)]
pub enum HttpError {
    #[error("the request is not allowed")]
    Denied,
    #[error("the URL is not valid")]
    InvalidUri,
    #[error("too many connections are open")]
    TooManyOpen,
    #[error("the host has no public address")]
    NotPublic,
    #[error("the host's name can't be resolved")]
    Dns,
    #[error("the connection was refused")]
    Refused,
    #[error("the proxy gave no connection")]
    Proxy,
    #[error("the server's certificate is not valid")]
    Certificate,
    #[error("TLS could not be started")]
    Tls,
    #[error("connecting took too long")]
    ConnectTimeout,
    #[error("the response took too long")]
    ReadTimeout,
    #[error("the connection ended early")]
    Terminated,
    #[error("the response is not HTTP")]
    Protocol,
    #[error("HTTP request body size exceeds limit")]
    RequestTooLarge,
    /// Which is not its `Content-Length`.
    #[error("HTTP request body size exceeds limit: {0} bytes")]
    RequestBodyLength(u64),
    #[error(transparent)]
    RequestBody(tower::BoxError),
    #[error("the response is too large")]
    ResponseTooLarge,
    #[error("the response can't be decompressed")]
    ResponseCoding,
    #[error(transparent)]
    ResponseBody(hyper::Error),
}
