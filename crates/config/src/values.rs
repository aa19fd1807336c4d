//! The settings, checked and with their defaults filled in.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytesize::MIB;
use cubby_model::{PluginName, Question, Refusal};
use cubby_platform::memory;
use http::HeaderMap;
use serde::Deserialize;

use super::de::table;
use super::units::{IN_MEMORY, KIB, LEAST_MEMORY, ON_DISK, TIB, calls, count, duration, size};
use super::{
    Access, AccountRule, AccountsConfig, ApprovalsConfig, Cache, CredentialRule, MetricsReaders,
    NetRule, OauthConfig, Pin, RemoteUrl, Template, TlsConfig,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Config {
    pub store: super::StoreConfig,
    pub accounts: AccountsConfig,
    pub limits: Limits,
    pub http: HttpConfig,
    pub oauth: Option<Arc<OauthConfig>>,
    pub approvals: ApprovalsConfig,
    pub audit: AuditConfig,
    pub plugins: BTreeMap<PluginName, Arc<PluginConfig>>,
}

/// The `[limits]` table. Each field is named as its key is, and a refusal gives that name.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    #[serde(deserialize_with = "duration")]
    pub timeout: Duration,
    #[serde(deserialize_with = "duration")]
    pub task_timeout: Duration,
    #[serde(deserialize_with = "size::<_, _, LEAST_MEMORY, IN_MEMORY>")]
    pub memory: u64,
    /// Less than 1 KiB would refuse a client's handshake.
    #[serde(deserialize_with = "size::<_, _, KIB, IN_MEMORY>")]
    pub message_size: u64,
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub result_size: u64,
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub http_body_size: u64,
    /// What a call may write to stdout and stderr together.
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub printed_size: u64,
    /// The text of a result past which it is kept and read in parts. None follows the client.
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub inline_result_size: Option<u64>,
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub result_cache_size: u64,
    /// The JSON parser itself goes no deeper than 128.
    #[serde(deserialize_with = "count::<_, _, 4, 128>")]
    pub json_depth: u32,
    #[serde(deserialize_with = "calls")]
    pub calls: u32,
    #[serde(deserialize_with = "calls")]
    pub calls_per_plugin: u32,
    #[serde(deserialize_with = "count::<_, _, 0, 1_000_000>")]
    pub calls_waiting: u32,
    #[serde(deserialize_with = "calls")]
    pub tasks: u32,
    #[serde(deserialize_with = "size::<_, _, 0, ON_DISK>")]
    pub state_size: u64,
    #[serde(deserialize_with = "size::<_, _, 0, ON_DISK>")]
    pub file_writes: u64,
    #[serde(deserialize_with = "size::<_, _, 1, IN_MEMORY>")]
    pub plugin_size: u64,
    /// What all calls, compilers and unread replies take together.
    #[serde(deserialize_with = "size::<_, _, { 16 * MIB }, ON_DISK>")]
    pub total_memory: u64,
    /// The compiled code that is kept on disk.
    #[serde(deserialize_with = "size::<_, _, 0, ON_DISK>")]
    pub cache_size: u64,
    /// How long a finished task or a kept result can be read.
    #[serde(deserialize_with = "duration")]
    pub retention: Duration,
    /// How long an approval, asked for or given, lasts.
    #[serde(deserialize_with = "duration")]
    pub approval_lifetime: Duration,
    /// Holds for each caller over all plugins: the table `[limits.caller]`.
    #[serde(deserialize_with = "table")]
    pub caller: Quota,
}

/// Half of the machine, which others use too, or three quarters of a cgroup.
static DEFAULT_TOTAL_MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let of_cgroup = memory::cgroup_limit().unwrap_or(u64::MAX) / 4 * 3;
    of_cgroup.min(memory::physical() / 2)
});

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            task_timeout: Duration::from_hours(1),
            memory: 256 * MIB,
            message_size: 32 * MIB,
            result_size: 32 * MIB,
            http_body_size: 32 * MIB,
            printed_size: 8 * MIB,
            inline_result_size: None,
            result_cache_size: 64 * MIB,
            json_depth: 128,
            calls: 256,
            calls_per_plugin: 64,
            calls_waiting: 1024,
            tasks: 32,
            state_size: 256 * MIB,
            file_writes: 1024 * MIB,
            plugin_size: 256 * MIB,
            total_memory: *DEFAULT_TOTAL_MEMORY,
            cache_size: 2048 * MIB,
            retention: Duration::from_hours(1),
            approval_lifetime: Duration::from_mins(15),
            caller: Quota::default(),
        }
    }
}

/// The keys `rate` and `calls`, for a plugin, a tool or a caller.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quota {
    pub rate: Option<Rate>,
    /// How many calls may run at once.
    #[serde(deserialize_with = "calls")]
    pub calls: Option<NonZeroU32>,
}

/// Written as `"10/min"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub calls: NonZeroU32,
    pub per: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct HttpConfig {
    /// The origin at which clients reach the server, such as `https://mcp.example.com`.
    pub url: Option<String>,
    pub tls: Option<TlsConfig>,
    /// Web pages that may call the server, such as `https://app.example.com`.
    pub origins: Vec<String>,
    /// Names that the server answers to, beside its own address and `localhost`.
    pub hosts: Vec<String>,
    pub sessions: u32,
    pub metrics: MetricsReaders,
    /// How long new calls are still taken once readiness fails.
    pub drain_delay: Duration,
    /// How long calls and tasks then have to finish.
    pub drain_timeout: Duration,
}

impl Default for HttpConfig {
    fn default() -> Self {
        Self {
            url: None,
            tls: None,
            origins: Vec::new(),
            hosts: Vec::new(),
            sessions: 10_000,
            metrics: MetricsReaders::Tokens(vec![MetricsReaders::SCRAPER.to_owned()]),
            drain_delay: Duration::ZERO,
            // Kubernetes kills after 30 s.
            drain_timeout: Duration::from_secs(20),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    pub enabled: bool,
    /// Whether arguments and results are logged too.
    pub values: bool,
    #[serde(deserialize_with = "size::<_, _, KIB, TIB>")]
    pub file_size: u64,
    #[serde(deserialize_with = "count::<_, _, 1, 1000>")]
    pub files: u32,
}

impl Default for AuditConfig {
    fn default() -> Self {
        Self {
            enabled: true,
            values: false,
            file_size: 32 * MIB,
            files: 4,
        }
    }
}

/// One `[plugins.NAME]` table. The default grants nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PluginConfig {
    /// `enabled = false`: it is neither compiled nor served.
    pub is_disabled: bool,
    /// What `cubby add` installed, and so whose grants these are.
    pub source: Option<String>,
    pub pin: Pin,
    /// There if `source` names a remote server.
    pub remote: Option<RemoteUrl>,
    /// What a remote server gets with each request. Keys go in `credentials`.
    pub headers: HeaderMap,
    /// The key `pin`: a remote server's changed tools wait until a person accepts them.
    pub holds_changes: bool,
    pub files: FileGrants,
    pub net: Vec<NetRule>,
    /// A PEM file whose certificates take the place of the system's roots, for TLS over raw TCP.
    pub tcp_ca: Option<PathBuf>,
    pub credentials: Vec<CredentialRule>,
    pub account: Option<Box<AccountRule>>,
    pub env: BTreeMap<String, Template>,
    /// A server's command line, after its name.
    pub args: Vec<String>,
    /// A server's tools that the person counts as only reading.
    pub reads: BTreeSet<String>,
    pub client: ClientGrants,
    pub access: Access,
    pub approve: Approve,
    /// Tools that are not served, by the plugin's own names for them.
    pub disable: BTreeSet<String>,
    /// Descriptions that replace those of the plugin's tools.
    pub describe: BTreeMap<String, String>,
    pub state: StateScope,
    pub timeout: Option<Duration>,
    pub memory: Option<u64>,
    pub prefix: Option<String>,
    pub cache: Option<Cache>,
    pub quota: Quota,
    /// The tables `[plugins.NAME.tools.TOOL]`.
    pub tools: BTreeMap<String, Quota>,
}

impl PluginConfig {
    /// The most memory that one call may have.
    pub fn memory_limit(&self, limits: &Limits) -> u64 {
        self.memory.unwrap_or(limits.memory)
    }

    /// The longest that one call may run outside a task.
    pub fn time_limit(&self, limits: &Limits) -> Duration {
        self.timeout.unwrap_or(limits.timeout)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileGrants {
    pub read: Vec<PathGrant>,
    pub write: Vec<PathGrant>,
    /// Glob patterns, known to be well formed.
    pub hide: Vec<String>,
}

impl FileGrants {
    pub fn grant_any(&self) -> bool {
        !(self.read.is_empty() && self.write.is_empty())
    }

    pub fn name_the_workspace(&self) -> bool {
        let mut grants = self.read.iter().chain(&self.write);
        grants.any(|grant| matches!(grant, PathGrant::Workspace(_)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PathGrant {
    /// Absolute, with `~` expanded. It may not exist, and may pass through symlinks.
    Path(PathBuf),
    /// `${workspace}` and what follows it, which may be empty and has no `..`.
    Workspace(PathBuf),
    /// A path as in [`Self::Path`], followed by `${subject}`.
    Subject(PathBuf),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClientGrants {
    pub sampling: bool,
    pub roots: bool,
}

impl ClientGrants {
    /// Some if a plugin with these grants may not ask `question`.
    pub fn refusal(self, question: &Question) -> Option<Refusal> {
        let (action, grant) = match question {
            Question::Sample(_) if !self.sampling => ("use the client's model", "sampling"),
            Question::Roots if !self.roots => ("see the client's roots", "roots"),
            _ => return None,
        };
        Some(Refusal::allowable(action.to_owned(), "--client", grant))
    }
}

/// Which calls wait for a person.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Approve {
    /// Every tool that does not only read.
    pub writes: bool,
    pub tools: BTreeSet<String>,
}

impl Approve {
    /// The entry that sets `writes`.
    pub const WRITES: &str = "writes";
}

/// Who shares a plugin's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StateScope {
    #[default]
    Caller,
    Workspace,
    Shared,
}
