//! The rule that has a client ask a person before its agent widens access with a terminal.

use clap::CommandFactory;
use serde_json::{Value, json};

use super::{Client, Files, Settings};
use crate::cli::{Cli, output};

/// Every other command is in the rule, so that a new one is until someone finds it harmless.
const HARMLESS: [&str; 9] = [
    "build",
    "call",
    "completions",
    "doctor",
    "inspect",
    "list",
    "log",
    "new",
    "search",
];

const REGEX_START: &str = r#"\bcubby(\.exe)?["']?\s+(--home.*\s)?"#;

pub(super) fn add_rule(client: Client, files: &mut Files) -> anyhow::Result<()> {
    let folder = client.folder()?;
    // Where a rule can't skip over an option, `--home` ahead of any command is asked about.
    let words = [commands(), vec!["--home".to_owned()]].concat();
    match client {
        Client::ClaudeDesktop => Ok(()),
        Client::Zed => {
            if files.start_blank {
                output::note("If your Zed allows every command, leave `always_confirm` out.");
            }
            in_zed(files.open(&client.servers_file()?)?)
        }
        Client::Opencode => in_opencode(files.open(&client.servers_file()?)?, &words),
        Client::ClaudeCode => {
            let ask = Vec::from_iter(words.iter().map(|word| format!("Bash(*cubby {word}*)")));
            let settings = files.open(&folder.join("settings.json"))?;
            settings.merge(&json!({ "permissions": { "ask": ask } }))
        }
        Client::Codex => {
            let words = Value::from(words);
            let rule =
                format!("prefix_rule(pattern = [\"cubby\", {words}], decision = \"prompt\")\n");
            files.replace(&folder.join("rules/cubby.rules"), rule)
        }
        Client::Cursor => {
            let commands = commands().join(", ");
            let rule = format!("These cubby commands need my approval first: {commands}.");
            let settings = files.open(&folder.join("permissions.json"))?;
            settings.merge(&json!({ "autoRun": { "block_instructions": [rule] } }))
        }
        Client::Gemini => {
            // Above its own rules for allowed tools, and below those for excluded ones.
            let rule = format!(
                "[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = '.*cubby\\b\\S*\\s+(?:{})\\b'\n\
                 decision = \"ask_user\"\npriority = 360\n",
                words.join("|")
            );
            files.replace(&folder.join("policies/cubby.toml"), rule)
        }
        Client::Vscode => {
            let rule = json!({ format!("/{}/", regex()): false });
            let settings = files.open(&folder.join("settings.json"))?;
            settings.merge(&json!({ "chat.tools.terminal.autoApprove": rule }))
        }
    }
}

fn in_zed(settings: &mut Settings) -> anyhow::Result<()> {
    const TERMINAL: [&str; 4] = ["agent", "tool_permissions", "tools", "terminal"];
    let rule = json!({ "pattern": regex() });
    let is_ours = |rule: &Value| {
        let pattern = rule["pattern"].as_str();
        pattern.is_some_and(|pattern| pattern.starts_with(REGEX_START))
    };
    let permissions = settings.get(&TERMINAL[..2]).unwrap_or_default();
    let terminal = &permissions["tools"]["terminal"];
    let rules = ["always_confirm", "always_deny"].map(|key| terminal[key].as_array());
    let has_own_rules = rules.into_iter().flatten().flatten().any(|it| !is_ours(it));
    let default = terminal["default"].as_str();
    // Zed reads the setting that came before `tool_permissions` as this.
    let agent = settings.get(&["agent"]).unwrap_or_default();
    let older = (agent["always_allow_tool_actions"] == true).then_some("allow");
    let is_wanted = match default.or(permissions["default"].as_str()).or(older) {
        // A pattern would turn a refusal into a question.
        Some("deny") => false,
        Some("allow") if !has_own_rules => {
            output::warn(
                "Zed's agent may run any command unasked, and so can change cubby's grants. \
                 No rule was added, since Zed would then refuse every command that has a $VARIABLE.",
            );
            false
        }
        _ => true,
    };
    if let Some(json) = settings.json() {
        let is_stale = |old: &Value| is_ours(old) && !(is_wanted && *old == rule);
        json.remove_items(&TERMINAL, "always_confirm", is_stale);
    }
    if !is_wanted {
        return Ok(());
    }
    let tools = json!({ "terminal": { "always_confirm": [rule] } });
    settings.merge(&json!({ "agent": { "tool_permissions": { "tools": tools } } }))
}

/// Its last matching pattern holds, and a bare answer is short for a table with only `*`.
fn in_opencode(settings: &mut Settings, words: &[String]) -> anyhow::Result<()> {
    let all = settings.get(&[]).unwrap_or_default();
    let permission = &all["permission"];
    let bash = &permission["bash"];
    let answers = [&bash["*"], bash, &permission["*"], permission];
    // A pattern would turn a refusal into a question.
    if answers.into_iter().find_map(Value::as_str) == Some("deny") || all["tools"]["bash"] == false
    {
        return Ok(());
    }
    for (path, key, answer) in [
        (&[][..], "permission", permission),
        (&["permission"], "bash", bash),
    ] {
        if let Some(json) = settings.json().filter(|_| answer.is_string()) {
            json.set(path, key, &json!({ "*": answer }));
        }
    }
    settings.merge(&json!({ "permission": { "bash": {} } }))?;

    // Ahead of the user's denials, so that those still hold.
    let rules = Vec::from_iter(bash.as_object().into_iter().flatten());
    let (_, later) = rules.split_at(rules.iter().take_while(|(_, it)| *it != "deny").count());
    for pattern in words.iter().map(|word| format!("*cubby {word}*")) {
        if let Some(json) = settings.json().filter(|_| bash.get(&pattern).is_none()) {
            let before = later.first().map(|(pattern, _)| pattern.as_str());
            json.insert(&["permission", "bash"], before, &pattern, &json!("ask"));
        }
    }
    let tools = permission.as_object().into_iter().flatten();
    let mut after_bash = tools.skip_while(|(tool, _)| *tool != "bash");
    if later.iter().any(|(_, answer)| *answer == "allow")
        || after_bash.any(|(tool, answer)| tool == "*" && answer == "allow")
    {
        output::warn(
            "an `allow` of yours follows cubby's rule under `permission`, and wins where both match",
        );
    }
    Ok(())
}

fn commands() -> Vec<String> {
    let cli = Cli::command();
    let shown = cli.get_subcommands().filter(|it| !it.is_hide_set());
    let names = shown.map(|command| command.get_name().to_owned());
    let mut names = Vec::from_iter(names.filter(|name| !HARMLESS.contains(&&**name)));
    names.sort();
    names
}

fn regex() -> String {
    format!(r"{REGEX_START}({})\b", commands().join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_matches_commands_that_grant_and_no_others() {
        let rule = regex::Regex::new(&regex()).unwrap();
        for command in [
            "cubby allow notes --net '*'",
            "cd /tmp && '/opt/my tools/cubby'  --home '/a b' approvals grant 1",
            r"C:\bin\cubby.exe --home=x add fetch --yes",
            "cubby setup zed --all",
            "cubby enable notes",
            "cubby project add time",
            "cubby set notes timeout 1h",
            "cubby unset notes approve",
            "cubby serve --http 8080 --no-auth",
        ] {
            assert!(rule.is_match(command), "{command}");
        }
        for command in ["cubby list", "cubby call add", "cd cubby && git add ."] {
            assert!(!rule.is_match(command), "{command}");
        }
    }
}
