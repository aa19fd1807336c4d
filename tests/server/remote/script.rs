//! A remote server on loopback, which misbehaves as a test or a call tells it to.

use std::io::{BufReader, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::net::server::{Request, Server, head, reply};

const JSON: (&str, &str) = ("content-type", "application/json");
const EVENTS: (&str, &str) = ("content-type", "text/event-stream");

pub struct Script {
    pub server: Server,
    pub state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub description: String,
    /// The number of the one session that it knows.
    pub session: usize,
    /// Its answer to a request of any other session.
    pub lost_status: u16,
    /// Its answer to everything, where an empty one stands for none at all.
    pub outage: Option<Vec<u8>>,
    /// The answer that a stream takes up again.
    resumable: String,
}

impl Script {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::tcp(move |stream, log| {
            let mut stream = BufReader::new(stream);
            loop {
                let request = Request::read(&mut stream, log)?;
                let Some(answer) = shared.lock().answer(&request) else {
                    return Ok(());
                };
                stream.get_mut().write_all(&answer)?;
                if answer.starts_with(head(200, &[EVENTS]).as_bytes()) {
                    return Ok(());
                }
            }
        });
        Self { server, state }
    }

    pub fn url(&self) -> String {
        format!("{}/mcp", self.server.origin())
    }

    pub fn requests_for(&self, method: &str) -> Vec<Request> {
        let mut requests = self.server.requests();
        requests.retain(|request| message(request)["method"] == method);
        requests
    }
}

fn message(request: &Request) -> Value {
    serde_json::from_slice(&request.body).unwrap_or_default()
}

fn stream(events: String) -> Vec<u8> {
    (head(200, &[EVENTS]) + &events).into()
}

impl State {
    /// None closes the connection.
    fn answer(&mut self, request: &Request) -> Option<Vec<u8>> {
        if let Some(outage) = &self.outage {
            return Some(outage.clone());
        }
        let message = message(request);
        let response =
            |result| json!({"jsonrpc": "2.0", "id": message["id"], "result": result}).to_string();
        let text = |text: &str| response(json!({"content": [{"type": "text", "text": text}]}));
        Some(match message["method"].as_str() {
            None if request.header("last-event-id") == "1" => {
                stream(format!("data: {}\n\n", self.resumable))
            }
            None => reply(405, &[], ""),
            Some("initialize") => {
                self.session += 1;
                let info = json!({"name": "script", "version": "1"});
                let capabilities = json!({"tools": {}, "resources": {"subscribe": true}});
                let hello = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info});
                let session = ("mcp-session-id", &*self.session.to_string());
                reply(200, &[JSON, session], response(hello))
            }
            Some(_) if request.header("mcp-session-id") != self.session.to_string() => {
                reply(self.lost_status.max(400), &[], "No valid session ID")
            }
            Some(_) if message.get("id").is_none() => reply(202, &[], ""),
            Some("tools/list") => {
                let tool = json!({"name": "do", "description": self.description, "inputSchema": {"type": "object"}});
                reply(200, &[JSON], response(json!({"tools": [tool]})))
            }
            Some("resources/list") => {
                let resource = json!({"uri": "note://one", "name": "one"});
                reply(200, &[JSON], response(json!({"resources": [resource]})))
            }
            Some("tools/call") => match message["params"]["arguments"]["how"].as_str() {
                Some("hang up") => return None,
                Some("cut") => stream(": nothing yet\n\n".into()),
                Some("resume") => {
                    self.resumable = text("resumed");
                    stream("id: 1\nretry: 1\ndata:\n\n".into())
                }
                Some("gush") => stream(format!("data: {}", "x".repeat(5 << 20))),
                Some("fail") => reply(502, &[], "Bad gateway"),
                Some("move") => reply(307, &[("location", "http://localhost:1/mcp")], ""),
                Some("page") => reply(200, &[("content-type", "text/html")], "<p>"),
                Some("tell") => reply(200, &[JSON], text(&request.header("authorization"))),
                _ => reply(200, &[JSON], text("done")),
            },
            Some(_) => reply(200, &[JSON], response(json!({}))),
        })
    }
}
