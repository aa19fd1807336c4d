//! `cubby call`: one tool call, by the same path as a client's.

use std::io::{self, Read};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use cubby_catalog::ServedTool;
use cubby_config::{Home, nearest};
use cubby_gate::Gate;
use cubby_model::{
    CallError, Caller, Json, Level, Output, PluginName, Progress, Request, Sink, TaskSupport,
    Workspace,
};
use cubby_protocol::Revision;
use cubby_protocol::wire::results::add_text_form;
use indicatif::ProgressBar;
use itertools::Itertools;
use serde_json::Value;
use serde_json::value::RawValue;

use super::failure::Hint;
use super::output::{self, Format};
use super::{installed, progress};

/// What a shell reports for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub struct Args {
    /// The tool's name, as `cubby inspect` shows it
    tool: String,
    /// The arguments as a JSON object, or - to read them from stdin
    #[arg(value_name = "JSON", default_value = "{}")]
    arguments: String,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let catalog = installed::open_with_project(home)?;
        let limit = catalog.snapshot().config.limits.message_size;
        let arguments = read(self.arguments, limit)?;
        let gate = Gate::new(catalog);
        let output = tokio::select! {
            output = call(&gate, &self.tool, &arguments) => Some(output),
            Ok(()) = tokio::signal::ctrl_c() => None,
        };
        let Some(mut output) = output.transpose()? else {
            return Ok(INTERRUPTED.into());
        };
        if !self.format.json {
            add_text_form(&mut output, Revision::V2026_07_28);
        }
        let result = cubby_protocol::output_json(&output)?;
        match (self.format.json, output.is_error) {
            (true, _) => output::json(&result)?,
            (false, true) => output::note(text_of(&result)?),
            (false, false) => output::data(&text_of(&result)?)?,
        }
        Ok(u8::from(output.is_error).into())
    }
}

fn read(mut text: String, limit: u64) -> anyhow::Result<Json> {
    if text == "-" {
        let mut bytes = Vec::new();
        io::stdin()
            .take(limit + 1)
            .read_to_end(&mut bytes)
            .context("can't read stdin")?;
        ensure!(
            bytes.len() as u64 <= limit,
            "the arguments are over `message_size`, {limit} bytes"
        );
        text = String::from_utf8(bytes).context("the arguments are not UTF-8")?;
    }
    serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .context("the arguments are not JSON")
        .hint(r#"give an object in single quotes, such as '{"text": "hello"}'"#)
}

async fn call(gate: &Gate, name: &str, arguments: &RawValue) -> anyhow::Result<Output> {
    let mut snapshot = installed::load_claimants(gate.catalog(), name).await;
    if snapshot.tool(name).is_err() {
        // What was meant may be any plugin's.
        snapshot = installed::load(gate.catalog()).await;
    }
    let tool = snapshot.tool(name).or_else(|error| {
        Err(error).hint(
            match nearest(name, snapshot.tools().map(|tool| &*tool.name)) {
                Some(tool) => format!("did you mean {tool}?"),
                None => "`cubby inspect PLUGIN` shows a plugin's tools".to_owned(),
            },
        )
    })?;
    let spinner = progress::spinner(format!("Calling {}", output::one_line(name)));
    to_its_end(gate, tool, arguments, Some(Arc::new(TerminalSink(spinner)))).await
}

/// Calls a tool as the local user, through all the rounds that need no client.
pub async fn to_its_end(
    gate: &Gate,
    tool: &ServedTool,
    arguments: &RawValue,
    sink: Option<Arc<dyn Sink>>,
) -> anyhow::Result<Output> {
    let name = &*tool.name;
    let mut request = Request {
        in_task: tool.tool().task != TaskSupport::Never,
        sink,
        ..Request::new(Caller::Local, Workspace::WorkingDirectory)
    };
    loop {
        match gate.call_tool(&request, name, arguments).await {
            Ok(output) => return Ok(output),
            Err(CallError::NeedsTask(round)) if !request.in_task => {
                (request.in_task, request.round) = (true, *round);
            }
            Err(CallError::NeedsInput(_)) => {
                return Err(anyhow!(
                    "{name} has a question that only an MCP client can answer"
                ))
                .hint("call it from a client: `cubby setup` connects one");
            }
            Err(stop) => return Ok(Output::error(stop.to_string())),
        }
    }
}

/// A result's text, with a line in place of each block that has none.
fn text_of(result: &RawValue) -> anyhow::Result<String> {
    #[derive(serde::Deserialize)]
    struct Parts {
        content: Vec<Value>,
    }
    let parts: Parts = serde_json::from_str(result.get())?;
    let mut lines = parts.content.iter().map(|block| {
        let inner = block.get("resource").unwrap_or(block);
        if let Some(text) = inner["text"].as_str() {
            return text.to_owned();
        }
        let facts = [&block["type"], &inner["mimeType"], &inner["uri"]];
        let facts = output::list(facts.into_iter().filter_map(Value::as_str));
        format!("[{facts}: shown with --json]")
    });
    Ok(lines.join("\n"))
}

/// Shows progress and the plugin's log on stderr.
struct TerminalSink(ProgressBar);

impl Sink for TerminalSink {
    fn progress(&self, progress: Progress) {
        let total = progress
            .total
            .map(|it| format!("/{it}"))
            .unwrap_or_default();
        let message = progress.message.unwrap_or_default();
        let line = format!("[{}{total}] {message}", progress.done);
        let line = output::one_line(line.trim_end());
        if self.0.is_hidden() {
            output::note(line);
        } else {
            self.0.set_message(line);
        }
    }

    fn log(&self, plugin: &PluginName, level: Level, message: &str) {
        if level > Level::Debug {
            let line = format!("[{plugin}] {}", output::indented(message));
            self.0.suspend(|| output::note(line));
        }
    }
}
