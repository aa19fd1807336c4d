//! JSON-RPC over a server's stdio, with no MCP library in between.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, ExitStatus, Stdio},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::Instant,
};

use serde_json::{Value, json};

use super::{DEADLINE, Sandbox, run::Process};

pub const LATEST: &str = "2026-07-28";
/// The last revision that has `initialize`.
pub const WITH_HANDSHAKE: &str = "2025-11-25";

type Answerer = Box<dyn FnMut(&str, &Value) -> Value + Send>;

/// Dropping it kills the server.
pub struct Client {
    process: Process,
    input: Option<Sender<Vec<u8>>>,
    output: Receiver<Vec<u8>>,
    /// What has come that nobody has asked for yet, oldest first.
    pub unread: Vec<Value>,
    /// The result of `initialize`.
    pub initialized: Value,
    /// What each request of the latest revision carries in its `_meta`.
    meta: Value,
    answerer: Option<Answerer>,
    last_id: u64,
    _sandbox: Sandbox,
}

impl Client {
    pub(super) fn spawn(command: &mut Command, sandbox: Sandbox) -> Self {
        let mut process = Process::spawn(command.stdin(Stdio::piped()).stdout(Stdio::piped()));
        let mut stdin = process.child.stdin.take().unwrap();
        let stdout = BufReader::new(process.child.stdout.take().unwrap());
        // Threads, so that a server that stops reading or writing runs into the deadline.
        let (input, chunks) = mpsc::channel::<Vec<u8>>();
        thread::spawn(move || chunks.iter().try_for_each(|chunk| stdin.write_all(&chunk)));
        let (lines, output) = mpsc::channel();
        thread::spawn(move || {
            stdout
                .split(b'\n')
                .map_while(Result::ok)
                .try_for_each(|line| lines.send(line))
        });
        Self {
            process,
            input: Some(input),
            output,
            unread: Vec::new(),
            initialized: Value::Null,
            meta: json!({}),
            answerer: None,
            last_id: 0,
            _sandbox: sandbox,
        }
    }

    /// Speaks `revision` from here on, after its handshake if it has one.
    #[track_caller]
    pub fn open(&mut self, revision: &str, capabilities: Value) {
        self.open_as("tests", revision, capabilities);
    }

    /// As [`Self::open`], with this `clientInfo.name`.
    #[track_caller]
    pub fn open_as(&mut self, name: &str, revision: &str, capabilities: Value) {
        let info = json!({"name": name, "version": "1"});
        if revision == LATEST {
            self.meta = json!({
                "io.modelcontextprotocol/protocolVersion": revision,
                "io.modelcontextprotocol/clientCapabilities": capabilities,
                "io.modelcontextprotocol/clientInfo": info,
            });
        } else {
            let params = json!({"protocolVersion": revision, "capabilities": capabilities, "clientInfo": info});
            self.initialized = self.result("initialize", params);
            self.notify("notifications/initialized", json!({}));
        }
    }

    /// Has `answerer` give the result for each question's method and params, in either revision's form.
    pub fn answer_with(&mut self, answerer: impl FnMut(&str, &Value) -> Value + Send + 'static) {
        self.answerer = Some(Box::new(answerer));
    }

    /// The text of a tool's result, given that it is no error.
    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert!(
            result["content"].is_array() && result["isError"] != true,
            "{tool}: {result}"
        );
        text(&result)
    }

    /// The text of a tool's result, given that it is an error.
    #[track_caller]
    pub fn fails(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments);
        assert!(result["isError"] == true, "{tool} did not fail: {result}");
        text(&result)
    }

    /// A tool's whole result.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    #[track_caller]
    pub fn tool_names(&mut self) -> Vec<String> {
        let list = self.result("tools/list", json!({}));
        list["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    pub fn result(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response.get("result").is_some(), "{method}: {response}");
        response["result"].take()
    }

    #[track_caller]
    pub fn error(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(
            response.get("error").is_some(),
            "{method} did not fail: {response}"
        );
        response["error"].take()
    }

    /// The whole response. With an answerer, the one after the last round of questions.
    #[track_caller]
    pub fn request(&mut self, method: &str, mut params: Value) -> Value {
        loop {
            let id = self.start(method, params.clone());
            let response = self.response(id);
            let result = &response["result"];
            let (Some(answerer), Some("input_required")) =
                (&mut self.answerer, result["resultType"].as_str())
            else {
                return response;
            };
            params["inputResponses"] = json!({});
            for (key, question) in result["inputRequests"].as_object().into_iter().flatten() {
                params["inputResponses"][key] =
                    answerer(question["method"].as_str().unwrap(), &question["params"]);
            }
            if let Some(state) = result.get("requestState") {
                params["requestState"] = state.clone();
            }
        }
    }

    /// Sends a request without waiting, and returns its id.
    pub fn start(&mut self, method: &str, mut params: Value) -> u64 {
        for (key, value) in self.meta.as_object().unwrap() {
            if params["_meta"].get(key).is_none() {
                params["_meta"][key] = value.clone();
            }
        }
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn start_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.start("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Answers a request from the server.
    pub fn respond(&self, request: &Value, result: Value) {
        self.send(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }

    pub fn send(&self, message: &Value) {
        self.send_raw(format!("{message}\n"));
    }

    /// Sends exactly these bytes: no line end is added.
    pub fn send_raw(&self, bytes: impl Into<Vec<u8>>) {
        // If the server is gone, the next wait says so with its stderr.
        self.input
            .as_ref()
            .expect("the input is closed")
            .send(bytes.into())
            .ok();
    }

    /// Waits for the whole response to the request `id`.
    #[track_caller]
    pub fn response(&mut self, id: impl Into<Value>) -> Value {
        let id = id.into();
        self.wait_for(|message| {
            message.is_object() && message["id"] == id && message.get("method").is_none()
        })
    }

    /// Waits for a notification or request from the server.
    #[track_caller]
    pub fn incoming(&mut self, method: &str) -> Value {
        self.wait_for(|message| message["method"] == method)
    }

    /// Takes the oldest message that is `wanted`. Others stay in `unread`.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unread.iter().position(&wanted) {
            return self.unread.remove(index);
        }
        let deadline = Instant::now() + DEADLINE;
        loop {
            let message = match self
                .output
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            {
                Ok(line) => parse(&line),
                Err(error) => panic!(
                    "{error}\nunread: {}\nstderr: {}",
                    json!(self.unread),
                    self.stderr()
                ),
            };
            if wanted(&message) {
                return message;
            }
            match (
                &mut self.answerer,
                message["method"].as_str(),
                message.get("id"),
            ) {
                (Some(answerer), Some(method), Some(_)) => {
                    let result = answerer(method, &message["params"]);
                    self.respond(&message, result);
                }
                _ => self.unread.push(message),
            }
        }
    }

    /// Ends the input and waits for the server to exit. Its last messages are then in `unread`.
    #[track_caller]
    pub fn close(&mut self) -> ExitStatus {
        self.input = None;
        let status = self.process.wait();
        while let Ok(line) = self.output.recv_timeout(DEADLINE) {
            self.unread.push(parse(&line));
        }
        status
    }

    /// What the server has written to stderr so far.
    pub fn stderr(&self) -> String {
        self.process.stderr()
    }

    /// The most memory that the server has had resident. Only Linux tells it so.
    pub fn peak_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let mut words = status.split_whitespace().skip_while(|it| *it != "VmHWM:");
        words.nth(1).unwrap().parse::<u64>().unwrap() >> 10
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }
}

/// The text blocks of a tool's result, one a line.
pub fn text(result: &Value) -> String {
    let blocks = result["content"].as_array().into_iter().flatten();
    blocks
        .filter_map(|block| block["text"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
fn parse(line: &[u8]) -> Value {
    serde_json::from_slice(line).unwrap_or_else(|error| {
        panic!(
            "stdout is for messages only ({error}): {}",
            String::from_utf8_lossy(line)
        )
    })
}
