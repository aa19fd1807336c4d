//! Servers that note what reaches them, and reply with exactly the bytes that a test gives.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use async_compression::tokio::bufread::{BrotliEncoder, GzipEncoder, ZlibEncoder, ZstdEncoder};
use futures::FutureExt;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};

pub const CODINGS: [&str; 4] = ["gzip", "br", "zstd", "deflate"];

pub struct Server {
    pub address: SocketAddr,
    log: Log,
}

pub type Log = Arc<Mutex<Seen>>;

#[derive(Default)]
pub struct Seen {
    pub connections: usize,
    pub closed: usize,
    pub requests: Vec<Request>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub target: String,
    headers: Vec<(String, String)>,
    pub body_length: u64,
    /// The start of a body that has a length.
    pub body: Vec<u8>,
}

impl Server {
    /// Runs `serve` for each connection.
    pub fn tcp(serve: impl Fn(TcpStream, &Log) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listeners = listen_on_localhost();
        let server = Self {
            address: listeners[0].local_addr().unwrap(),
            log: Log::default(),
        };
        let log = Arc::clone(&server.log);
        let serve = Arc::new(move |stream| {
            log.lock().connections += 1;
            serve(stream, &log).ok();
            log.lock().closed += 1;
        });
        for listener in listeners {
            let serve = Arc::clone(&serve);
            thread::spawn(move || {
                for stream in listener.incoming().flatten() {
                    let serve = Arc::clone(&serve);
                    thread::spawn(move || serve(stream));
                }
            });
        }
        server
    }

    pub fn http(answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static) -> Self {
        Self::tcp(move |stream, log| {
            let mut stream = BufReader::new(stream);
            loop {
                let request = Request::read(&mut stream, log)?;
                stream.get_mut().write_all(&answer(&request))?;
            }
        })
    }

    pub fn hello() -> Self {
        Self::http(|_| reply(200, &[], "hello"))
    }

    pub fn origin(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn port(&self) -> u16 {
        self.address.port()
    }

    pub fn connections(&self) -> usize {
        self.log.lock().connections
    }

    pub fn closed(&self) -> usize {
        self.log.lock().closed
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().requests.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("no request came")
    }
}

/// One port on both loopback addresses, so that `localhost` leads to no other program.
fn listen_on_localhost() -> Vec<TcpListener> {
    loop {
        let v4 = TcpListener::bind("127.0.0.1:0").unwrap();
        match TcpListener::bind(("::1", v4.local_addr().unwrap().port())) {
            Ok(v6) => return vec![v4, v6],
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => {}
            Err(_no_ipv6) => return vec![v4],
        }
    }
}

impl Request {
    /// Notes the request once it has come whole.
    pub fn read(stream: &mut impl BufRead, log: &Log) -> io::Result<Self> {
        let first = line(stream)?;
        let mut words = first.split(' ').map(str::to_owned);
        let mut request = Self {
            method: words.next().unwrap(),
            target: words.next().unwrap(),
            headers: Vec::new(),
            body_length: 0,
            body: Vec::new(),
        };
        while let Some((name, value)) = line(stream)?.split_once(": ") {
            request.headers.push((name.to_lowercase(), value.into()));
        }
        if request.header("transfer-encoding") == "chunked" {
            loop {
                let length = u64::from_str_radix(&line(stream)?, 16).unwrap();
                request.body_length += skip(stream, length)?;
                line(stream)?;
                if length == 0 {
                    break;
                }
            }
        } else if let Ok(length) = request.header("content-length").parse::<u64>() {
            let kept = (stream.take(length.min(4096))).read_to_end(&mut request.body)? as u64;
            request.body_length = kept + skip(stream, length - kept)?;
        }
        log.lock().requests.push(request.clone());
        Ok(request)
    }

    /// All of a header's values.
    pub fn header(&self, name: &str) -> String {
        let headers = self.headers.iter().filter(|(own, _)| own == name);
        let values: Vec<_> = headers.map(|(_, value)| value.as_str()).collect();
        values.join(", ")
    }
}

fn line(stream: &mut impl BufRead) -> io::Result<String> {
    (stream.lines().next()).unwrap_or_else(|| Err(io::ErrorKind::UnexpectedEof.into()))
}

fn skip(stream: &mut impl Read, length: u64) -> io::Result<u64> {
    io::copy(&mut stream.take(length), &mut io::sink())
}

pub fn reply(status: u16, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len().to_string();
    let headers = [headers, &[("content-length", &length)]].concat();
    [head(status, &headers).as_bytes(), body.as_ref()].concat()
}

/// A reply whose body comes a byte at a time. The last coding in `headers` is `chunked`.
pub fn trickle(headers: &[(&str, &str)], body: &[u8], trailers: &[(&str, &str)]) -> Vec<u8> {
    let headers = [headers, &[("transfer-encoding", "chunked")]].concat();
    let mut bytes = head(200, &headers).into_bytes();
    for &byte in body {
        bytes.extend([b'1', b'\r', b'\n', byte, b'\r', b'\n']);
    }
    bytes.extend(format!("0\r\n{}", fields(trailers)).bytes());
    bytes
}

pub fn head(status: u16, headers: &[(&str, &str)]) -> String {
    format!("HTTP/1.1 {status} Fine\r\n{}", fields(headers))
}

fn fields(fields: &[(&str, &str)]) -> String {
    let lines = fields
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"));
    lines.collect::<String>() + "\r\n"
}

pub fn compress(coding: &str, plain: impl AsRef<[u8]>) -> Vec<u8> {
    let plain = plain.as_ref();
    let mut encoder: Box<dyn AsyncRead + Unpin> = match coding {
        "gzip" => Box::new(GzipEncoder::new(plain)),
        "br" => Box::new(BrotliEncoder::new(plain)),
        "zstd" => Box::new(ZstdEncoder::new(plain)),
        "deflate" => Box::new(ZlibEncoder::new(plain)),
        _ => panic!("no encoder for {coding}"),
    };
    let mut bytes = Vec::new();
    encoder
        .read_to_end(&mut bytes)
        .now_or_never()
        .unwrap()
        .unwrap();
    bytes
}
