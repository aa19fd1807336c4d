//! The three kinds of request that may take more than one round.

use std::collections::BTreeMap;

use cubby_catalog::{ServedTool, View};
use cubby_gate::Gate;
use cubby_gate::approval::canonical;
use cubby_model::{CallError, Contents, Conversation, Json, Output, Request};
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Work {
    Tool(ToolCall),
    Read {
        uri: String,
    },
    Prompt {
        name: String,
        arguments: BTreeMap<String, String>,
    },
}

#[derive(Clone)]
pub struct ToolCall {
    pub name: String,
    pub arguments: Json,
}

pub enum WorkResult {
    Output(Output),
    Contents { uri: String, contents: Contents },
    Conversation(Conversation),
}

impl Work {
    pub fn tool<'s>(&self, view: View<'s, '_>) -> Option<&'s ServedTool> {
        match self {
            Self::Tool(call) => view.tool(&call.name).ok(),
            Self::Read { .. } | Self::Prompt { .. } => None,
        }
    }

    pub async fn attempt(&self, gate: &Gate, request: &Request) -> Result<WorkResult, CallError> {
        match self {
            Self::Tool(call) => {
                let output = gate.call_tool(request, &call.name, &call.arguments).await?;
                Ok(WorkResult::Output(output))
            }
            Self::Read { uri } => {
                let contents = Box::pin(gate.read_resource(request, uri)).await?;
                let uri = uri.clone();
                Ok(WorkResult::Contents { uri, contents })
            }
            Self::Prompt { name, arguments } => {
                let arguments = arguments.clone().into_iter().collect();
                let conversation = Box::pin(gate.get_prompt(request, name, arguments)).await?;
                Ok(WorkResult::Conversation(conversation))
            }
        }
    }

    /// The same for every round of one request, however the client spells its JSON.
    pub fn identity(&self) -> Value {
        match self {
            Self::Tool(call) => {
                let canonical = canonical(&call.arguments).ok();
                json!([
                    "tool",
                    call.name,
                    canonical.as_ref().unwrap_or(&call.arguments).get()
                ])
            }
            Self::Read { uri } => json!(["resource", uri]),
            Self::Prompt { name, arguments } => json!(["prompt", name, arguments]),
        }
    }
}
