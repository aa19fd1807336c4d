//! What a tool returns.

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Content, Explain, Result, Value, bindings::tools, schema};

/// A tool's result in full: its own text and media, and a structured part of type `T`.
///
/// A tool with less to say returns a `String`, a [`Content`] or any serialisable value instead.
#[derive(Clone, Debug, PartialEq)]
pub struct Output<T = Unstructured> {
    pub content: Vec<Content>,
    pub structured: Option<T>,
    pub is_error: bool,
    /// An object of further fields of MCP's result, such as `_meta`.
    pub extra: Option<Value>,
}

/// The `T` of an [`Output`] that has no structured part, and so no output schema.
#[derive(Clone, Debug, PartialEq)]
pub enum Unstructured {}

impl Output {
    pub fn new(content: impl IntoIterator<Item = Content>) -> Self {
        Self {
            content: content.into_iter().collect(),
            structured: None,
            is_error: false,
            extra: None,
        }
    }

    pub fn text(text: impl Into<String>) -> Self {
        Self::new([Content::Text(text.into())])
    }

    /// Adds the structured part. Many clients show a model the content alone, so say it there too.
    pub fn structured<T>(self, value: T) -> Output<T> {
        Output {
            content: self.content,
            structured: Some(value),
            is_error: self.is_error,
            extra: self.extra,
        }
    }
}

impl<T> Output<T> {
    /// A failure that can say more than an [`Error`](crate::Error), with media or `extra`.
    pub fn error(text: impl Into<String>) -> Self {
        Self {
            content: vec![Content::Text(text.into())],
            structured: None,
            is_error: true,
            extra: None,
        }
    }

    /// Adds a block of content.
    #[must_use]
    pub fn with(mut self, content: impl Into<Content>) -> Self {
        self.content.push(content.into());
        self
    }

    #[must_use]
    pub fn extra(mut self, extra: Value) -> Self {
        self.extra = Some(extra);
        self
    }

    fn lower(self, structured: Option<String>) -> tools::Output {
        let extra = self.extra.map(|extra| extra.to_string());
        tools::Output {
            content: self.content,
            structured,
            is_error: self.is_error,
            extra,
        }
    }
}

/// A return type that says for itself how it is shown. Any other is served as structured output.
pub trait IntoOutput {
    #[doc(hidden)]
    fn schema() -> Option<Value> {
        None
    }

    #[doc(hidden)]
    fn into_output(self) -> Result<tools::Output>;
}

impl IntoOutput for Output {
    fn into_output(self) -> Result<tools::Output> {
        Ok(self.lower(None))
    }
}

impl<T: Serialize + JsonSchema> IntoOutput for Output<T> {
    fn schema() -> Option<Value> {
        Some(schema::output::<T>())
    }

    fn into_output(self) -> Result<tools::Output> {
        let json = self.structured.as_ref().map(serialize).transpose()?;
        Ok(self.lower(json.map(into_object)))
    }
}

impl IntoOutput for Vec<Content> {
    fn into_output(self) -> Result<tools::Output> {
        Ok(content_only(self))
    }
}

impl IntoOutput for Content {
    fn into_output(self) -> Result<tools::Output> {
        vec![self].into_output()
    }
}

impl IntoOutput for String {
    fn into_output(self) -> Result<tools::Output> {
        Content::Text(self).into_output()
    }
}

impl IntoOutput for &str {
    fn into_output(self) -> Result<tools::Output> {
        self.to_owned().into_output()
    }
}

impl IntoOutput for () {
    fn into_output(self) -> Result<tools::Output> {
        // A model takes an empty result for a failure.
        "Done.".into_output()
    }
}

/// `value` as structured output, with its JSON as the text form.
pub(crate) fn structured(value: &impl Serialize) -> Result<tools::Output> {
    let json = serialize(value)?;
    let text = content_only(vec![Content::Text(json.clone())]);
    Ok(tools::Output {
        structured: Some(into_object(json)),
        ..text
    })
}

fn content_only(content: Vec<Content>) -> tools::Output {
    tools::Output {
        content,
        structured: None,
        is_error: false,
        extra: None,
    }
}

fn serialize(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).explain("the result can't be written as JSON")
}

/// Before 2026-07-28, structured output has to be an object. [`schema::output`] follows the same rule.
fn into_object(json: String) -> String {
    if json.starts_with('{') {
        json
    } else {
        format!(r#"{{"result":{json}}}"#)
    }
}
