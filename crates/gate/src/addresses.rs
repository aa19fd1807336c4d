//! Addresses that a client loads by itself. They would carry data out as well as a connection of
//! the plugin's own, so they are held to its `net` grants.

use std::borrow::Cow;

use cubby_catalog::Plugin;
use cubby_config::NetRule;
use cubby_model::{CallLog, Content, Label, Object, Refusal};
use serde_json::Value;
use url::Url;

/// Where in `_meta` an App lists the origins that it may reach.
const POLICIES: [&str; 3] = ["/ui/csp", "/ui~1csp", "/openai~1widgetCSP"];

/// The label of a tool, prompt or template as a client may see it.
pub fn held_label<'a>(plugin: &Plugin, label: &'a Label) -> Cow<'a, Label> {
    let mut label = Cow::Borrowed(label);
    if label.extra.contains_key("icons") || label.extra.contains_key("_meta") {
        let call_log = &CallLog::default();
        Addresses { plugin, call_log }.hold(&mut label.to_mut().extra);
    }
    label
}

pub struct Addresses<'a> {
    pub plugin: &'a Plugin,
    pub call_log: &'a CallLog,
}

impl Addresses<'_> {
    pub fn hold_content(&self, content: &mut Content) {
        match content {
            Content::Text(_) | Content::Note(_) | Content::Image(_) | Content::Audio(_) => {}
            Content::Document(document) => self.hold(&mut document.extra),
            Content::Link(link) => self.hold(&mut link.label.extra),
            Content::Other(block) => {
                self.hold(block);
                if let Some(Value::Object(resource)) = block.get_mut("resource") {
                    self.hold(resource);
                }
            }
        }
    }

    /// Takes the addresses that are not granted out of an object of MCP fields.
    pub fn hold(&self, fields: &mut Object) {
        if let Some(icons) = fields.get_mut("icons") {
            retain(icons, |icon| self.keeps_icon(icon));
        }
        let Some(meta) = fields.get_mut("_meta") else {
            return;
        };
        for place in POLICIES {
            match meta.pointer_mut(place) {
                Some(Value::Object(lists)) => lists.values_mut().for_each(|sources| {
                    retain(sources, |source| self.keeps_source(source));
                }),
                Some(other) => *other = Object::new().into(),
                None => {}
            }
        }
    }

    fn keeps_icon(&self, icon: &Value) -> bool {
        let source = icon["src"].as_str();
        source.is_some_and(|url| url.starts_with("data:") || self.allows(url))
    }

    /// For a source of a content security policy.
    fn keeps_source(&self, source: &mut Value) -> bool {
        let Value::String(source) = source else {
            return false;
        };
        if matches!(&**source, "data:" | "blob:") {
            return true;
        }
        if !source.contains("://") {
            // Without a scheme it would stand for more than is checked.
            source.insert_str(0, "https://");
        }
        self.allows(source)
    }

    fn allows(&self, url: &str) -> bool {
        let is_allowed = allows_url(&self.plugin.config.net, url);
        if !is_allowed && let Some(entry) = entry_for(url) {
            let action = format!("have the client load from {entry}");
            self.call_log
                .refused(Refusal::allowable(action, "--net", entry.to_string()));
        }
        is_allowed
    }
}

/// Keeps some items of what should be an array.
fn retain(list: &mut Value, keep: impl FnMut(&mut Value) -> bool) {
    match list {
        Value::Array(items) => items.retain_mut(keep),
        other => *other = Value::Array(Vec::new()),
    }
}

/// Whether `grants` let a client load `url`, which may be a pattern of a content security policy
/// such as `https://*.example.com`. Only network addresses can be allowed.
pub fn allows_url(grants: &[NetRule], url: &str) -> bool {
    entry_for(url).is_some_and(|wanted| grants.iter().any(|grant| grant.covers(&wanted)))
}

/// The `net` entry that would allow a client to load `text`.
pub fn entry_for(text: &str) -> Option<NetRule> {
    // Parsers differ on these, and in a policy they would start another source.
    let is_ambiguous = |c: char| c.is_whitespace() || c.is_control() || "\\;".contains(c);
    if text.contains(is_ambiguous) {
        return None;
    }
    let url = Url::parse(text).ok()?;
    let scheme = match url.scheme() {
        "https" | "wss" => "https",
        "http" | "ws" => "http",
        _ => return None,
    };
    format!("{scheme}://{}", url.authority()).parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_for_the_client_to_load_is_held_to_the_grants() {
        for (entry, url, allowed) in [
            ("a.test", "https://A.test:443/icon.png?x#y", true),
            ("a.test", "wss://a.test", true),
            ("a.test", "http://a.test/", false),
            ("a.test", "https://a.test@b.test/", false),
            ("a.test", "https://a.test\\@b.test/", false),
            ("a.test", "https://a.test/ https://b.test", false),
            ("a.test", "https://*.a.test", false),
            ("*.a.test", "https://*.b.a.test", true),
            ("*.a.test", "https://*", false),
            ("*", "https://a.test/", true),
            ("*", "http://2130706433/", false),
            ("*", "http://localhost:3000/", false),
            ("*", "file:///etc/passwd", false),
        ] {
            let grants = [entry.parse().unwrap()];
            assert_eq!(allows_url(&grants, url), allowed, "{entry} and {url}");
        }
    }
}
