//! Which records `cubby log` shows.

use std::convert::Infallible;
use std::time::SystemTime;

use cubby_gate::audit::Outcome;
use cubby_model::PluginName;
use jiff::Timestamp;

#[derive(Default, clap::Args)]
pub struct Filter {
    /// Only this plugin's
    plugin: Option<PluginName>,
    /// Only this tool's or prompt's, by the name under which it is served
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only this caller's: local, anonymous, a token's name or a user's subject
    #[arg(long, value_name = "NAME")]
    caller: Option<String>,
    /// Only this request's
    #[arg(long, value_name = "ID", value_parser = lowercase)]
    request: Option<String>,
    /// Only since this long ago (15m, 2h, 7d) or this time (2026-07-28T09:00:00Z)
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Timestamp>,
    /// Only those that failed
    #[arg(long)]
    errors: bool,
    /// Only those in which the plugin was refused something
    #[arg(long, conflicts_with = "output")]
    refused: bool,
}

/// What both kinds of record say.
pub struct Facts<'a> {
    pub format: u32,
    pub time: Timestamp,
    pub id: &'a str,
    pub caller: &'a str,
    pub plugin: &'a str,
    pub name: Option<&'a str>,
    pub outcome: Outcome,
    pub refused: bool,
}

impl Filter {
    pub fn of_plugin(plugin: PluginName, since: Timestamp) -> Self {
        Self {
            plugin: Some(plugin),
            since: Some(since),
            ..Self::default()
        }
    }

    /// Rules most lines out without the cost of parsing them.
    pub fn may_pass(&self, line: &[u8]) -> bool {
        let is_in_line = |id: &String| memchr::memmem::find(line, id.as_bytes()).is_some();
        self.request.as_ref().is_none_or(is_in_line)
    }

    pub fn passes(&self, facts: &Facts<'_>) -> bool {
        let own_name = facts.caller.split_once(':').map(|(_, own)| own);
        let is_caller = |name| facts.caller == name || own_name == Some(name);
        let plugin = self.plugin.as_ref().map(PluginName::as_str);
        plugin.is_none_or(|plugin| plugin == facts.plugin)
            && (self.tool.is_none() || self.tool.as_deref() == facts.name)
            && self.caller.as_deref().is_none_or(is_caller)
            && self.request.as_ref().is_none_or(|id| id == facts.id)
            && self.since.is_none_or(|since| facts.time >= since)
            && (facts.outcome.is_failure() || !self.errors)
            && (facts.refused || !self.refused)
    }
}

/// As the log spells an id.
fn lowercase(text: &str) -> Result<String, Infallible> {
    Ok(text.to_ascii_lowercase())
}

fn since(text: &str) -> Result<Timestamp, &'static str> {
    let time = match humantime::parse_duration(text) {
        Ok(ago) => SystemTime::now()
            .checked_sub(ago)
            .and_then(|time| time.try_into().ok()),
        Err(_) => text.parse().ok(),
    };
    time.ok_or("write a duration such as 2h, or a time such as 2026-07-28T09:00:00Z")
}
