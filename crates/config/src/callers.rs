//! Lists of who may do something.

use std::collections::BTreeMap;

use cubby_model::Caller;
use serde::{Deserialize, Deserializer};

use super::de::checked;

/// Admits whoever one of its entries names.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Callers(Vec<Entry>);

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
struct Entry(#[serde(deserialize_with = "who")] Who);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Who {
    Local,
    Token(String),
    User(String),
    Group(String),
    Scope(String),
}

/// Who may use a plugin, and some of its tools. Where there is no list, every caller may.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub plugin: Option<Callers>,
    pub tools: BTreeMap<String, Callers>,
}

impl Access {
    pub fn lists(&self) -> impl Iterator<Item = &Callers> {
        self.plugin.iter().chain(self.tools.values())
    }
}

impl Callers {
    pub fn admits(&self, caller: &Caller) -> bool {
        self.0.iter().any(|entry| match (&entry.0, caller) {
            (Who::Local, Caller::Local) => true,
            (Who::Token(name), Caller::Token(own)) => **name == **own,
            (Who::User(subject), Caller::User(user)) => subject == user.subject(),
            (Who::Group(group), Caller::User(user)) => user.groups.contains(group),
            (Who::Scope(scope), Caller::User(user)) => user.scopes.contains(scope),
            _ => false,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The scopes of which any one admits.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|entry| match &entry.0 {
            Who::Scope(scope) => Some(&**scope),
            _ => None,
        })
    }
}

fn who<'de, D: Deserializer<'de>>(input: D) -> Result<Who, D::Error> {
    let what = r#"a list of "group:NAME", "scope:NAME", "user:SUBJECT", "token:NAME" or "local""#;
    checked(input, what, |text: String| {
        let named = text.split_once(':');
        match named.filter(|(_, name)| !name.is_empty() && name.trim() == *name) {
            None if text == "local" => Some(Who::Local),
            Some(("token", name)) => Some(Who::Token(name.to_owned())),
            Some(("user", subject)) => Some(Who::User(subject.to_owned())),
            Some(("group", group)) => Some(Who::Group(group.to_owned())),
            Some(("scope", scope)) if is_scope(scope) => Some(Who::Scope(scope.to_owned())),
            _ => None,
        }
    })
}

/// By RFC 6749, which also makes it safe between quotes in a header.
pub(super) fn is_scope(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !br#""\"#.contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}
