//! The host's own tools, for clients that have neither tasks nor resources.

use std::sync::LazyLock;

use cubby_model::{Effect, Label, Output, TaskSupport, Tool};
use cubby_schema::Schema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reply;
use super::error::Result;
use super::exchange::Exchange;
use super::questions::Answers;
use super::wire::params::typed;
use super::work::{ToolCall, Work};

// The catalog serves no plugin's tool under a name that starts with `cubby_`.
pub const WAIT_TASK: &str = "cubby_wait_task";
pub const CANCEL_TASK: &str = "cubby_cancel_task";
pub const READ_RESULT: &str = "cubby_read_result";

pub static ALL: LazyLock<[Tool; 3]> = LazyLock::new(|| {
    let id = json!({ "type": "string" });
    [
        tool(
            WAIT_TASK,
            Effect::Reads,
            "Waits for a task that another tool started, and returns its result or its progress.",
            json!({ "id": id }),
        ),
        tool(
            CANCEL_TASK,
            Effect::Overwrites,
            "Stops a task that another tool started.",
            json!({ "id": id }),
        ),
        tool(
            READ_RESULT,
            Effect::Reads,
            "Reads a further part of a result that was too long to return whole.",
            json!({ "id": id, "part": { "type": "integer", "minimum": 1 } }),
        ),
    ]
});

static SCHEMAS: LazyLock<[Schema; 3]> = LazyLock::new(|| {
    let compile = |tool: &Tool| Schema::compile(&tool.input_schema).expect("the schema is valid");
    ALL.each_ref().map(compile)
});

pub fn includes(name: &str) -> bool {
    matches!(name, WAIT_TASK | CANCEL_TASK | READ_RESULT)
}

fn tool(name: &str, effect: Effect, description: &str, properties: Value) -> Tool {
    let required: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys())
        .collect();
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    Tool {
        label: Label {
            name: name.to_owned(),
            description: Some(description.to_owned()),
            ..Label::default()
        },
        effect,
        input_schema: serde_json::value::to_raw_value(&schema).expect("a value is JSON"),
        output_schema: None,
        task: TaskSupport::Never,
    }
}

#[derive(Deserialize)]
struct Task {
    id: String,
}

#[derive(Deserialize)]
struct PartArguments {
    id: String,
    part: usize,
}

impl Exchange {
    pub async fn call_own_tool(
        &self,
        call: &ToolCall,
        work: &Work,
        given: Answers,
    ) -> Result<Reply> {
        let index = ALL.iter().position(|tool| tool.label.name == call.name);
        let coerced = index.and_then(|index| SCHEMAS[index].coerce(&call.arguments).ok());
        let arguments = Some(coerced.as_deref().unwrap_or(&call.arguments));
        let output = match call.name.as_str() {
            WAIT_TASK => {
                let Task { id } = typed(arguments, "arguments")?;
                return self.resume_following(&id, work, given).await;
            }
            CANCEL_TASK => {
                let Task { id } = typed(arguments, "arguments")?;
                Output::text(self.cancel_and_report(&id).await?)
            }
            _ => {
                let PartArguments { id, part } = typed(arguments, "arguments")?;
                self.read_part(&id, part).await?
            }
        };
        Ok(self.tool_reply(&output, None))
    }
}
