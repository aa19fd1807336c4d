//! The result that most of the tools share.

use cubby_sdk::Output;
use schemars::JsonSchema;
use serde::Serialize;

pub type Reply = Output<Text>;

#[derive(Serialize, JsonSchema)]
pub struct Text {
    content: String,
}

/// `content` both as text and as structured output, as the reference server gives it.
pub fn reply(content: String) -> Reply {
    Output::text(&content).structured(Text { content })
}
