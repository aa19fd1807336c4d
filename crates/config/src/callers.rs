//! Lists of who may do something.

use std::collections::BTreeMap;

use cubby_model::Caller;

use super::reader::{Field, Result};

/// Admits whoever one of its entries names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callers(Vec<Entry>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Entry {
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
    pub(super) fn read(field: Field<'_>) -> Result<Self> {
        field.list(entry).map(Self)
    }

    pub fn admits(&self, caller: &Caller) -> bool {
        self.0.iter().any(|entry| match (entry, caller) {
            (Entry::Local, Caller::Local) => true,
            (Entry::Token(name), Caller::Token(own)) => **name == **own,
            (Entry::User(subject), Caller::User(user)) => subject == user.subject(),
            (Entry::Group(group), Caller::User(user)) => user.groups.contains(group),
            (Entry::Scope(scope), Caller::User(user)) => user.scopes.contains(scope),
            _ => false,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The scopes of which any one admits.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|entry| match entry {
            Entry::Scope(scope) => Some(&**scope),
            _ => None,
        })
    }
}

fn entry(field: Field<'_>) -> Result<Entry> {
    let text = field.text()?;
    let named = text.split_once(':');
    Ok(
        match named.filter(|(_, name)| !name.is_empty() && name.trim() == *name) {
            None if text == "local" => Entry::Local,
            Some(("token", name)) => Entry::Token(name.to_owned()),
            Some(("user", subject)) => Entry::User(subject.to_owned()),
            Some(("group", group)) => Entry::Group(group.to_owned()),
            Some(("scope", scope)) if is_scope(scope) => Entry::Scope(scope.to_owned()),
            _ => {
                return Err(field.must_be(
                    r#"a list of "group:NAME", "scope:NAME", "user:SUBJECT", "token:NAME" or "local""#,
                ));
            }
        },
    )
}

/// By RFC 6749, which also makes it safe between quotes in a header.
pub(super) fn is_scope(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !br#""\"#.contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}
