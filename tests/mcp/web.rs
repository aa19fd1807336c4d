//! An HTTP server under test, and a client with no manners of its own.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::request;
use crate::support::{Client, DEADLINE, LATEST, Sandbox, eventually};

pub struct Server {
    pub process: Client,
    pub address: String,
}

impl Server {
    pub fn open(sandbox: &Sandbox) -> Self {
        Self::start(sandbox, &["--no-auth"])
    }

    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::of(sandbox.spawn(sandbox.command(["serve", "--http", "0"]).args(flags)))
    }

    /// Waits until `process` listens.
    pub fn of(process: Client) -> Self {
        let address = eventually("the server's address", || {
            let stderr = process.stderr();
            Some(
                stderr
                    .split_once("Listening on http")?
                    .1
                    .split_once("://")?
                    .1
                    .split_once("/mcp")?
                    .0
                    .to_owned(),
            )
        });
        Self { process, address }
    }

    pub fn request(&self, method: &str, path: &str) -> Request {
        Request::new(&self.address, method, path)
    }

    pub fn post(&self, body: impl ToString) -> Request {
        self.request("POST", "/mcp").body(body)
    }

    /// A well-formed request of 2026-07-28.
    pub fn stateless(&self, method: &str, mut params: Value) -> Request {
        let meta = &mut params["_meta"];
        meta["io.modelcontextprotocol/protocolVersion"] = LATEST.into();
        meta["io.modelcontextprotocol/clientCapabilities"] = super::with_tasks();
        let name = ["name", "uri", "taskId"]
            .iter()
            .find_map(|key| params[key].as_str());
        let post = self.post(request(1, method, params.clone()));
        let post = post
            .header("mcp-protocol-version", LATEST)
            .header("mcp-method", method);
        name.into_iter()
            .fold(post, |post, name| post.header("mcp-name", name))
    }

    pub fn initialize(&self, revision: &str) -> Request {
        let params = json!({ "protocolVersion": revision, "capabilities": { "elicitation": {} } });
        self.post(request(0, "initialize", params))
    }
}

/// A server, and callers who each have a token.
pub struct Team {
    pub server: Server,
    tokens: BTreeMap<&'static str, String>,
}

impl Team {
    pub fn of(sandbox: &Sandbox, names: impl IntoIterator<Item = &'static str>) -> Self {
        let token = |name| (name, sandbox.cubby(["token", "create", name]).ok());
        Self {
            tokens: names.into_iter().map(token).collect(),
            server: Server::start(sandbox, &[]),
        }
    }

    pub fn send(&self, caller: &str, request: Request) -> Response {
        Response::read(self.start(caller, request))
    }

    pub fn start(&self, caller: &str, request: Request) -> TcpStream {
        request.token(self.tokens[caller].trim()).start()
    }

    pub fn ask(&self, caller: &str, method: &str, params: Value) -> Response {
        self.send(caller, self.server.stateless(method, params))
    }

    #[track_caller]
    pub fn call(&self, caller: &str, tool: &str, arguments: Value) -> Value {
        let params = super::call(tool, arguments);
        self.ask(caller, "tools/call", params).result()
    }
}

pub struct Request {
    address: String,
    line: String,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    /// With no headers but `Host`.
    pub fn new(address: &str, method: &str, path: &str) -> Self {
        Self {
            address: address.to_owned(),
            line: format!("{method} {path}"),
            headers: BTreeMap::from([("host".into(), address.to_owned())]),
            body: Vec::new(),
        }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.into(), value.into());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub fn session(self, id: &str) -> Self {
        self.header("mcp-session-id", id)
    }

    pub fn body(mut self, body: impl ToString) -> Self {
        self.body = body.to_string().into();
        let length = self.body.len().to_string();
        self.header("content-type", "application/json")
            .header("content-length", &length)
    }

    /// Sends the request and reads nothing. HTTP/1.0 spares the tests chunks.
    pub fn start(self) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let headers: String = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"))
            .collect();
        let head = format!("{} HTTP/1.0\r\n{headers}\r\n", self.line);
        stream
            .write_all(&[head.as_bytes(), &self.body].concat())
            .unwrap();
        stream
    }

    pub fn send(self) -> Response {
        Response::read(self.start())
    }
}

pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<String, String>,
    body: BufReader<TcpStream>,
}

impl Response {
    pub fn read(stream: TcpStream) -> Self {
        let mut body = BufReader::new(stream);
        let mut head = body
            .by_ref()
            .lines()
            .map(Result::unwrap)
            .take_while(|line| !line.is_empty());
        let status = head
            .next()
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .parse()
            .unwrap();
        let headers = head.map(|line| {
            let (name, value) = line.split_once(": ").unwrap();
            (name.to_owned(), value.to_owned())
        });
        Self {
            status,
            headers: headers.collect(),
            body,
        }
    }

    #[track_caller]
    pub fn json(self) -> Value {
        assert_eq!(self.headers["content-type"], "application/json");
        serde_json::from_reader(self.body).unwrap()
    }

    pub fn text(self) -> String {
        std::io::read_to_string(self.body).unwrap()
    }

    #[track_caller]
    pub fn result(self) -> Value {
        let mut reply = self.json();
        assert!(reply["result"].is_object(), "{reply}");
        reply["result"].take()
    }

    /// The status, and the code of the JSON-RPC error.
    #[track_caller]
    pub fn failure(self) -> (u16, i64) {
        (self.status, self.json()["error"]["code"].as_i64().unwrap())
    }

    pub fn session(mut self) -> String {
        self.headers.remove("mcp-session-id").unwrap()
    }

    /// The data of the next event, or none if the stream ends first.
    pub fn data(&mut self) -> Option<String> {
        assert_eq!(self.headers["content-type"], "text/event-stream");
        let mut lines = self.body.by_ref().lines().map(Result::unwrap);
        lines.find_map(|line| Some(line.strip_prefix("data: ")?.to_owned()))
    }

    #[track_caller]
    pub fn message(&mut self) -> Value {
        serde_json::from_str(&self.data().expect("the stream has ended")).unwrap()
    }
}
