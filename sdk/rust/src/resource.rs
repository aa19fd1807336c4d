//! What a resource returns.

use crate::{Body, Contents, Document, Link, Page, Value};

impl Page {
    /// The last page of a list, or the only one.
    pub fn new(links: impl IntoIterator<Item = Link>) -> Self {
        Self {
            links: links.into_iter().collect(),
            next: None,
        }
    }

    /// There is more: the client asks for it with `cursor`.
    #[must_use]
    pub fn next(mut self, cursor: impl Into<String>) -> Self {
        self.next = Some(cursor.into());
        self
    }
}

impl Contents {
    pub fn new(documents: impl IntoIterator<Item = Document>) -> Self {
        Self {
            documents: documents.into_iter().collect(),
            extra: None,
        }
    }

    /// An object of further fields of MCP's result, such as `ttlMs`.
    #[must_use]
    pub fn extra(mut self, extra: Value) -> Self {
        self.extra = Some(extra.to_string());
        self
    }
}

/// What a `#[resource]` function may return: text, bytes, a [`Document`] or [`Contents`].
pub trait IntoContents {
    /// `uri` is the one being read, and `mime_type` the one that the resource declares.
    fn into_contents(self, uri: &str, mime_type: Option<&str>) -> Contents;
}

impl IntoContents for Contents {
    fn into_contents(self, _: &str, _: Option<&str>) -> Contents {
        self
    }
}

impl IntoContents for Document {
    fn into_contents(mut self, _: &str, mime_type: Option<&str>) -> Contents {
        self.mime_type = self.mime_type.or(mime_type.map(Into::into));
        Contents::new([self])
    }
}

impl<T: Into<Body>> IntoContents for T {
    fn into_contents(self, uri: &str, mime_type: Option<&str>) -> Contents {
        Document::new(uri, self).into_contents(uri, mime_type)
    }
}
