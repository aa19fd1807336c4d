//! Short ways to make what a plugin hands to a client.

use crate::{Body, Content, Document, Label, Link, Media, Value};

impl Content {
    /// An image, as the bytes of its file.
    pub fn image(mime_type: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        Self::Image(Media {
            mime_type: mime_type.into(),
            data: data.into(),
        })
    }

    /// A sound, as the bytes of its file.
    pub fn audio(mime_type: impl Into<String>, data: impl Into<Vec<u8>>) -> Self {
        Self::Audio(Media {
            mime_type: mime_type.into(),
            data: data.into(),
        })
    }

    /// Any MCP content block.
    pub fn other(block: Value) -> Self {
        Self::Other(block.to_string())
    }
}

macro_rules! convert {
    ($($from:ty => $to:ident::$case:ident,)*) => {$(
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                Self::$case(value.into())
            }
        }
    )*};
}

convert! {
    String => Content::Text,
    &str => Content::Text,
    Document => Content::Document,
    Link => Content::Link,
    String => Body::Text,
    &str => Body::Text,
    Vec<u8> => Body::Bytes,
    &[u8] => Body::Bytes,
}

impl Document {
    /// The text or bytes of the resource at `uri`.
    pub fn new(uri: impl Into<String>, body: impl Into<Body>) -> Self {
        Self {
            uri: uri.into(),
            mime_type: None,
            body: body.into(),
            extra: None,
        }
    }

    #[must_use]
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    /// An object of further MCP fields, such as `_meta`.
    #[must_use]
    pub fn extra(mut self, extra: Value) -> Self {
        self.extra = Some(extra.to_string());
        self
    }
}

impl Link {
    /// Points to the resource at `uri`.
    pub fn new(uri: impl Into<String>, name: impl Into<String>) -> Self {
        let label = Label {
            name: name.into(),
            title: None,
            description: None,
            extra: None,
        };
        Self {
            uri: uri.into(),
            mime_type: None,
            label,
        }
    }

    #[must_use]
    pub fn mime_type(mut self, mime_type: impl Into<String>) -> Self {
        self.mime_type = Some(mime_type.into());
        self
    }

    #[must_use]
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.label.title = Some(title.into());
        self
    }

    #[must_use]
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.label.description = Some(description.into());
        self
    }

    /// An object of further MCP fields, such as `size` or `annotations`.
    #[must_use]
    pub fn extra(mut self, extra: Value) -> Self {
        self.label.extra = Some(extra.to_string());
        self
    }
}
