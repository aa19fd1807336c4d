//! What the gate does to each kind of reply.

use cubby_catalog::Plugin;
use cubby_model::{
    Body, CallLog, Content, Contents, Conversation, Document, Message, Object, Output, Page, Role,
};
use serde::Serialize;

use super::addresses::Addresses;

pub trait PluginReply {
    /// Whether the plugin may put questions to the client in place of this reply.
    const MAY_ASK: bool;

    fn is_error(&self) -> bool {
        false
    }

    /// Takes out what the client would load from where the plugin may not connect.
    fn hold_addresses(&mut self, plugin: &Plugin, call_log: &CallLog);

    /// Adds the host's own words, where this kind of reply has a place for them.
    fn append(&mut self, _advice: String) {}

    /// Its text, for a log that keeps values. Media are left out.
    fn for_audit(&self) -> impl Serialize;
}

impl PluginReply for Output {
    const MAY_ASK: bool = true;

    fn is_error(&self) -> bool {
        self.is_error
    }

    fn hold_addresses(&mut self, plugin: &Plugin, call_log: &CallLog) {
        let addresses = Addresses { plugin, call_log };
        addresses.hold(&mut self.extra);
        self.content
            .iter_mut()
            .for_each(|content| addresses.hold_content(content));
    }

    fn append(&mut self, advice: String) {
        self.content.push(Content::Note(advice));
    }

    fn for_audit(&self) -> impl Serialize {
        let text: Vec<_> = self.content.iter().filter_map(Content::text).collect();
        serde_json::json!({"text": text, "structured": self.structured})
    }
}

impl PluginReply for Contents {
    const MAY_ASK: bool = true;

    fn hold_addresses(&mut self, plugin: &Plugin, call_log: &CallLog) {
        let addresses = Addresses { plugin, call_log };
        addresses.hold(&mut self.extra);
        self.documents
            .iter_mut()
            .for_each(|document| addresses.hold(&mut document.extra));
    }

    fn append(&mut self, advice: String) {
        // No model reads an App's page, and its client expects that one document.
        if !self
            .documents
            .iter()
            .any(|document| document.uri.starts_with("ui://"))
        {
            self.documents.push(Document {
                uri: "cubby:refusals".to_owned(),
                mime_type: Some("text/plain".to_owned()),
                body: Body::Text(advice),
                extra: Object::new(),
            });
        }
    }

    fn for_audit(&self) -> impl Serialize {
        self.documents
            .iter()
            .filter_map(Document::text)
            .collect::<Vec<_>>()
    }
}

impl PluginReply for Conversation {
    const MAY_ASK: bool = true;

    fn hold_addresses(&mut self, plugin: &Plugin, call_log: &CallLog) {
        let addresses = Addresses { plugin, call_log };
        addresses.hold(&mut self.extra);
        self.messages
            .iter_mut()
            .for_each(|message| addresses.hold_content(&mut message.content));
    }

    fn append(&mut self, advice: String) {
        self.messages.push(Message {
            role: Role::User,
            content: Content::Text(advice),
        });
    }

    fn for_audit(&self) -> impl Serialize {
        let contents = self.messages.iter().map(|message| &message.content);
        contents.filter_map(Content::text).collect::<Vec<_>>()
    }
}

impl PluginReply for Page {
    const MAY_ASK: bool = false;

    fn hold_addresses(&mut self, plugin: &Plugin, call_log: &CallLog) {
        let addresses = Addresses { plugin, call_log };
        self.links
            .iter_mut()
            .for_each(|link| addresses.hold(&mut link.label.extra));
    }

    fn for_audit(&self) -> impl Serialize {
        self.links.iter().map(|link| &link.uri).collect::<Vec<_>>()
    }
}

/// The values that complete an argument.
impl PluginReply for Vec<String> {
    const MAY_ASK: bool = false;

    fn hold_addresses(&mut self, _: &Plugin, _: &CallLog) {}

    fn for_audit(&self) -> impl Serialize {
        self
    }
}

/// The answer to a subscription.
impl PluginReply for () {
    const MAY_ASK: bool = false;

    fn hold_addresses(&mut self, _: &Plugin, _: &CallLog) {}

    fn for_audit(&self) -> impl Serialize {}
}
