//! What a prompt returns.

use crate::{Content, Conversation, Message, Role, Value};

impl Message {
    pub fn user(content: impl Into<Content>) -> Self {
        Self {
            role: Role::User,
            content: content.into(),
        }
    }

    pub fn assistant(content: impl Into<Content>) -> Self {
        Self {
            role: Role::Assistant,
            content: content.into(),
        }
    }
}

impl Conversation {
    pub fn new(messages: impl IntoIterator<Item = Message>) -> Self {
        Self {
            messages: messages.into_iter().collect(),
            extra: None,
        }
    }

    /// An object of further fields of MCP's result, such as `description`.
    #[must_use]
    pub fn extra(mut self, extra: Value) -> Self {
        self.extra = Some(extra.to_string());
        self
    }
}

/// What a `#[prompt]` function may return: what the user says, messages or a [`Conversation`].
pub trait IntoConversation {
    fn into_conversation(self) -> Conversation;
}

impl IntoConversation for Conversation {
    fn into_conversation(self) -> Conversation {
        self
    }
}

impl IntoConversation for Vec<Message> {
    fn into_conversation(self) -> Conversation {
        Conversation::new(self)
    }
}

impl<T: Into<Content>> IntoConversation for T {
    fn into_conversation(self) -> Conversation {
        Conversation::new([Message::user(self)])
    }
}
