//! What a plugin hands to a client.

use serde::{Deserialize, Serialize};

use super::Object;

/// How a tool, prompt or resource presents itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub name: String,
    pub title: Option<String>,
    pub description: Option<String>,
    /// Further MCP fields, as the plugin wrote them. Untrusted, like every `extra`.
    pub extra: Object,
}

/// A resource that can be read, or with a URI template a family of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub uri: String,
    pub mime_type: Option<String>,
    pub label: Label,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Body {
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    pub uri: String,
    pub mime_type: Option<String>,
    pub body: Body,
    pub extra: Object,
}

impl Document {
    pub fn text(&self) -> Option<&str> {
        match &self.body {
            Body::Text(text) => Some(text),
            Body::Bytes(_) => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Media {
    pub mime_type: String,
    pub data: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    Text(String),
    Image(Media),
    Audio(Media),
    Document(Box<Document>),
    Link(Box<Link>),
    /// An MCP content block, as the plugin wrote it.
    Other(Object),
    /// The host's own words, which follow all of the plugin's blocks.
    Note(String),
}

impl Content {
    pub fn is_note(&self) -> bool {
        matches!(self, Self::Note(_))
    }

    /// The text that it puts before the model, if it has any.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Note(text) => Some(text),
            Self::Document(document) => document.text(),
            Self::Other(block) => block
                .get("text")
                .or_else(|| block.get("resource")?.get("text"))?
                .as_str(),
            Self::Image(_) | Self::Audio(_) | Self::Link(_) => None,
        }
    }
}
