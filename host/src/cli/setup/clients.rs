//! Where each client keeps its settings, and how it spells them.

use std::env;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde_json::{Map, Value, json};

use super::NAME;

/// The commands that change what a plugin or a caller may do. An agent with a terminal could run
/// them, so the client is told to ask a person first.
const GUARDED: [&str; 13] = [
    "account",
    "add",
    "allow",
    "approvals",
    "dev",
    "remove",
    "restore",
    "revoke",
    "secret",
    "sync",
    "token",
    "ui",
    "update",
];

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Client {
    Zed,
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    Vscode,
}

/// Settings to merge into a file.
pub struct Addition {
    pub file: PathBuf,
    pub settings: Value,
}

impl Client {
    /// The server's entry, and then the rule on [`GUARDED`] where the client has a terminal.
    pub fn additions(self, entry: Map<String, Value>) -> anyhow::Result<Vec<Addition>> {
        let folders = etcetera::base_strategy::choose_native_strategy()?;
        let home = folders.home_dir();
        let apps = if cfg!(target_os = "macos") {
            folders.data_dir()
        } else {
            folders.config_dir()
        };
        let mut typed = Map::from_iter([("type".to_owned(), json!("stdio"))]);
        typed.extend(entry.clone());
        let add = |file, settings| Addition { file, settings };
        let servers = self.servers_key();
        Ok(match self {
            Self::Zed => {
                let folder = cfg_select! {
                    target_os = "macos" => home.join(".config/zed"),
                    windows => apps.join("Zed"),
                    _ => apps.join("zed"),
                };
                let terminal = json!({ "always_confirm": [{ "pattern": guarded_regex() }] });
                let settings = json!({
                    servers: { NAME: entry },
                    "agent": { "tool_permissions": { "tools": { "terminal": terminal } } },
                });
                vec![add(folder.join("settings.json"), settings)]
            }
            Self::ClaudeDesktop => {
                let file = apps.join("Claude").join("claude_desktop_config.json");
                vec![add(file, json!({ servers: { NAME: entry } }))]
            }
            Self::ClaudeCode => {
                let moved = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
                let (file, folder) = match moved.map(PathBuf::from) {
                    Some(folder) => (folder.join(".claude.json"), folder),
                    None => (home.join(".claude.json"), home.join(".claude")),
                };
                // Its patterns have only `*`, so `--home` ahead of any command is asked about.
                let commands = GUARDED.iter().chain(&["--home"]);
                let ask: Vec<_> = commands
                    .map(|word| format!("Bash(*cubby {word}*)"))
                    .collect();
                vec![
                    add(file, json!({ servers: { NAME: typed } })),
                    add(
                        folder.join("settings.json"),
                        json!({ "permissions": { "ask": ask } }),
                    ),
                ]
            }
            Self::Cursor => {
                let folder = home.join(".cursor");
                let commands = GUARDED.join(", ");
                let rule = format!("These cubby commands need my approval first: {commands}.");
                vec![
                    add(folder.join("mcp.json"), json!({ servers: { NAME: typed } })),
                    add(
                        folder.join("permissions.json"),
                        json!({ "autoRun": { "block_instructions": [rule] } }),
                    ),
                ]
            }
            Self::Vscode => {
                let folder = apps.join("Code").join("User");
                let rule = json!({ format!("/{}/", guarded_regex()): false });
                vec![
                    add(folder.join("mcp.json"), json!({ servers: { NAME: typed } })),
                    add(
                        folder.join("settings.json"),
                        json!({ "chat.tools.terminal.autoApprove": rule }),
                    ),
                ]
            }
        })
    }

    /// The key of the object that lists the client's servers.
    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Zed => "context_servers",
            Self::ClaudeDesktop | Self::ClaudeCode | Self::Cursor => "mcpServers",
            Self::Vscode => "servers",
        }
    }

    /// The user's file that has the [`Self::servers_key`].
    pub fn servers_file(self) -> anyhow::Result<PathBuf> {
        Ok(self.additions(Map::new())?.swap_remove(0).file)
    }

    /// The same for a project, from its folder.
    pub fn project_file(self) -> Option<&'static str> {
        match self {
            Self::Zed => Some(".zed/settings.json"),
            Self::ClaudeDesktop => None,
            Self::ClaudeCode => Some(".mcp.json"),
            Self::Cursor => Some(".cursor/mcp.json"),
            Self::Vscode => Some(".vscode/mcp.json"),
        }
    }

    /// As `cubby setup` takes it.
    pub fn name(self) -> String {
        let value = clap::ValueEnum::to_possible_value(&self).expect("no client is hidden");
        value.get_name().to_owned()
    }

    /// For the clients that read their settings only as they start.
    pub fn next_step(self) -> Option<&'static str> {
        match self {
            Self::ClaudeDesktop => Some("Quit Claude Desktop and start it again."),
            Self::ClaudeCode => Some("Start a new Claude Code session."),
            Self::Zed | Self::Cursor | Self::Vscode => None,
        }
    }
}

fn guarded_regex() -> String {
    let commands = GUARDED.join("|");
    format!(r#"\bcubby(\.exe)?["']?\s+(--home.*\s)?({commands})\b"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rule_matches_commands_that_grant_and_no_others() {
        let rule = regex::Regex::new(&guarded_regex()).unwrap();
        for command in [
            "cubby allow notes --net '*'",
            "cd /tmp && '/opt/my tools/cubby'  --home '/a b' approvals grant 1",
            r"C:\bin\cubby.exe --home=x add fetch --yes",
        ] {
            assert!(rule.is_match(command), "{command}");
        }
        for command in ["cubby list", "cubby call add", "cd cubby && git add ."] {
            assert!(!rule.is_match(command), "{command}");
        }
    }
}
