//! What a call takes while it runs, and the limits on each.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cubby_config::{Limits, PluginConfig, Quota, Rate};
use cubby_model::{Caller, PluginName, Request};

/// Calls and tasks have slots of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Call,
    Task,
}

/// A set of calls that is counted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Counter {
    All(Kind),
    /// One plugin's part of `All`.
    Share(PluginName, Kind),
    Plugin(PluginName),
    Tool(PluginName, Arc<str>),
    Caller(Caller),
}

/// Its table in `cubby.toml`.
impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All(_) | Self::Share(..) => f.write_str("limits"),
            Self::Plugin(plugin) => write!(f, "plugins.{plugin}"),
            Self::Tool(plugin, tool) => write!(f, "plugins.{plugin}.tools.{tool}"),
            Self::Caller(_) => f.write_str("limits.caller"),
        }
    }
}

/// Made from the settings as the call finds them, so a reload holds from the next call on.
#[derive(Debug)]
pub struct Claim {
    pub plugin: PluginName,
    pub caller: Caller,
    pub kind: Kind,
    /// Each counter with the most that it may reach, the narrowest first.
    pub slots: Vec<(Counter, u32)>,
    /// Whether [`Counter::Share`] is set by the limit on all plugins, and not by that on one.
    pub is_share_capped: bool,
    pub rates: Vec<(Counter, Rate)>,
    pub max_waiting: usize,
    pub patience: Duration,
}

impl Claim {
    pub fn new(
        limits: &Limits,
        plugin: &PluginName,
        config: &PluginConfig,
        tool: Option<&str>,
        request: &Request,
    ) -> Self {
        let (kind, all, per_plugin) = match (request.in_task, config.quota.calls) {
            (true, _) => (Kind::Task, limits.tasks, u32::MAX),
            (false, Some(own)) => (Kind::Call, limits.calls, own.get()),
            (false, None) => (Kind::Call, limits.calls, limits.calls_per_plugin),
        };
        // Whatever the settings, one plugin leaves a quarter of the slots to the others.
        let share = per_plugin.min(all - all / 4);
        let mut claim = Self {
            plugin: plugin.clone(),
            caller: request.caller.clone(),
            kind,
            slots: Vec::with_capacity(2),
            is_share_capped: share < per_plugin,
            rates: Vec::new(),
            max_waiting: limits.calls_waiting as usize,
            // With the run itself, that stays within the minute that clients wait.
            patience: config.time_limit(limits) / 2,
        };
        if let Some((tool, quota)) = tool.and_then(|tool| config.tools.get_key_value(tool)) {
            claim.add(*quota, || {
                Counter::Tool(plugin.clone(), tool.as_str().into())
            });
        }
        claim.add(config.quota, || Counter::Plugin(plugin.clone()));
        claim.add(limits.caller, || Counter::Caller(request.caller.clone()));
        claim
            .slots
            .push((Counter::Share(plugin.clone(), kind), share));
        claim.slots.push((Counter::All(kind), all));
        claim
    }

    /// Names the key of `cubby.toml` that sets this counter's limit of calls at once.
    pub fn calls_key(&self, counter: &Counter) -> String {
        let all = match self.kind {
            Kind::Call => "limits.calls",
            Kind::Task => "limits.tasks",
        };
        match counter {
            Counter::All(_) => all.to_owned(),
            Counter::Share(..) if self.is_share_capped => format!("one plugin's share of {all}"),
            Counter::Share(..) => "limits.calls_per_plugin".to_owned(),
            _ => format!("{counter}.calls"),
        }
    }

    pub fn waive_rates(&mut self) {
        self.rates.clear();
    }

    fn add(&mut self, quota: Quota, counter: impl Fn() -> Counter) {
        self.slots
            .extend(quota.calls.map(|calls| (counter(), calls.get())));
        self.rates.extend(quota.rate.map(|rate| (counter(), rate)));
    }
}
