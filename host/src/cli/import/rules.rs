//! A client's rules for the tools of one server, in a form that is the same for all clients.

use cubby_config::ConfigEdit;
use cubby_model::{Effect, PluginName, Tool};
use itertools::Itertools;

/// From the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Allow,
    AskUnlessItReads,
    Ask,
    Deny,
}

/// A tool's name, in which `*` stands for any text, and what holds for it.
type Rule = (String, Verdict);

/// Within a list the last rule that matches holds, and among the lists the strictest.
#[derive(Default)]
pub struct Rules(Vec<Vec<Rule>>);

impl Rules {
    /// Adds a list, whose patterns are for names that have `prefix` before the tool's own.
    pub fn add<T: AsRef<str>>(
        &mut self,
        prefix: &str,
        list: impl IntoIterator<Item = (T, Verdict)>,
    ) {
        let mut rules = Vec::new();
        for (pattern, verdict) in list {
            let rests = remainders(pattern.as_ref(), prefix).into_iter();
            rules.extend(
                rests
                    .filter(|it| !it.is_empty())
                    .map(|it| (it.to_owned(), verdict)),
            );
        }
        let rules = rules
            .into_iter()
            .skip_while(|(_, it)| *it == Verdict::Allow);
        self.push(rules.collect());
    }

    fn push(&mut self, list: Vec<Rule>) {
        if !list.is_empty() && !self.0.contains(&list) {
            self.0.push(list);
        }
    }

    /// Denies every tool but these.
    pub fn allow_only<'a>(&mut self, tools: impl Iterator<Item = &'a str>) {
        let allowed = tools.map(|tool| (tool, Verdict::Allow));
        self.add("", [("*", Verdict::Deny)].into_iter().chain(allowed));
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|list| self.push(list));
    }

    pub fn denies_all(&self) -> bool {
        self.0.iter().any(|list| {
            let mut denials = list.iter().rev().take_while(|(_, it)| *it == Verdict::Deny);
            denials.any(|(pattern, _)| pattern == "*")
        })
    }

    /// Whether they would also hold back tools that the server does not have yet.
    pub fn are_open_ended(&self) -> bool {
        let mut rules = self.0.iter().flatten();
        rules.any(|(pattern, verdict)| pattern.contains('*') && *verdict != Verdict::Allow)
    }

    pub fn verdict(&self, tool: &str) -> Verdict {
        let names = [tool, &plain_name(tool)];
        let of_list = |list: &Vec<Rule>| {
            let rule = list
                .iter()
                .rfind(|(pattern, _)| names.iter().any(|it| matches(pattern, it)));
            rule.map(|(_, verdict)| *verdict)
        };
        self.0
            .iter()
            .filter_map(of_list)
            .max()
            .unwrap_or(Verdict::Allow)
    }

    /// Adds each of `tools` that is denied to the plugin's `disable`, and each that is asked about to
    /// its `approve`.
    pub fn apply(
        &self,
        plugin: &PluginName,
        tools: &[Tool],
        edit: &mut ConfigEdit<'_>,
    ) -> anyhow::Result<()> {
        let key_for = |tool: &Tool| match self.verdict(&tool.label.name) {
            Verdict::Deny => Some("disable"),
            Verdict::Ask => Some("approve"),
            Verdict::AskUnlessItReads if tool.effect != Effect::Reads => Some("approve"),
            Verdict::AskUnlessItReads | Verdict::Allow => None,
        };
        for key in ["disable", "approve"] {
            let names = tools.iter().filter(|it| key_for(it) == Some(key));
            let names = Vec::from_iter(names.map(|tool| tool.label.name.clone()));
            if !names.is_empty() {
                edit.add_items(plugin, &key.parse()?, &names)?;
            }
        }
        Ok(())
    }

    /// Lines that go on from "it will".
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let clause = |alike: &[Rule]| {
            let verb = match alike[0].1 {
                Verdict::Allow => "but freely serve",
                Verdict::AskUnlessItReads => "ask you before a change by",
                Verdict::Ask => "ask you before a call of",
                Verdict::Deny => "not serve",
            };
            let names = alike
                .iter()
                .map(|(name, _)| if name == "*" { "any tool" } else { name });
            format!("{verb} {}", names.unique().join(", "))
        };
        let line = move |list: &Vec<Rule>| list.chunk_by(|a, b| a.1 == b.1).map(clause).join("; ");
        self.0.iter().map(line)
    }
}

/// A server's or a tool's name, as clients write it into the names that a model sees.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

fn matches(pattern: &str, name: &str) -> bool {
    remainders(pattern, name)
        .iter()
        .any(|rest| rest.trim_start_matches('*').is_empty())
}

/// What can be left of `pattern` once it has matched `start`. A glob library tells only whether
/// all of a name matches, and the plan is shown before any tool's name is known.
fn remainders<'a>(pattern: &'a str, start: &str) -> Vec<&'a str> {
    start.chars().fold(vec![pattern], |open, next| {
        let steps = open.into_iter().flat_map(|rest| {
            let within_star = rest.starts_with('*').then_some(rest);
            within_star
                .into_iter()
                .chain(rest.trim_start_matches('*').strip_prefix(next))
        });
        steps.unique().collect()
    })
}
