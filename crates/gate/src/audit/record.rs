//! The lines of the audit log and of the plugins' log.

use std::borrow::Cow;

use cubby_model::{CallEvents, Json, Level, PluginName, Refusal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

pub const FORMAT: u32 = 1;
/// The plugin chose part of a refusal, and must not fill the log with it.
const MAX_REFUSAL_BYTES: usize = 1024;

/// One round of one request, as one plugin saw it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record<'a> {
    pub format: u32,
    /// When it ended.
    pub time: Timestamp,
    pub id: Cow<'a, str>,
    pub caller: Cow<'a, str>,
    pub plugin: Cow<'a, str>,
    pub digest: Cow<'a, str>,
    pub method: Method,
    /// The tool or prompt, as it is served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Cow<'a, str>>,
    pub outcome: Outcome,
    pub micros: u64,
    /// Whether the result came from the cache, and the plugin did not run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refusals: Vec<String>,
    /// For each refusal, the `cubby allow` line that would lift it, if there is one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Option<String>>,
    /// How many hosts, files, refusals and log messages were too many to keep.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub omitted: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalMark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arguments: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
}

impl Record<'_> {
    pub fn new(
        id: impl ToString,
        caller: impl ToString,
        plugin: impl ToString,
        digest: impl ToString,
        method: Method,
        outcome: Outcome,
    ) -> Self {
        Self {
            format: FORMAT,
            time: Timestamp::now(),
            id: id.to_string().into(),
            caller: caller.to_string().into(),
            plugin: plugin.to_string().into(),
            digest: digest.to_string().into(),
            method,
            name: None,
            outcome,
            micros: 0,
            cached: false,
            hosts: Vec::new(),
            files: Vec::new(),
            refusals: Vec::new(),
            allow: Vec::new(),
            omitted: 0,
            approval: None,
            arguments: None,
            result: None,
        }
    }

    pub(crate) fn set_refusals(&mut self, refusals: Vec<Refusal>, plugin: &PluginName) {
        for refusal in refusals {
            // A line that was cut would grant something else.
            let line = refusal.line(plugin);
            (self.allow).push(line.filter(|line| line.len() <= MAX_REFUSAL_BYTES));
            let mut action = refusal.action;
            if action.len() > MAX_REFUSAL_BYTES {
                action.truncate(action.floor_char_boundary(MAX_REFUSAL_BYTES));
                action.push('…');
            }
            self.refusals.push(action);
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Method {
    Tool,
    Prompt,
    Resource,
    List,
    Completion,
    /// A person's answer to a call that waits.
    Approval,
}

impl Method {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Ok,
    Error,
    Crashed,
    Cancelled,
    /// The plugin asked the client something, or to go on as a task.
    Continued,
    // With these, the plugin did not run.
    Invalid,
    Limited,
    Unapproved,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn was_admitted(self) -> bool {
        !matches!(self, Self::Invalid | Self::Limited | Self::Unapproved)
    }

    pub fn is_failure(self) -> bool {
        matches!(
            self,
            Self::Error | Self::Crashed | Self::Invalid | Self::Limited
        )
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ApprovalMark {
    pub id: String,
    pub state: ApprovalState,
    /// Who decided.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

impl ApprovalMark {
    pub fn holds_back(&self) -> bool {
        matches!(self.state, ApprovalState::Waiting | ApprovalState::Denied)
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalState {
    /// Through the client.
    Asked,
    /// For `cubby approvals`.
    Waiting,
    Granted,
    Denied,
}

/// What a plugin said during one round.
#[derive(Debug, Serialize, Deserialize)]
pub struct PluginLog<'a> {
    pub format: u32,
    pub time: Timestamp,
    pub id: Cow<'a, str>,
    pub caller: Cow<'a, str>,
    pub plugin: Cow<'a, str>,
    pub name: Option<Cow<'a, str>>,
    pub outcome: Outcome,
    pub messages: Cow<'a, [(Level, String)]>,
    /// The end of its stdout and stderr.
    pub printed: Cow<'a, str>,
    /// Why it crashed, or could not list its resources.
    pub failure: Option<String>,
}

impl<'a> PluginLog<'a> {
    /// None if the plugin said nothing.
    pub fn of(record: &Record<'a>, log: &'a CallEvents, failure: Option<String>) -> Option<Self> {
        (!log.logs.is_empty() || !log.printed.is_empty() || failure.is_some()).then(|| Self {
            format: FORMAT,
            time: record.time,
            id: record.id.clone(),
            caller: record.caller.clone(),
            plugin: record.plugin.clone(),
            name: record.name.clone(),
            outcome: record.outcome,
            messages: log.logs.as_slice().into(),
            printed: String::from_utf8_lossy(&log.printed),
            failure,
        })
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
