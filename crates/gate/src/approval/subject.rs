//! The one call that an approval is for.

use std::collections::HashSet;
use std::fmt::Write;
use std::path::PathBuf;

use cubby_catalog::ServedTool;
use cubby_model::text::{escape, escape_json};
use cubby_model::{Digest, Json, PluginName, Request, Workspace};
use cubby_schema::ValueError;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::questions::uses_workspace;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Subject {
    pub caller: String,
    pub plugin: PluginName,
    pub digest: String,
    pub tool: String,
    /// Where the plugin would work, if it has a grant or state that depends on that.
    pub workspace: Vec<String>,
    pub arguments: Json,
}

impl Subject {
    pub(crate) fn new(request: &Request, tool: &ServedTool, arguments: Json) -> Self {
        let workspace: Vec<PathBuf> = match &request.workspace {
            _ if let Some(project) = &tool.plugin.home().project => vec![project.folder.clone()],
            _ if !uses_workspace(&tool.plugin.config) => Vec::new(),
            Workspace::Roots(roots) => roots.to_vec(),
            Workspace::WorkingDirectory => Vec::from_iter(std::env::current_dir()),
            Workspace::None | Workspace::Unasked | Workspace::Unknown { .. } => Vec::new(),
        };
        Self {
            caller: request.caller.to_string(),
            plugin: tool.plugin.name.clone(),
            digest: tool.plugin.digest.clone(),
            tool: tool.name.to_string(),
            workspace: workspace
                .iter()
                .map(|root| root.display().to_string())
                .collect(),
            arguments,
        }
    }

    /// The same for two calls only if all of the above is.
    pub(super) fn fingerprint(&self) -> String {
        let json = serde_json::to_vec(self).expect("strings and JSON are JSON");
        Digest::of(&json).hex().to_owned()
    }

    /// What the person reads. Indented, it is shown as it is by a client that renders Markdown too.
    pub fn describe(&self) -> String {
        let mut text = format!(
            "    plugin:    {}\n    tool:      {}\n",
            self.plugin, self.tool
        );
        let _ = writeln!(text, "    caller:    {}", escape(&self.caller, &[]));
        for root in &self.workspace {
            let _ = writeln!(text, "    workspace: {}", escape(root, &[]));
        }
        text + "    arguments: " + self.arguments.get()
    }
}

/// The one spelling of `arguments` that is shown to a person and passed to the plugin: one line,
/// keys sorted and none repeated, and whatever can't be seen written as an escape.
pub fn canonical(arguments: &RawValue) -> Result<Json, ValueError> {
    let mut value = cubby_schema::parse(arguments)?;
    value.sort_all_objects();
    let text = value.to_string();
    let (given, shown) = (long_integers(arguments.get()), long_integers(&text));
    if let Some(rounded) = given.difference(&shown).next() {
        let why = format!("{rounded:.40} is too large a number to be shown for approval exactly");
        return Err(ValueError::Unreadable(why));
    }
    RawValue::from_string(escape_json(&text)).map_err(|it| ValueError::Unreadable(it.to_string()))
}

/// The runs of digits that may not fit in 64 bits.
fn long_integers(json: &str) -> HashSet<&str> {
    let words = json.split(|c: char| !c.is_ascii_alphanumeric() && !".\\".contains(c));
    words
        .filter(|word| word.len() > 18 && word.bytes().all(|byte| byte.is_ascii_digit()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn canonical_of(text: &str) -> Result<String, ValueError> {
        canonical(&RawValue::from_string(text.into()).unwrap()).map(|json| json.get().to_owned())
    }

    #[test]
    fn every_spelling_of_a_value_has_one_form_in_which_nothing_hides() {
        let form = r#"{"a":{"x":1,"y":"é\n\u202e\udb40\udc41"},"b":[]}"#;
        let loose =
            "{ \"b\": [ ],\n \"\\u0061\": {\"y\": \"\\u00e9\\n\u{202e}\u{e0041}\", \"x\": 1}}";
        assert_eq!(canonical_of(loose).unwrap(), form);
        assert_eq!(canonical_of(form).unwrap(), form);
        assert!(
            canonical_of(r#"{"a":{"x":1,"x":2}}"#)
                .unwrap_err()
                .to_string()
                .contains("twice")
        );
    }

    #[test]
    fn no_integer_is_rounded() {
        let exact = r#"{"a":18446744073709551615,"b":"123456789012345678901234"}"#;
        assert_eq!(canonical_of(exact).unwrap(), exact);
        let error = canonical_of(r#"{"a":[18446744073709551617]}"#)
            .unwrap_err()
            .to_string();
        assert!(
            error.starts_with("18446744073709551617 is too large"),
            "{error}"
        );
    }
}
