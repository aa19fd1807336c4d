//! The least that a server can do: parse a request and answer it. `floor [ADDRESS]`

use std::io::{self, BufRead, BufReader, Write};

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::service::service_fn;
use serde::Deserialize;

#[derive(Deserialize)]
struct Request {
    id: Option<u64>,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
struct Params {
    arguments: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    text: String,
}

fn main() -> Result<()> {
    match std::env::args().nth(1) {
        Some(address) => {
            tokio::runtime::Runtime::new()?.block_on(native::listen(&address, service_fn(post)))
        }
        None => serve_stdio(),
    }
}

fn serve_stdio() -> Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut output = io::stdout().lock();
    let (mut request, mut replies) = (Vec::new(), Vec::new());
    while input.read_until(b'\n', &mut request)? > 0 {
        answer(&request, &mut replies)?;
        request.clear();
        // Requests that came together are answered in one write.
        if input.buffer().is_empty() {
            output.write_all(&replies)?;
            replies.clear();
        }
    }
    Ok(())
}

async fn post(request: hyper::Request<Incoming>) -> Result<hyper::Response<Full<Bytes>>> {
    let mut reply = Vec::new();
    answer(&request.collect().await?.to_bytes(), &mut reply)?;
    Ok(hyper::Response::builder()
        .header("content-type", "application/json")
        .body(reply.into())?)
}

fn answer(request: &[u8], reply: &mut Vec<u8>) -> Result<()> {
    let Request { id, params } = serde_json::from_slice(request)?;
    let Some(id) = id else { return Ok(()) };
    write!(reply, r#"{{"jsonrpc":"2.0","id":{id},"result":{{"#)?;
    if let Some(Arguments { text }) = params.arguments {
        reply.extend(br#""content":[{"type":"text","text":"#);
        serde_json::to_writer(&mut *reply, &text)?;
        reply.extend(b"}]");
    }
    reply.extend(b"}}\n");
    Ok(())
}
