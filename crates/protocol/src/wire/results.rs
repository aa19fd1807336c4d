//! The members of the results that come from plugins.

use cubby_model::{Content, Contents, Conversation, Json, Object, Output, Page, Role};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::json::{self, Members};
use super::params::present;
use super::shape::Shape;
use super::{content, envelope, labels, shapes};
use crate::Revision;

/// What may be sent of the `_meta` in a result's `extra`.
pub fn meta(extra: &Object) -> Option<Object> {
    match Shape::Meta.fit(extra.get("_meta")?, Revision::V2026_07_28)? {
        Value::Object(meta) => Some(meta),
        _ => None,
    }
}

fn carries(structured: &RawValue, revision: Revision) -> bool {
    revision.is_stateless()
        || revision >= Revision::V2025_06_18 && structured.get().starts_with('{')
}

/// None if `text` is not JSON, or has too many values to be held as a tree.
pub fn tree(text: &str) -> Option<Value> {
    cubby_schema::parse(serde_json::from_str(text).ok()?).ok()
}

/// Adds the text form of structured output wherever the model would otherwise not see it.
pub fn add_text_form(output: &mut Output, revision: Revision) {
    let Some(structured) = &output.structured else {
        return;
    };
    let says_the_same = |text: &str| {
        text == structured.get()
            || tree(structured.get())
                .is_some_and(|value| value == text || tree(text) == Some(value))
    };
    let mut texts = output.content.iter().filter_map(Content::text);
    let before_notes = output.content.partition_point(|block| !block.is_note());
    if before_notes == 0 || !carries(structured, revision) && !texts.any(says_the_same) {
        let text = Content::Text(structured.get().to_owned());
        output.content.insert(before_notes, text);
    }
}

pub fn tool(out: &mut Members, output: &Output, revision: Revision) {
    out.objects("content", &output.content, |out, block| {
        content::block(out, block, revision)
    });
    if let Some(structured) = output
        .structured
        .as_deref()
        .filter(|json| carries(json, revision))
    {
        out.raw("structuredContent", structured);
    }
    out.value("isError", output.is_error);
}

/// A tool's result as the newest revision has it, which loses nothing, for storing.
pub fn to_json(output: &Output) -> serde_json::Result<Json> {
    serde_json::from_slice(&json::object(|out| {
        tool(out, output, Revision::V2026_07_28);
        if let Some(meta) = meta(&output.extra) {
            out.value("_meta", meta);
        }
    }))
}

pub fn from_json(stored: &RawValue) -> serde_json::Result<Output> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Stored {
        content: Vec<Object>,
        #[serde(default, deserialize_with = "present")]
        structured_content: Option<Json>,
        is_error: bool,
        #[serde(default, rename = "_meta")]
        meta: Value,
    }

    let stored: Stored = serde_json::from_str(stored.get())?;
    Ok(Output {
        content: stored.content.into_iter().map(Content::Other).collect(),
        structured: stored.structured_content,
        is_error: stored.is_error,
        extra: Object::from_iter([("_meta".to_owned(), stored.meta)]),
    })
}

pub fn contents(out: &mut Members, uri: &str, contents: &Contents, revision: Revision) {
    out.objects("contents", &contents.documents, |out, document| {
        let own = Some(document.uri.as_str()).filter(|own| shapes::is_uri(own));
        content::document(out, own.unwrap_or(uri), document, revision);
    });
    let ttl_ms = contents
        .extra
        .get("ttlMs")
        .and_then(|ttl| Shape::Count.fit(ttl, revision)?.as_u64());
    envelope::cache_hints(out, revision, ttl_ms.unwrap_or(0));
}

pub fn conversation(out: &mut Members, conversation: &Conversation, revision: Revision) {
    labels::extra(out, &conversation.extra, shapes::CONVERSATION, revision);
    out.objects("messages", &conversation.messages, |out, message| {
        let role = match message.role {
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        out.value("role", role);
        out.object("content", |out| {
            content::block(out, &message.content, revision)
        });
    });
}

pub fn page(out: &mut Members, page: &Page, revision: Revision) {
    let links = page.links.iter().filter(|link| {
        let is_uri = shapes::is_uri(&link.uri);
        if !is_uri {
            tracing::warn!(
                "a plugin's resource is not listed: {:?} is not a URI",
                link.uri
            );
        }
        is_uri
    });
    out.objects("resources", links, |out, link| {
        labels::resource(out, link, revision)
    });
    out.text_if_some("nextCursor", page.next.as_deref());
    envelope::cache_hints(out, revision, 0);
}

pub fn completion(out: &mut Members, values: &[String]) {
    /// MCP's limit.
    const MAX_VALUES: usize = 100;
    out.object("completion", |out| {
        out.value("values", &values[..values.len().min(MAX_VALUES)]);
        out.value("total", values.len());
        out.value("hasMore", values.len() > MAX_VALUES);
    });
}
