//! How each client spells its rules.

use itertools::Itertools;
use serde_json::Value;

use crate::cli::import::rules::{Rules, Verdict, plain_name};
use crate::cli::setup::Client;

/// Patterns that match the tools of every server.
const DEFAULTS: [&str; 4] = ["*", "mcp__*", "mcp_*", "mcp_*_*"];

/// Those inside an entry: Codex's, Gemini CLI's, and a key that several other clients have.
pub fn of_entry(entry: &Value) -> Rules {
    let mut rules = Rules::default();
    for key in ["enabled_tools", "includeTools"] {
        if entry[key].is_array() {
            // Gemini CLI lets arguments follow a name.
            rules.allow_only(texts(&entry[key]).filter_map(|it| it.split('(').next()));
        }
    }
    for key in ["disabled_tools", "excludeTools", "disabledTools"] {
        rules.add("", texts(&entry[key]).map(|it| (it, Verdict::Deny)));
    }
    let default = ("*", &entry["default_tools_approval_mode"]);
    let modes = fields(&entry["tools"]).map(|(name, it)| (name, &it["approval_mode"]));
    rules.add("", verdicts([default].into_iter().chain(modes)));
    rules
}

pub fn is_off(client: Client, settings: &Value, server: &str) -> bool {
    let is_in = |list: &Value| texts(list).any(|it| it.eq_ignore_ascii_case(server));
    match client {
        Client::ClaudeCode => {
            let mut denied = items(&settings["deniedMcpServers"]);
            is_in(&settings["disabledMcpServers"])
                || is_in(&settings["disabledMcpjsonServers"])
                || denied.any(|it| it["serverName"] == server)
        }
        Client::Gemini => {
            let allowed = &settings["mcp"]["allowed"];
            is_in(&settings["mcp"]["excluded"])
                || (texts(allowed).next().is_some() && !is_in(allowed))
                || settings[server.trim().to_lowercase()]["enabled"] == false
        }
        _ => false,
    }
}

/// Those that `settings` have for `server`, outside its entry.
pub fn rules(client: Client, settings: &Value, server: &str) -> Rules {
    let mut rules = Rules::default();
    match client {
        Client::Zed => zed(&settings["agent"], server, &mut rules),
        Client::ClaudeCode => claude_code(&settings["permissions"], server, &mut rules),
        Client::Gemini => gemini(&settings["rule"], server, &mut rules),
        Client::Opencode => opencode(settings, server, &mut rules),
        Client::Vscode => {
            let tools = fields(&settings["chat.tools.eligibleForAutoApproval"]);
            let tools = tools.filter(|(_, is_eligible)| **is_eligible == false);
            let prefix = format!("{server}/");
            let own = tools.map(|(name, _)| name.strip_prefix(&prefix).unwrap_or(name));
            rules.add(
                "",
                own.filter(|it| !it.contains('/'))
                    .map(|it| (it, Verdict::Ask)),
            );
        }
        // They keep no such rules in files, or only inside the entry.
        Client::ClaudeDesktop | Client::Codex | Client::Cursor => {}
    }
    rules
}

fn zed(agent: &Value, server: &str, rules: &mut Rules) {
    let tools = fields(&agent["tool_permissions"]["tools"]);
    let defaults = tools.map(|(name, it)| (name, &it["default"]));
    rules.add(&format!("mcp:{server}:"), verdicts(defaults));

    let name = agent["default_profile"].as_str().unwrap_or("write");
    let profile = &agent["profiles"][name];
    let others = verdicts([("*", &profile["enable_all_context_servers"])].into_iter());
    let switches = fields(&profile["context_servers"][server]["tools"]);
    rules.add("", others.chain(verdicts(switches)));
}

fn claude_code(permissions: &Value, server: &str, rules: &mut Rules) {
    let whole = format!("mcp__{}", plain_name(server));
    for (key, verdict) in [("deny", Verdict::Deny), ("ask", Verdict::Ask)] {
        let patterns = texts(&permissions[key]).map(|it| match it == whole {
            true => (format!("{whole}__*"), verdict),
            false => (it.to_owned(), verdict),
        });
        // Its rules have no order, so a default lifts none of the others.
        let patterns = patterns.map(unless_default).filter(|it| it.1 == verdict);
        rules.add(&format!("{whole}__"), patterns);
    }
}

fn gemini(all: &Value, server: &str, rules: &mut Rules) {
    const CONDITIONS: [&str; 5] = [
        "argsPattern",
        "toolAnnotations",
        "subagent",
        "modes",
        "interactive",
    ];
    let mut list = Vec::new();
    for rule in items(all).sorted_by_key(|rule| rule["priority"].as_i64()) {
        // cubby has no conditions, so a person decides on each call that might meet one.
        let is_conditional = CONDITIONS.iter().any(|key| !rule[key].is_null());
        let verdict = match (verdict(&rule["decision"]), is_conditional) {
            (None, _) | (Some(Verdict::Allow), true) => continue,
            (Some(_), true) => Verdict::Ask,
            (Some(verdict), false) => verdict,
        };
        let only = rule["toolName"]
            .as_str()
            .or(rule["toolName"].is_null().then_some("*"));
        for tool in texts(&rule["toolName"]).chain(only) {
            list.push(match rule["mcpName"].as_str() {
                Some(name) if name != server && name != "*" => continue,
                Some(name) => (format!("mcp_{name}_{tool}"), verdict),
                None => (tool.to_owned(), verdict),
            });
        }
    }
    rules.add(
        &format!("mcp_{server}_"),
        list.into_iter().map(unless_default),
    );
}

fn opencode(settings: &Value, server: &str, rules: &mut Rules) {
    let permissions = fields(&settings["permission"]);
    let permissions = permissions.map(|(name, it)| (name, it.get("*").unwrap_or(it)));
    let list = verdicts(fields(&settings["tools"]).chain(permissions));
    rules.add(
        &format!("{}_", plain_name(server)),
        list.map(unless_default),
    );
}

/// A client that asks about the tools of every server goes on asking about cubby's.
fn unless_default<T: AsRef<str>>((pattern, verdict): (T, Verdict)) -> (T, Verdict) {
    let is_kept = verdict == Verdict::Deny || !DEFAULTS.contains(&pattern.as_ref());
    (pattern, if is_kept { verdict } else { Verdict::Allow })
}

fn verdict(answer: &Value) -> Option<Verdict> {
    if let Some(is_on) = answer.as_bool() {
        return Some(if is_on { Verdict::Allow } else { Verdict::Deny });
    }
    match answer.as_str()? {
        "allow" | "approve" | "auto" => Some(Verdict::Allow),
        "writes" => Some(Verdict::AskUnlessItReads),
        "ask" | "ask_user" | "confirm" | "prompt" => Some(Verdict::Ask),
        "deny" => Some(Verdict::Deny),
        _ => None,
    }
}

fn verdicts<'a>(
    answers: impl Iterator<Item = (&'a str, &'a Value)>,
) -> impl Iterator<Item = (&'a str, Verdict)> {
    answers.filter_map(|(name, answer)| Some((name, verdict(answer)?)))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).filter_map(Value::as_str)
}

fn fields(object: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let fields = object.as_object().into_iter().flatten();
    fields.map(|(key, value)| (key.as_str(), value))
}
