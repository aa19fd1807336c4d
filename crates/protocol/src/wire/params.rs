//! The `params` of a client's message.

use std::borrow::Cow;
use std::fmt::{self, Write};

use cubby_model::{Json, Level};
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error as _, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{Result, RpcError};
use crate::profile::Profile;

/// The members of all methods together: `method` may follow `params`, and a large message is to
/// be read once.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Params {
    #[serde(rename = "_meta")]
    pub meta: Option<Meta>,
    pub name: Option<String>,
    pub uri: Option<String>,
    pub task_id: Option<String>,
    pub arguments: Option<Json>,
    pub(crate) cursor: Option<String>,
    pub(crate) request_state: Option<String>,
    pub(crate) input_responses: Option<Json>,
    pub(crate) task: Option<IgnoredAny>,
    pub(crate) request_id: Option<Json>,
    pub(crate) protocol_version: Option<Json>,
    pub(crate) capabilities: Option<Json>,
    pub(crate) client_info: Option<Json>,
    pub(crate) level: Option<Json>,
    pub(crate) notifications: Option<Json>,
    #[serde(rename = "ref")]
    pub(crate) reference: Option<Json>,
    pub(crate) argument: Option<Json>,
    pub(crate) context: Option<Json>,
}

impl Params {
    /// The revision that `_meta` names.
    pub fn revision(&self) -> Option<&str> {
        self.meta.as_ref()?.revision.as_deref()
    }
}

pub fn required<T>(member: Option<T>, name: &str) -> Result<T> {
    member.ok_or_else(|| RpcError::invalid_params(format_args!("`{name}` is missing.")))
}

pub fn typed<T: DeserializeOwned>(member: Option<&RawValue>, name: &str) -> Result<T> {
    serde_json::from_str(required(member, name)?.get())
        .map_err(|error| RpcError::invalid_params(format_args!("Invalid `{name}`: {error}.")))
}

/// As [`typed`], for a member that may be left out.
pub fn optional<T: DeserializeOwned + Default>(member: Option<&RawValue>, name: &str) -> Result<T> {
    member.map_or_else(|| Ok(T::default()), |_| typed(member, name))
}

#[derive(Default)]
pub struct Meta {
    pub revision: Option<String>,
    pub capabilities: Option<Json>,
    pub(crate) profile: Option<&'static Profile>,
    pub log_level: Option<Level>,
    pub progress_token: Option<Json>,
    /// An object of the keys that are not the protocol's, if there are any.
    pub others: Option<Json>,
}

impl<'de> Deserialize<'de> for Meta {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Meta {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        let mut others = String::new();
        while let Some(Text(key)) = map.next_key()? {
            match key.strip_prefix("io.modelcontextprotocol/") {
                Some("protocolVersion") => self.revision = map.next_value()?,
                Some("clientCapabilities") => self.capabilities = map.next_value()?,
                Some("clientInfo") => self.profile = profile(map.next_value()?),
                Some("logLevel") => self.log_level = map.next_value()?,
                Some(_) => _ = map.next_value::<IgnoredAny>()?,
                None if key == "progressToken" => {
                    self.progress_token = Some(map.next_value::<Json>()?).filter(|id| is_id(id));
                }
                None => {
                    let separator = if others.is_empty() { '{' } else { ',' };
                    let value: &RawValue = map.next_value()?;
                    write!(others, "{separator}{}:{value}", Value::from(key))
                        .map_err(A::Error::custom)?;
                }
            }
        }
        if !others.is_empty() {
            others.push('}');
            self.others = Some(RawValue::from_string(others).map_err(A::Error::custom)?);
        }
        Ok(self)
    }
}

/// That of the client which a `clientInfo` names.
pub(crate) fn profile(client_info: &RawValue) -> Option<&'static Profile> {
    #[derive(Deserialize)]
    struct Info<'a> {
        name: &'a str,
    }
    Profile::of(serde_json::from_str::<Info>(client_info.get()).ok()?.name)
}

/// Whether `json` is a string or a number.
pub fn is_id(json: &RawValue) -> bool {
    matches!(json.get().as_bytes(), [b'"' | b'-' | b'0'..=b'9', ..])
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// Tells a member that is `null` from one that is absent.
pub fn present<'de, D: Deserializer<'de>>(
    member: D,
) -> std::result::Result<Option<Json>, D::Error> {
    Json::deserialize(member).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plugin_gets_meta_less_the_protocols_keys() {
        let meta: Meta = serde_json::from_str(
            r#"{"a\"":[1],"progressToken":7,"io.modelcontextprotocol\/clientInfo":{},"traceparent":"x"}"#,
        )
        .unwrap();
        assert_eq!(
            meta.others.unwrap().get(),
            r#"{"a\"":[1],"traceparent":"x"}"#
        );
        assert_eq!(meta.progress_token.unwrap().get(), "7");
    }
}
