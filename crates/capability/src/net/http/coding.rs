//! Compression, asked for and undone on a plugin's behalf: native code does it faster.

use std::io;
use std::pin::Pin;

use async_compression::tokio::bufread::{BrotliDecoder, GzipDecoder, ZlibDecoder, ZstdDecoder};
use futures::{TryFutureExt, TryStreamExt};
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_LENGTH, RANGE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response};
use http_body::{Body, Frame};
use http_body_util::{BodyExt, StreamBody};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead};
use tokio_util::io::{ReaderStream, StreamReader};

use super::{HttpBody, HttpError};

const CHUNK_BYTES: usize = 64 << 10;

type Compressed = Pin<Box<dyn AsyncBufRead + Send>>;
type Plain = Pin<Box<dyn AsyncRead + Send>>;

/// Asks for compression unless the plugin has a wish of its own, and says whether it asked.
/// The lengths in a reply to `HEAD` or `Range` would be those of the compressed bytes.
pub fn negotiate<B>(request: &mut Request<B>) -> bool {
    let asks = request.method() != Method::HEAD
        && !request.headers().contains_key(ACCEPT_ENCODING)
        && !request.headers().contains_key(RANGE);
    if asks {
        let known = HeaderValue::from_static("gzip, br, zstd, deflate");
        request.headers_mut().insert(ACCEPT_ENCODING, known);
    }
    asks
}

/// Undoes one known coding, and removes the headers that describe it. Leaves any other response
/// as it is.
pub fn decode(mut response: Response<HttpBody>) -> Response<HttpBody> {
    let decoder = match &codings(response.headers(), CONTENT_ENCODING)[..] {
        [coding] if !response.body().is_end_stream() => decoder_for(coding),
        _ => None,
    };
    let Some(decoder) = decoder else {
        return response;
    };
    response.headers_mut().remove(CONTENT_ENCODING);
    response.headers_mut().remove(CONTENT_LENGTH);
    response.map(|body| decoded(body, decoder))
}

/// The codings that `header` lists, in lower case.
pub fn codings(headers: &HeaderMap, header: HeaderName) -> Vec<Vec<u8>> {
    (headers.get_all(header).iter())
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .map(|coding| coding.trim_ascii().to_ascii_lowercase())
        .filter(|coding| !coding.is_empty() && coding != b"identity")
        .collect()
}

fn decoder_for(coding: &[u8]) -> Option<fn(Compressed) -> Plain> {
    // Looking for a further member also reads the body to its end, which frees the connection.
    macro_rules! decoder {
        ($new:path) => {
            Some(|input| {
                let mut decoder = $new(input);
                decoder.multiple_members(true);
                Box::pin(decoder)
            })
        };
    }
    match coding {
        b"gzip" | b"x-gzip" => decoder!(GzipDecoder::new),
        b"br" => decoder!(BrotliDecoder::new),
        b"zstd" => decoder!(ZstdDecoder::new_for_http),
        b"deflate" => decoder!(ZlibDecoder::new),
        _ => None,
    }
}

fn decoded(body: HttpBody, decoder: fn(Compressed) -> Plain) -> HttpBody {
    let chunks = body.into_data_stream().map_err(io::Error::other);
    let mut input: Compressed = Box::pin(StreamReader::new(chunks));
    let frames = async move {
        // Servers label empty bodies too.
        let is_empty = input.fill_buf().await?.is_empty();
        let plain: Plain = if is_empty { input } else { decoder(input) };
        Ok(ReaderStream::with_capacity(plain, CHUNK_BYTES))
    }
    .try_flatten_stream()
    .map_ok(Frame::data)
    .map_err(|error| (error.downcast()).unwrap_or(HttpError::ResponseCoding));
    StreamBody::new(frames).boxed_unsync()
}
