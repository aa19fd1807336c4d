//! An MCP server on stdio, with no MCP library in between, so that it can also misbehave.
//!
//! `REVISION` is what it speaks, and `START` names a file that it reads as it starts.

mod tools;

use std::io::{self, Write};
use std::{env, fs};

use serde_json::{Value, json};

const STATELESS: &str = "2026-07-28";

#[derive(Default)]
struct Server {
    revision: String,
    count: u64,
    has_grown: bool,
    /// Whether it announces a change whenever it is listed.
    nags: bool,
    /// The id of the call that `release` answers.
    held: Option<Value>,
    /// Every request and notification so far.
    heard: Vec<Value>,
}

fn main() -> io::Result<()> {
    if let Ok(file) = env::var("START") {
        eprintln!("started with {}", fs::read_to_string(file)?);
    }
    writeln!(io::stdout(), "Listening on stdio")?;
    let revision = env::var("REVISION").unwrap_or("2025-06-18".into());
    let mut server = Server {
        revision,
        ..Server::default()
    };
    while let Some(message) = receive() {
        server.heard.push(message.clone());
        if let (Some(id), Some(method)) = (message.get("id"), message["method"].as_str()) {
            match server.answer(id, method, &message["params"]) {
                Ok(Value::Null) => {}
                Ok(result) => send(json!({"id": id, "result": result})),
                Err(code) => send(json!({"id": id, "error": {"code": code, "message": "No."}})),
            }
        }
    }
    Ok(())
}

impl Server {
    /// Null stands for no answer yet.
    fn answer(&mut self, id: &Value, method: &str, params: &Value) -> Result<Value, i32> {
        let capabilities = json!({"tools": {}, "prompts": {}, "resources": {"subscribe": true}, "completions": {}});
        let info = json!({"name": "server", "version": "1.2.3"});
        Ok(match method {
            "initialize" if self.revision != STATELESS => json!({
                "protocolVersion": self.revision, "capabilities": capabilities,
                "serverInfo": info, "instructions": "Count first.",
            }),
            "server/discover" if self.revision == STATELESS => json!({
                "resultType": "complete", "supportedVersions": [STATELESS], "capabilities": capabilities,
                "instructions": "Count first.", "ttlMs": 0, "cacheScope": "private", "_meta": {"io.modelcontextprotocol/serverInfo": info},
            }),
            "ping" | "resources/subscribe" | "resources/unsubscribe" => json!({}),
            "subscriptions/listen" => Value::Null,
            "tools/list" => self.list_tools(params["cursor"].is_string()),
            "tools/call" => return self.call(id, params),
            "tasks/result" => tools::text(format!("{} has ended", params["taskId"])),
            "prompts/list" => {
                json!({"prompts": [{"name": "greet", "arguments": [{"name": "who"}]}]})
            }
            "prompts/get" => {
                let content = json!({"type": "text", "text": params["arguments"]["who"]});
                json!({"messages": [{"role": "assistant", "content": content}]})
            }
            "resources/list" => json!({"resources": [{"uri": "count://now", "name": "count"}]}),
            "resources/read" => json!({"contents": [
                {"uri": params["uri"], "text": self.count.to_string()},
                {"uri": params["uri"], "blob": "AAE="},
            ]}),
            "completion/complete" => {
                json!({"completion": {"values": [params["argument"]["value"]]}})
            }
            _ => return Err(-32601),
        })
    }
}

fn receive() -> Option<Value> {
    serde_json::from_str(&io::stdin().lines().next()?.ok()?).ok()
}

fn send(mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    let mut out = io::stdout();
    writeln!(out, "{message}").unwrap();
}
