//! A server's results as MCP writes them, and what they are in the shared types. Fields that
//! cubby doesn't know are kept.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use cubby_model::{
    Body, Content, Contents, Conversation, Document, Effect, Json, Label, Link, Message, Object,
    Output, Page, Prompt, PromptArgument, Role, TaskSupport, Tool,
};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::value::to_raw_value;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct WrittenLabel {
    name: String,
    title: Option<String>,
    description: Option<String>,
    #[serde(flatten)]
    extra: Object,
}

impl From<WrittenLabel> for Label {
    fn from(label: WrittenLabel) -> Self {
        let older_title = || label.extra.get("annotations")?.get("title")?.as_str();
        Self {
            name: label.name,
            title: label.title.or_else(|| older_title().map(str::to_owned)),
            description: label.description,
            extra: label.extra,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenTool {
    input_schema: Option<Object>,
    output_schema: Option<Object>,
    #[serde(default)]
    execution: Value,
    #[serde(flatten)]
    label: WrittenLabel,
}

impl From<WrittenTool> for Tool {
    fn from(tool: WrittenTool) -> Self {
        Self {
            label: tool.label.into(),
            effect: Effect::Unknown,
            input_schema: raw(&tool.input_schema.unwrap_or_default().into()),
            output_schema: tool.output_schema.map(|schema| raw(&schema.into())),
            // Where it is optional, a plain call does the same.
            task: match tool.execution["taskSupport"].as_str() {
                Some("required") => TaskSupport::Required,
                _ => TaskSupport::Never,
            },
        }
    }
}

#[derive(Deserialize)]
pub struct WrittenPrompt {
    arguments: Option<Vec<WrittenArgument>>,
    #[serde(flatten)]
    label: WrittenLabel,
}

#[derive(Deserialize)]
struct WrittenArgument {
    required: Option<bool>,
    #[serde(flatten)]
    label: WrittenLabel,
}

impl From<WrittenPrompt> for Prompt {
    fn from(prompt: WrittenPrompt) -> Self {
        let argument = |argument: WrittenArgument| PromptArgument {
            label: argument.label.into(),
            required: argument.required.unwrap_or(false),
        };
        Self {
            label: prompt.label.into(),
            arguments: prompt
                .arguments
                .into_iter()
                .flatten()
                .map(argument)
                .collect(),
        }
    }
}

/// A resource or a template.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenLink {
    #[serde(alias = "uriTemplate")]
    uri: String,
    mime_type: Option<String>,
    #[serde(flatten)]
    label: WrittenLabel,
}

impl From<WrittenLink> for Link {
    fn from(link: WrittenLink) -> Self {
        Self {
            uri: link.uri,
            mime_type: link.mime_type,
            label: link.label.into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenPage {
    resources: Vec<WrittenLink>,
    next_cursor: Option<String>,
}

impl From<WrittenPage> for Page {
    fn from(page: WrittenPage) -> Self {
        Self {
            links: page.resources.into_iter().map(Into::into).collect(),
            next: page.next_cursor.filter(|cursor| !cursor.is_empty()),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WrittenOutput {
    content: Option<Vec<Object>>,
    structured_content: Option<Value>,
    is_error: Option<bool>,
    #[serde(flatten)]
    extra: Object,
}

impl From<WrittenOutput> for Output {
    fn from(output: WrittenOutput) -> Self {
        Self {
            content: output.content.into_iter().flatten().map(content).collect(),
            structured: output.structured_content.as_ref().map(raw),
            is_error: output.is_error.unwrap_or(false),
            extra: without_protocol_keys(output.extra),
        }
    }
}

#[derive(Deserialize)]
pub struct WrittenContents {
    contents: Vec<WrittenDocument>,
    #[serde(flatten)]
    extra: Object,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WrittenDocument {
    uri: String,
    mime_type: Option<String>,
    text: Option<String>,
    #[serde(default, deserialize_with = "base64")]
    blob: Vec<u8>,
    #[serde(flatten)]
    extra: Object,
}

impl From<WrittenContents> for Contents {
    fn from(contents: WrittenContents) -> Self {
        let document = |document: WrittenDocument| Document {
            uri: document.uri,
            mime_type: document.mime_type,
            body: document.text.map_or(Body::Bytes(document.blob), Body::Text),
            extra: document.extra,
        };
        Self {
            documents: contents.contents.into_iter().map(document).collect(),
            extra: without_protocol_keys(contents.extra),
        }
    }
}

#[derive(Deserialize)]
pub struct WrittenConversation {
    messages: Vec<WrittenMessage>,
    #[serde(flatten)]
    extra: Object,
}

#[derive(Deserialize)]
struct WrittenMessage {
    role: String,
    content: Object,
}

impl From<WrittenConversation> for Conversation {
    fn from(conversation: WrittenConversation) -> Self {
        let message = |message: WrittenMessage| Message {
            role: match message.role.as_str() {
                "assistant" => Role::Assistant,
                _ => Role::User,
            },
            content: content(message.content),
        };
        Self {
            messages: conversation.messages.into_iter().map(message).collect(),
            extra: without_protocol_keys(conversation.extra),
        }
    }
}

#[derive(Deserialize)]
pub struct WrittenCompletion {
    completion: WrittenValues,
}

#[derive(Deserialize)]
struct WrittenValues {
    values: Vec<String>,
}

impl From<WrittenCompletion> for Vec<String> {
    fn from(written: WrittenCompletion) -> Self {
        written.completion.values
    }
}

fn content(mut block: Object) -> Content {
    let is_plain_text = block.len() == 2 && block.get("type") == Some(&json!("text"));
    match block.get_mut("text") {
        Some(Value::String(text)) if is_plain_text => Content::Text(std::mem::take(text)),
        _ => Content::Other(block),
    }
}

/// Those are between the server and cubby, such as the id of the server's task.
fn without_protocol_keys(mut extra: Object) -> Object {
    if let Some(Value::Object(meta)) = extra.get_mut("_meta") {
        meta.retain(|key, _| !key.starts_with("io.modelcontextprotocol/"));
    }
    extra.retain(|key, value| key != "resultType" && *value != json!({}));
    extra
}

fn raw(value: &Value) -> Json {
    to_raw_value(value).expect("a value is JSON")
}

fn base64<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    let text = Option::<String>::deserialize(input)?.unwrap_or_default();
    BASE64_STANDARD.decode(text).map_err(Error::custom)
}
