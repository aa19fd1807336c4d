//! Where each client keeps its settings, and how it spells a server.

use std::env;
use std::path::{Path, PathBuf};

use cubby_platform::desktop;
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// Displays as `cubby setup` takes it.
#[derive(
    Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Client {
    Zed,
    ClaudeDesktop,
    ClaudeCode,
    Codex,
    Cursor,
    Gemini,
    Opencode,
    Vscode,
}

impl Client {
    /// Where the user's own settings lie.
    pub fn folder(self) -> anyhow::Result<PathBuf> {
        let folders = etcetera::base_strategy::choose_native_strategy()?;
        let home = folders.home_dir();
        let apps = desktop::app_settings(&folders);
        Ok(match self {
            Self::Zed => desktop::zed_settings(&folders),
            Self::ClaudeDesktop => apps.join("Claude"),
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home.join(".claude")),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home.join(".codex")),
            Self::Cursor => home.join(".cursor"),
            Self::Gemini => moved("GEMINI_CLI_HOME")
                .unwrap_or(home.into())
                .join(".gemini"),
            Self::Opencode => {
                let folders = etcetera::base_strategy::choose_base_strategy()?;
                folders.config_dir().join("opencode")
            }
            Self::Vscode => apps.join("Code").join("User"),
        })
    }

    /// The user's file that has the [`Self::servers_key`].
    pub fn servers_file(self) -> anyhow::Result<PathBuf> {
        let folder = self.folder()?;
        Ok(match self {
            Self::Zed | Self::Gemini => folder.join("settings.json"),
            Self::ClaudeDesktop => folder.join("claude_desktop_config.json"),
            Self::ClaudeCode if moved("CLAUDE_CONFIG_DIR").is_some() => folder.join(".claude.json"),
            Self::ClaudeCode => folder.with_file_name(".claude.json"),
            Self::Codex => folder.join("config.toml"),
            Self::Cursor | Self::Vscode => folder.join("mcp.json"),
            Self::Opencode => opencode_file(&folder),
        })
    }

    /// The same for a project.
    pub fn project_file(self, project: &Path) -> Option<PathBuf> {
        Some(project.join(match self {
            Self::Zed => ".zed/settings.json",
            Self::ClaudeDesktop => return None,
            Self::ClaudeCode => ".mcp.json",
            Self::Codex => ".codex/config.toml",
            Self::Cursor => ".cursor/mcp.json",
            Self::Gemini => ".gemini/settings.json",
            Self::Opencode => return Some(opencode_file(project)),
            Self::Vscode => ".vscode/mcp.json",
        }))
    }

    /// The key of the object that lists the client's servers.
    pub fn servers_key(self) -> &'static str {
        match self {
            Self::Zed => "context_servers",
            Self::ClaudeDesktop | Self::ClaudeCode | Self::Cursor | Self::Gemini => "mcpServers",
            Self::Codex => "mcp_servers",
            Self::Opencode => "mcp",
            Self::Vscode => "servers",
        }
    }

    /// An entry that has `command`, `args` and perhaps `env`, as this client spells it.
    pub fn spell(self, usual: Value) -> Value {
        let mut entry = match self {
            Self::Zed | Self::ClaudeDesktop | Self::Codex | Self::Gemini => return usual,
            Self::ClaudeCode | Self::Cursor | Self::Vscode => json!({ "type": "stdio" }),
            Self::Opencode => json!({ "type": "local", "command": [] }),
        };
        for (key, value) in usual.as_object().cloned().unwrap_or_default() {
            let line = entry.get_mut("command").and_then(Value::as_array_mut);
            match (line, &*key, value) {
                (Some(line), "command", program) => line.push(program),
                (Some(line), "args", Value::Array(args)) => line.extend(args),
                (Some(_), "env", variables) => entry["environment"] = variables,
                (_, key, value) => entry[key] = value,
            }
        }
        entry
    }

    /// The reverse of [`Self::spell`].
    pub fn usual_form(self, mut entry: Value) -> Value {
        let line = entry["command"]
            .as_array()
            .filter(|_| self == Self::Opencode);
        if let Some([program, args @ ..]) = line.cloned().as_deref() {
            entry["command"] = program.clone();
            entry["args"] = args.into();
            entry["env"] = entry["environment"].clone();
        }
        entry
    }

    /// For the clients that read their settings only as they start.
    pub fn next_step(self) -> Option<&'static str> {
        match self {
            Self::ClaudeDesktop => Some("Start Claude Desktop."),
            Self::ClaudeCode => Some("Start a new Claude Code session."),
            Self::Codex => Some("Start a new Codex session."),
            Self::Gemini => Some("Start a new Gemini CLI session."),
            Self::Opencode => Some("Start a new opencode session."),
            Self::Zed | Self::Cursor | Self::Vscode => None,
        }
    }
}

fn moved(variable: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from)
}

/// It reads both names, and this one wins.
fn opencode_file(folder: &Path) -> PathBuf {
    let with_comments = Some(folder.join("opencode.jsonc")).filter(|file| file.exists());
    with_comments.unwrap_or_else(|| folder.join("opencode.json"))
}
