//! A `[plugins.NAME]` table as it is written.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cubby_model::Digest;
use cubby_model::de::OnlyMap;
use http::HeaderMap;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;

use super::de::{Parsed, checked, must_be};
use super::path::{join, user_home};
use super::units::{IN_MEMORY, LEAST_MEMORY, calls, duration, size};
use super::{
    Access, AccountRule, Approve, Cache, Callers, ClientAccess, ClientGrants, CredentialRule,
    FileGrants, InvalidRemoteUrl, NetRule, PathGrant, Pin, PluginConfig, Quota, Rate, RemoteUrl,
    StateScope, Template, TrustedKey,
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginTable {
    enabled: Option<bool>,
    source: Option<Source>,
    pin: bool,
    #[serde(deserialize_with = "headers")]
    headers: HeaderMap,
    digest: Option<Digest>,
    keys: Vec<Parsed<TrustedKey>>,
    signature: Option<String>,
    read: Vec<WrittenPath>,
    write: Vec<WrittenPath>,
    hide: Vec<Glob>,
    net: Vec<Parsed<NetRule>>,
    #[serde(deserialize_with = "pem_file")]
    tcp_ca: Option<PathBuf>,
    credentials: Vec<OnlyMap<CredentialRule>>,
    account: Option<OnlyMap<Box<AccountRule>>>,
    client: Vec<ClientAccess>,
    env: BTreeMap<Variable, Template>,
    args: Vec<String>,
    reads: BTreeSet<String>,
    approve: Approve,
    disable: BTreeSet<String>,
    describe: BTreeMap<String, String>,
    state: StateScope,
    callers: Option<Callers>,
    tools: BTreeMap<String, OnlyMap<ToolTable>>,
    #[serde(deserialize_with = "duration")]
    timeout: Option<Duration>,
    #[serde(deserialize_with = "size::<_, _, LEAST_MEMORY, IN_MEMORY>")]
    memory: Option<u64>,
    #[serde(deserialize_with = "prefix")]
    prefix: Option<String>,
    cache: Option<Cache>,
    rate: Option<Rate>,
    #[serde(deserialize_with = "calls")]
    calls: Option<NonZeroU32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ToolTable {
    rate: Option<Rate>,
    #[serde(deserialize_with = "calls")]
    calls: Option<NonZeroU32>,
    callers: Option<Callers>,
}

impl PluginTable {
    /// Relative paths start from `folder`.
    pub fn into_config(self, folder: &Path) -> PluginConfig {
        let place = |path: WrittenPath| path.0.starting_from(folder);
        let (mut tools, mut access) = (BTreeMap::new(), BTreeMap::new());
        for (name, OnlyMap(tool)) in self.tools {
            let (rate, calls) = (tool.rate, tool.calls);
            access.extend(tool.callers.map(|callers| (name.clone(), callers)));
            tools.insert(name, Quota { rate, calls });
        }
        let (source, remote) = self.source.map(|it| (it.text, it.remote)).unzip();
        PluginConfig {
            is_disabled: self.enabled == Some(false),
            source,
            remote: remote.flatten(),
            headers: self.headers,
            holds_changes: self.pin,
            pin: Pin {
                digest: self.digest,
                keys: self.keys.into_iter().map(|key| key.0).collect(),
                signature: self.signature,
            },
            files: FileGrants {
                read: self.read.into_iter().map(place).collect(),
                write: self.write.into_iter().map(place).collect(),
                hide: self.hide.into_iter().map(|glob| glob.0).collect(),
            },
            net: self.net.into_iter().map(|rule| rule.0).collect(),
            tcp_ca: self.tcp_ca.map(|file| join(folder, &file)),
            credentials: self.credentials.into_iter().map(|rule| rule.0).collect(),
            account: self.account.map(|rule| rule.0),
            env: BTreeMap::from_iter(self.env.into_iter().map(|(name, value)| (name.0, value))),
            client: ClientGrants {
                sampling: self.client.contains(&ClientAccess::Sampling),
                roots: self.client.contains(&ClientAccess::Roots),
            },
            access: Access {
                plugin: self.callers,
                tools: access,
            },
            args: self.args,
            reads: self.reads,
            approve: self.approve,
            disable: self.disable,
            describe: self.describe,
            state: self.state,
            timeout: self.timeout,
            memory: self.memory,
            prefix: self.prefix,
            cache: self.cache,
            quota: Quota {
                rate: self.rate,
                calls: self.calls,
            },
            tools,
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Source {
    text: String,
    remote: Option<RemoteUrl>,
}

impl TryFrom<String> for Source {
    type Error = InvalidRemoteUrl;

    fn try_from(text: String) -> Result<Self, InvalidRemoteUrl> {
        let is_remote = text.starts_with(RemoteUrl::PREFIX) && text.contains("://");
        let remote = is_remote.then(|| text.parse()).transpose()?;
        Ok(Self { text, remote })
    }
}

fn headers<'de, D: Deserializer<'de>>(input: D) -> Result<HeaderMap, D::Error> {
    let what = "a table of header names and plain values. A key goes in `credentials`";
    checked(input, what, |table: HashMap<String, String>| {
        let is_plain = !table.values().any(|value| value.contains("${"));
        HeaderMap::try_from(&table).ok().filter(|_| is_plain)
    })
}

/// It may still be relative.
#[derive(Deserialize)]
struct WrittenPath(#[serde(deserialize_with = "path")] PathGrant);

fn path<'de, D: Deserializer<'de>>(input: D) -> Result<PathGrant, D::Error> {
    PathGrant::as_written(&String::deserialize(input)?).map_err(Error::custom)
}

fn pem_file<'de, D: Deserializer<'de>>(input: D) -> Result<Option<PathBuf>, D::Error> {
    match path(input)? {
        PathGrant::Path(file) => Ok(Some(file)),
        _ => Err(must_be("the path of a PEM file, with no variable")),
    }
}

#[derive(Deserialize)]
struct Glob(#[serde(deserialize_with = "glob")] String);

/// A pattern that could never match is refused: it would hide nothing, and say nothing.
fn glob<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let what = r#"patterns such as "**/drafts", with no variable, `.` or `..`"#;
    let text = checked(input, what, |text: String| {
        let has_dots = text.split('/').any(|part| matches!(part, "." | ".."));
        (!text.is_empty() && !text.contains("${") && !has_dots).then_some(text)
    })?;
    globset::Glob::new(&text).map_err(Error::custom)?;
    let Some(rest) = text.strip_prefix("~/") else {
        return Ok(text);
    };
    let home = globset::escape(&user_home().map_err(Error::custom)?.to_string_lossy());
    Ok(format!("{}/{rest}", home.trim_end_matches('/')))
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Variable(String);

impl<'de> Deserialize<'de> for Variable {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let what = "a table of variables, whose names are not empty and have no `=`";
        checked(input, what, |name: String| {
            (!name.is_empty() && !name.contains(['=', '\0'])).then_some(Self(name))
        })
    }
}

impl<'de> Deserialize<'de> for Approve {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, r#""writes", or a list of tools"#, |value: Value| {
            let mut tools: BTreeSet<String> = match value.as_str() {
                Some(Self::WRITES) => [Self::WRITES.to_owned()].into(),
                _ => value.try_into().ok()?,
            };
            let writes = tools.remove(Self::WRITES);
            Some(Self { writes, tools })
        })
    }
}

fn prefix<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let what = "at most 63 ASCII letters, digits, `_` and `-`";
    checked(input, what, |prefix: String| {
        (prefix.len() < 64 && prefix.chars().all(is_allowed)).then_some(Some(prefix))
    })
}
