//! Keeps bytes out of a model's text. A string counts as bytes only if it is known to be.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use cubby_catalog::ServedTool;
use cubby_model::{Body, Content};
use regex::{Captures, Regex};
use serde_json::value::RawValue;

/// The strings that the tool's output schema declares to be base64.
pub fn declared(structured: &RawValue, tool: Option<&ServedTool>) -> HashSet<String> {
    let may_have_any = |tool: &&ServedTool| {
        let schema = tool.tool().output_schema.as_ref();
        schema.is_some_and(|schema| schema.get().contains("contentEncoding"))
    };
    let schema = tool
        .filter(may_have_any)
        .and_then(ServedTool::output_schema);
    let strings = schema.map(|schema| schema.base64_strings(structured));
    strings.unwrap_or_default()
}

pub fn of_blocks(blocks: &[Content]) -> impl Iterator<Item = String> {
    let bytes = blocks.iter().filter_map(|block| match block {
        Content::Image(media) | Content::Audio(media) => Some(&media.data),
        Content::Document(document) => match &document.body {
            Body::Bytes(bytes) => Some(bytes),
            Body::Text(_) => None,
        },
        _ => None,
    });
    bytes.map(|bytes| BASE64_STANDARD.encode(bytes))
}

/// Puts its size in place of each of `encoded`. What is as short as a key or a digest stays, since
/// a model can use that.
pub fn replace(encoded: &HashSet<String>, blocks: &mut [Content]) {
    static RUN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Za-z0-9+/]{200,}=*").expect("the pattern is valid"));
    if encoded.is_empty() {
        return;
    }
    let shortened = |found: &Captures| match &found[0] {
        run if encoded.contains(run) => {
            format!("[{} bytes]", run.trim_end_matches('=').len() * 3 / 4)
        }
        run => run.to_owned(),
    };
    for block in blocks {
        if let Content::Text(text) = block
            && let Cow::Owned(shorter) = RUN.replace_all(text, shortened)
        {
            *text = shorter;
        }
    }
}
