//! Records as a person reads them: a heading, and the details indented below it.

use cubby_gate::audit::{PluginLog, Record};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::filter::Facts;
use crate::cli::output::one_line;

pub trait Line: Serialize + DeserializeOwned {
    fn facts(&self) -> Facts<'_>;
    fn describe(&self) -> String;
}

impl Line for Record<'_> {
    fn facts(&self) -> Facts<'_> {
        Facts {
            format: self.format,
            time: self.time,
            id: &self.id,
            caller: &self.caller,
            plugin: &self.plugin,
            name: self.name.as_deref(),
            outcome: self.outcome,
            refused: !self.refusals.is_empty(),
        }
    }

    fn describe(&self) -> String {
        let name = self.name.as_ref().unwrap_or(&self.plugin);
        let what = format!("{} {name}", self.method.name());
        let mut text = heading(&self.facts(), &what) + "  " + &duration(self.micros);
        if self.cached {
            text += "  cached";
        }
        add(&mut text, "reached", &self.hosts);
        add(&mut text, "changed", &self.files);
        add(&mut text, "refused", &self.refusals);
        add(&mut text, "to allow", self.allow.iter().flatten());
        let omitted = (self.omitted > 0).then(|| format!("{} more", self.omitted));
        add(&mut text, "omitted", omitted);
        let approval = self.approval.as_ref().map(|mark| {
            let by = mark.by.as_ref().map(|by| format!(" by {by}"));
            format!("{} {}{}", mark.id, word(mark.state), by.unwrap_or_default())
        });
        add(&mut text, "approval", approval);
        add(&mut text, "arguments", &self.arguments);
        add(&mut text, "result", &self.result);
        text
    }
}

impl Line for PluginLog<'_> {
    fn facts(&self) -> Facts<'_> {
        Facts {
            format: self.format,
            time: self.time,
            id: &self.id,
            caller: &self.caller,
            plugin: &self.plugin,
            name: self.name.as_deref(),
            outcome: self.outcome,
            refused: false,
        }
    }

    fn describe(&self) -> String {
        let mut text = heading(&self.facts(), self.name.as_ref().unwrap_or(&self.plugin));
        for (level, message) in self.messages.iter() {
            add(&mut text, &word(level), message.lines());
        }
        add(&mut text, "printed", self.printed.lines());
        let failure = self.failure.as_deref().unwrap_or_default();
        add(&mut text, "failure", failure.lines());
        text
    }
}

pub fn duration(micros: u64) -> String {
    match micros {
        ..1_000 => format!("{micros} µs"),
        1_000..1_000_000 => format!("{:.1} ms", micros as f64 / 1e3),
        _ => format!("{:.1} s", micros as f64 / 1e6),
    }
}

fn heading(facts: &Facts<'_>, what: &str) -> String {
    let (time, id, caller) = (facts.time, facts.id, facts.caller);
    let outcome = facts.outcome.name();
    one_line(&format!("{time:.0}  {id}  {caller}  {what}  {outcome}"))
}

fn add(text: &mut String, label: &str, details: impl IntoIterator<Item = impl ToString>) {
    for detail in details {
        *text += &format!("\n    {label}: {}", one_line(&detail.to_string()));
    }
}

/// A variant as the log spells it.
fn word(variant: impl Serialize) -> String {
    let word = serde_json::to_value(variant).unwrap_or_default();
    word.as_str().unwrap_or_default().to_owned()
}
