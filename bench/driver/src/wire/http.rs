//! 2026-07-28 over kept-alive connections: a load of small calls, or one request of any kind.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use httparse::Status;
use mio::{Events, Interest, Poll, Token};
use serde_json::{Value, json};

use super::{Probe, Reply, Request, Wire, excerpt, greeting};
use crate::process::{Process, Program};

const PATIENCE: Duration = Duration::from_secs(30);

/// How to start a server on HTTP. Its last argument will be the address.
pub struct Endpoint {
    pub program: Program,
    pub token: Option<String>,
}

pub struct Server {
    pub process: Process,
    pub address: SocketAddr,
    /// Where it serves MCP.
    pub path: &'static str,
    pub token: Option<String>,
}

pub fn free_address() -> Result<SocketAddr> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?)
}

impl Server {
    pub fn start(endpoint: &Endpoint) -> Result<Self> {
        let address = free_address()?;
        let program = endpoint.program.clone().arg(address.to_string());
        Ok(Self {
            token: endpoint.token.clone(),
            ..Self::start_at(address, &program)?
        })
    }

    /// For a program that has been told its address.
    pub fn start_at(address: SocketAddr, program: &Program) -> Result<Self> {
        let process = program.detached()?;
        while TcpStream::connect(address).is_err() {
            let hopeful = process.is_running() && process.started.elapsed() < PATIENCE;
            ensure!(hopeful, "{} does not listen", process.blame());
            // This wait is part of a timed start, so it stays a small share of it.
            thread::sleep(process.started.elapsed() / 100);
        }
        Ok(Self {
            process,
            address,
            path: "/mcp",
            token: None,
        })
    }

    pub fn connect(self) -> Result<Client> {
        let stream = self.stream()?;
        stream.set_read_timeout(Some(PATIENCE))?;
        Ok(Client {
            stream,
            server: self,
        })
    }

    /// Keeps a call in flight on each connection for `span`. Returns the time of each, and of all.
    pub fn load(
        &self,
        tool: &str,
        connections: usize,
        span: Duration,
    ) -> Result<(Vec<Duration>, Duration)> {
        self.drive(tool, connections, span)
            .with_context(|| self.process.blame())
    }

    fn stream(&self) -> Result<TcpStream> {
        let stream = TcpStream::connect(self.address)?;
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    /// A request's head, up to the value of its `Content-Length`.
    fn head(&self, target: &str, headers: &str) -> String {
        let token = self.token.as_ref();
        let authorization = token.map(|token| format!("Authorization: Bearer {token}\r\n"));
        format!(
            "{target} HTTP/1.1\r\nHost: {}\r\n{}Accept: application/json, text/event-stream\r\n\
             {headers}Content-Type: application/json\r\nContent-Length: ",
            self.address,
            authorization.unwrap_or_default()
        )
    }

    /// One thread polls every connection: a thread for each would take the cores from the server.
    fn drive(&self, tool: &str, count: usize, span: Duration) -> Result<(Vec<Duration>, Duration)> {
        let target = format!("POST {}", self.path);
        let head = self.head(&target, &mcp_headers("tools/call", Some(tool)));
        let mut poll = Poll::new()?;
        let mut events = Events::with_capacity(count);
        let mut connections = Vec::new();
        for number in 0..count {
            let mut connection = Connection::open(self.stream()?, tool, number)?;
            poll.registry()
                .register(&mut connection.stream, Token(number), Interest::READABLE)?;
            connections.push(connection);
        }

        let mut times = Vec::new();
        let mut ids = 1..;
        let mut open = count;
        let started = Instant::now();
        for connection in &mut connections {
            connection.send(&head, &mut ids)?;
        }
        while open > 0 {
            poll.poll(&mut events, Some(PATIENCE))?;
            ensure!(!events.is_empty(), "no reply in {PATIENCE:?}");
            for event in &events {
                let connection = &mut connections[event.token().0];
                let Some(time) = connection.receive()? else {
                    continue;
                };
                times.push(time);
                if started.elapsed() < span {
                    connection.send(&head, &mut ids)?;
                } else {
                    poll.registry().deregister(&mut connection.stream)?;
                    open -= 1;
                }
            }
        }
        Ok((times, started.elapsed()))
    }
}

fn mcp_headers(method: &str, name: Option<&str>) -> String {
    let name = name.map(|name| format!("Mcp-Name: {name}\r\n"));
    let name = name.unwrap_or_default();
    format!("MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: {method}\r\n{name}")
}

fn mcp_request(method: &str, mut params: Value) -> Request {
    params["_meta"] = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "bench", "version": "1"},
    });
    Request::new(method, &params)
}

/// A server, and one blocking connection to it.
pub struct Client {
    stream: TcpStream,
    server: Server,
}

impl Client {
    /// The time since the server was spawned.
    pub fn age(&self) -> Duration {
        self.server.process.started.elapsed()
    }

    /// The clock runs from the first byte sent to the last byte read.
    pub fn fetch(
        &mut self,
        target: &str,
        headers: &str,
        body: &[u8],
    ) -> Result<(Duration, Vec<u8>)> {
        let head = format!(
            "{}{}\r\n\r\n",
            self.server.head(target, headers),
            body.len()
        );
        let request = [head.as_bytes(), body].concat();
        let (mut buffer, mut response, mut body) = (vec![0; 1 << 18], Vec::new(), Vec::new());
        let started = Instant::now();
        self.stream.write_all(&request)?;
        loop {
            let count = self.stream.read(&mut buffer)?;
            let time = started.elapsed();
            ensure!(count > 0, "{} hung up", self.server.process.blame());
            response.extend(&buffer[..count]);
            if let Some(whole) = json_of(&response, &mut body)? {
                return Ok((time, whole.to_vec()));
            }
        }
    }

    pub fn post(&mut self, path: &str, headers: &str, body: &[u8]) -> Result<(Duration, Value)> {
        let (time, json) = self.fetch(&format!("POST {path}"), headers, body)?;
        Ok((time, serde_json::from_slice(&json)?))
    }
}

impl Wire for Client {
    fn request(&mut self, method: &str, params: &Value) -> Result<(Duration, Value)> {
        let name = params["name"].as_str().or(params["uri"].as_str());
        let mut body = Vec::new();
        mcp_request(method, params.clone()).write(1, &mut body);
        self.post(self.server.path, &mcp_headers(method, name), &body)
    }
}

struct Connection {
    stream: mio::net::TcpStream,
    probe: Probe,
    id: u64,
    sent: Instant,
    /// The request on its way out, and then as much of the response as has come.
    message: Vec<u8>,
    body: Vec<u8>,
}

impl Connection {
    fn open(stream: TcpStream, tool: &str, number: usize) -> Result<Self> {
        stream.set_nonblocking(true)?;
        let answer = greeting(number);
        let params = json!({"name": tool, "arguments": {"text": answer}});
        Ok(Self {
            stream: mio::net::TcpStream::from_std(stream),
            probe: Probe {
                request: mcp_request("tools/call", params),
                answer,
            },
            id: 0,
            sent: Instant::now(),
            message: Vec::new(),
            body: Vec::new(),
        })
    }

    fn send(&mut self, head: &str, ids: &mut impl Iterator<Item = u64>) -> Result<()> {
        self.id = ids.next().context("out of ids")?;
        self.body.clear();
        self.probe.request.write(self.id, &mut self.body);
        self.message.clear();
        write!(self.message, "{head}{}\r\n\r\n", self.body.len())?;
        self.message.extend(&self.body);
        self.sent = Instant::now();
        self.stream.write_all(&self.message)?;
        self.message.clear();
        Ok(())
    }

    /// Reads what has come. Once that is the whole reply, checks it and returns the call's time.
    fn receive(&mut self) -> Result<Option<Duration>> {
        let mut buffer = [0; 2048];
        loop {
            let count = match self.stream.read(&mut buffer) {
                Ok(0) => bail!("it closed the connection: {}", excerpt(&self.message)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                count => count?,
            };
            self.message.extend(&buffer[..count]);
            // A short read has drained the socket.
            if count < buffer.len() {
                break;
            }
        }
        let Some(json) = json_of(&self.message, &mut self.body)? else {
            return Ok(None);
        };
        let time = self.sent.elapsed();
        let reply = Reply::parse(json)?;
        ensure!(
            reply.id == Some(self.id),
            "a stray reply: {}",
            excerpt(json)
        );
        self.probe.check(&reply)?;
        Ok(Some(time))
    }
}

/// The JSON in a whole response: its body, or the last event of its stream. None if more must come.
fn json_of<'a>(response: &[u8], body: &'a mut Vec<u8>) -> Result<Option<&'a [u8]>> {
    let mut headers = [httparse::EMPTY_HEADER; 32];
    let mut head = httparse::Response::new(&mut headers);
    let Status::Complete(start) = head.parse(response)? else {
        return Ok(None);
    };
    ensure!(head.code == Some(200), "a refusal: {}", excerpt(response));
    let header = |name| {
        head.headers
            .iter()
            .find(|it| it.name.eq_ignore_ascii_case(name))
            .map(|it| it.value)
    };

    body.clear();
    let mut rest = &response[start..];
    if let Some(length) = header("content-length") {
        let Some(whole) = rest.get(..str::from_utf8(length)?.parse()?) else {
            return Ok(None);
        };
        body.extend(whole);
    } else {
        loop {
            let chunk = httparse::parse_chunk_size(rest)
                .ok()
                .context("a bad chunk")?;
            let Status::Complete((start, size)) = chunk else {
                return Ok(None);
            };
            let end = start + usize::try_from(size)?;
            let Some(after) = rest.get(end + 2..) else {
                return Ok(None);
            };
            body.extend(&rest[start..end]);
            rest = after;
            if size == 0 {
                break;
            }
        }
    }

    if !header("content-type").is_some_and(|kind| kind.starts_with(b"text/event-stream")) {
        return Ok(Some(body));
    }
    let data = body
        .rsplit(|&byte| byte == b'\n')
        .find_map(|line| line.strip_prefix(b"data:"));
    data.context("a stream with no event").map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_response_counts_only_when_it_is_whole() {
        for response in [
            "HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\n{\"a\":1}",
            "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n8\r\ndata:{\"a\r\n6\r\n\":1}\n\n\r\n0\r\n\r\n",
        ] {
            let (response, mut body) = (response.as_bytes(), Vec::new());
            for end in 0..response.len() {
                assert_eq!(json_of(&response[..end], &mut body).unwrap(), None);
            }
            assert_eq!(
                json_of(response, &mut body).unwrap().unwrap(),
                br#"{"a":1}"#
            );
        }
    }
}
