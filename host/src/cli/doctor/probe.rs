//! Starts a server, and asks it what a client would ask first.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use cubby_catalog::RESERVED_PREFIX;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// As long as Zed waits.
const TIMEOUT: Duration = Duration::from_mins(1);

pub struct Answer {
    pub version: String,
    /// Those of plugins, and not the host's own.
    pub tools: usize,
    /// With the host's own.
    pub all_tools: usize,
    /// What it warned of on stderr.
    pub warnings: Vec<String>,
}

pub async fn list_tools(mut command: Command) -> anyhow::Result<Answer> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .context("its command does not start")?;
    let mut input = child.stdin.take().expect("stdin is piped");
    // If it has quit already, its own words say why. At the end of input, it answers and exits.
    let _ = input.write_all(opening().as_bytes()).await;
    drop(input);
    let output = tokio::time::timeout(TIMEOUT, child.wait_with_output())
        .await
        .map_err(|_| anyhow!("the server did not answer within a minute"))??;

    let stderr = String::from_utf8_lossy(&output.stderr);
    let (status, said) = (output.status, stderr.trim_end());
    ensure!(status.success(), "the server failed ({status})\n{said}");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let messages: Vec<Value> = messages
        .collect::<Result<_, _>>()
        .context("the server wrote something other than MCP to stdout")?;
    let result = |id: u8, pointer| {
        let reply = messages.iter().find(|message| message["id"] == id)?;
        reply["result"].pointer(pointer)
    };
    let version = result(1, "/serverInfo/version").and_then(Value::as_str);
    let tools = result(2, "/tools").and_then(Value::as_array);
    let tools = tools.context("the server gave no list of tools")?;
    let names = tools.iter().filter_map(|tool| tool["name"].as_str());
    let warnings = said.lines().filter_map(|it| it.strip_prefix("warning: "));
    Ok(Answer {
        version: version.context("the server gave no handshake")?.to_owned(),
        tools: names.filter(|it| !it.starts_with(RESERVED_PREFIX)).count(),
        all_tools: tools.len(),
        warnings: warnings.map(str::to_owned).collect(),
    })
}

fn opening() -> String {
    let client = json!({ "name": "cubby doctor", "version": env!("CARGO_PKG_VERSION") });
    let params =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/list" }),
    ];
    messages.map(|message| format!("{message}\n")).concat()
}
