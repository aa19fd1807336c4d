//! What `cubby import` reads in clients' settings, and how it takes an entry out and puts it back.

use std::fs;
use std::path::Path;

use cubby::cli::import::{Destination, Entry, Policy, Rules, Verdict};
use cubby::cli::setup::{Client, Place, Settings};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[ENTRIES, CUTTING, PATTERNS];

const CLIENTS: [Client; 8] = [
    Client::Zed,
    Client::ClaudeDesktop,
    Client::ClaudeCode,
    Client::Codex,
    Client::Cursor,
    Client::Gemini,
    Client::Opencode,
    Client::Vscode,
];
/// The value of every environment variable, which looks like a key.
const KEY: &str = "4f9a0c1b7e2d4f9a0c1b7e2d";

/// The fields are a client's number and the text of its file.
fn place(input: &mut Input, folder: &Path) -> Option<(Place, String)> {
    let (client, text) = (CLIENTS[input.number(CLIENTS.len())?], input.text()?);
    let file = folder.join(if client == Client::Codex {
        "a.toml"
    } else {
        "a.json"
    });
    fs::write(&file, text).unwrap();
    let place = Place {
        client,
        file,
        folder: folder.to_owned(),
        is_trusted: true,
    };
    Some((place, text.to_owned()))
}

const FILES: &[&[&str]] = &[
    &[
        "0",
        r#"{"context_servers": {"a": {"command": {"path": "npx", "args": ["-y", "a@1", "--db=/a.db"]}}, // b
            "b": {"url": "https://a.test/mcp?key=abcdefg", "headers": {"A": "b"}},},
            "agent": {"tool_permissions": {"tools": {"mcp:a:t": {"default": "deny"}}}}}"#,
    ],
    &[
        "2",
        r#"{"projects": {"/p": {"mcpServers": {"a": {"command": "uvx", "args": ["--from", "a", "b", "${K:-c}"]}}}},
            "mcpServers": {"b": {"command": "npx", "args": ["mcp-remote", "https://a.test", "--header", "A:${B}"], "env": {"B": "${K}"}}},
            "permissions": {"deny": ["mcp__b__*"]}}"#,
    ],
    &[
        "3",
        "\u{feff}# a\r\n[mcp_servers.a]\r\ncommand = 'pipx run mcp-server-time'\r\nenabled_tools = ['t']\r\n\r\n\
         [mcp_servers.'b c']\r\nurl = 'https://a.test'\r\nbearer_token_env_var = 'K'\r\n[mcp_servers.a.env]\r\nTZ = 'UTC'\r\n",
    ],
    &[
        "5",
        r#"{"mcpServers": {"a": {"command": "bunx", "args": ["@upstash/context7-mcp", "--api-key", "$K"], "timeout": 1e3}},
            "rule": [{"mcpName": "a", "toolName": ["t"], "decision": "deny", "priority": 1}]}"#,
    ],
    &[
        "6",
        r#"{"mcp": {"a": {"command": ["npx", "@modelcontextprotocol/server-filesystem", ".", "~/a"]}, "a": {"url": "https://a.test/{env:K}"}},
            "permission": {"a_*": "ask"}}"#,
    ],
];
const WORDS: &str = r#"${ } $K {env: ${env:K} ${workspaceFolder} "--", "-p", "env", --token= postgres://a:b@c null [] {} 1e999 -1
                       "cwd":"/", "enabled":false, // /* */ # [mcp_servers] mcp_servers.a. \u0000 é *"#;

const ENTRIES: Check = Check {
    run: no_key_from_a_variable_is_shown_or_left_among_the_arguments,
    seeds: FILES,
    words: WORDS,
};

fn no_key_from_a_variable_is_shown_or_left_among_the_arguments(input: &mut Input) -> Option<()> {
    let folder = tempfile::tempdir().unwrap();
    let (place, text) = place(input, folder.path())?;
    let entries = Entry::read_all(&place).ok().filter(|it| !it.is_empty())?;
    let settings = Settings::read(&place.file).unwrap().get(&[])?;
    let policy = Policy::new(place.client, vec![(None, settings)]);
    let lookup = |_: &str| Some(KEY.to_owned());
    for entry in &entries {
        let shown = match Destination::of(entry, &lookup) {
            Ok((destination, _)) => destination.args.concat(),
            Err(reason) => format!("{reason:#}"),
        };
        assert!(text.contains(KEY) || !shown.contains(KEY), "{shown}");
        if let Ok(rules) = policy.rules(entry) {
            assert!(!rules.denies_all() || rules.verdict("t") == Verdict::Deny);
        }
        entry.timeout();
    }
    Some(())
}

const CUTTING: Check = Check {
    run: entries_that_are_cut_go_back,
    seeds: FILES,
    words: WORDS,
};

fn entries_that_are_cut_go_back(input: &mut Input) -> Option<()> {
    let folder = tempfile::tempdir().unwrap();
    let (place, _) = place(input, folder.path())?;
    let entries = Entry::read_all(&place).ok()?;
    let before = Settings::read(&place.file).unwrap().get(&[]);
    let mut cuttings = Vec::new();
    for Entry {
        location, value, ..
    } in &entries
    {
        let mut settings = Settings::read(&place.file).unwrap();
        let cutting = settings.cut(&location.list(), &location.name).ok()?;
        assert_eq!(cutting.value, *value);
        settings.save().unwrap();
        cuttings.push((location, cutting));
    }
    assert!(Entry::read_all(&place).unwrap().is_empty());
    for (location, cutting) in cuttings.iter().rev() {
        let mut settings = Settings::read(&place.file).unwrap();
        settings
            .paste(&location.list(), &location.name, cutting)
            .unwrap();
        settings.save().unwrap();
    }
    assert_eq!(Settings::read(&place.file).unwrap().get(&[]), before);
    Some(())
}

const PATTERNS: Check = Check {
    run: a_pattern_matches_as_it_does_on_the_whole_name,
    seeds: &[
        &["mcp__*__get_*", "mcp__a__", "get_b"],
        &["a*a*b", "aa", "ab"],
        &["*_b", "a_", "c"],
    ],
    words: "* ** _ a b",
};

fn a_pattern_matches_as_it_does_on_the_whole_name(input: &mut Input) -> Option<()> {
    let (pattern, prefix, tool) = (input.text()?, input.text()?, input.text()?);
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    (!tool.is_empty() && tool.bytes().all(is_plain) && pattern.len() < 24).then_some(())?;
    let mut rules = Rules::default();
    rules.add(prefix, [(pattern, Verdict::Deny)]);
    let whole = format!("{prefix}{tool}");
    (whole.len() < 24).then_some(())?;
    assert_eq!(
        rules.verdict(tool) == Verdict::Deny,
        backtracks(pattern.as_bytes(), whole.as_bytes())
    );
    Some(())
}

fn backtracks(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', b'*', ..] => backtracks(&pattern[1..], name),
        [b'*', rest @ ..] => (0..=name.len()).any(|at| backtracks(rest, &name[at..])),
        [first, rest @ ..] => name.first() == Some(first) && backtracks(rest, &name[1..]),
    }
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
