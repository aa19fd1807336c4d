//! What plugins were refused, each thing once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cubby_gate::audit::Record;
use jiff::Timestamp;
use serde::Serialize;

/// By plugin, so that one that is refused all day can't push another's refusals out.
const MAX_OF_A_PLUGIN: usize = 25;

#[derive(Default)]
pub struct Refusals(BTreeMap<String, Vec<Refused>>);

/// All but `count` is of the last time.
#[derive(Serialize)]
pub struct Refused {
    plugin: String,
    /// Goes on from "`plugin` may not ".
    action: String,
    allow: Option<String>,
    count: u64,
    time: Timestamp,
    caller: String,
    name: Option<String>,
}

impl Refusals {
    pub fn add(&mut self, record: &Record<'_>) {
        for (index, action) in record.refusals.iter().enumerate() {
            let kept = self.0.entry(record.plugin.to_string()).or_default();
            let earlier = kept.iter().position(|refused| refused.action == *action);
            let count = earlier.map_or(0, |earlier| kept.remove(earlier).count);
            kept.push(Refused {
                plugin: record.plugin.to_string(),
                action: action.clone(),
                allow: record.allow.get(index).cloned().flatten(),
                count: count + 1,
                time: record.time,
                caller: record.caller.to_string(),
                name: record.name.as_deref().map(str::to_owned),
            });
            kept.drain(..kept.len().saturating_sub(MAX_OF_A_PLUGIN));
        }
    }

    pub fn latest_first(&self) -> Vec<&Refused> {
        let mut all: Vec<_> = self.0.values().flatten().collect();
        all.sort_by_key(|refused| Reverse(refused.time));
        all
    }
}
