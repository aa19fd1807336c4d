//! The editors and agents that cubby knows, and what each passes on to its model.
//!
//! MCP has no capability for any of this. A client's name is not checked, so nothing here may
//! widen what a caller can do.

use super::paging::pieces::PartSize;

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// How its `clientInfo.name` starts.
    name: &'static str,
    pub blocks: Blocks,
    /// The most text that it passes on uncut.
    pub part_size: PartSize,
    /// Its name in `cubby setup`, if it may start a server in another project's folder.
    pub hides_project: Option<&'static str>,
    /// An argument that it adds to every tool for its own use, and then sends on.
    pub own_argument: Option<&'static str>,
    /// Whether it takes text that is JSON for structured content, and fails if that is no object.
    pub parses_text: bool,
}

/// The blocks besides text that reach the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Blocks {
    /// Images in some versions, which can't be told apart.
    PerhapsImages,
    Images,
    ImagesAndAudio,
    /// It has a use of its own for every kind.
    All,
}

const USUAL: Profile = Profile {
    name: "",
    blocks: Blocks::Images,
    part_size: PartSize::DEFAULT,
    hides_project: None,
    own_argument: None,
    parses_text: false,
};

static KNOWN: [Profile; 8] = [
    Profile {
        name: "Zed",
        blocks: Blocks::PerhapsImages,
        hides_project: Some("zed"),
        ..USUAL
    },
    Profile {
        name: "claude-code",
        ..USUAL
    },
    Profile {
        name: "codex-mcp-client",
        // It writes a result as JSON, and drops the middle of one past 12 kB.
        part_size: PartSize {
            bytes: 11_000,
            counts_escapes: true,
            ..PartSize::DEFAULT
        },
        ..USUAL
    },
    Profile {
        name: "gemini-cli-mcp-client",
        blocks: Blocks::ImagesAndAudio,
        own_argument: Some("wait_for_previous"),
        parses_text: true,
        ..USUAL
    },
    Profile {
        name: "opencode",
        // It cuts a result at 2,000 lines.
        part_size: PartSize {
            lines: 1_990,
            ..PartSize::DEFAULT
        },
        ..USUAL
    },
    Profile {
        name: "Visual Studio Code",
        blocks: Blocks::All,
        ..USUAL
    },
    Profile {
        name: "cursor-vscode",
        ..USUAL
    },
    // Claude Desktop.
    Profile {
        name: "claude-ai",
        ..USUAL
    },
];

/// Whether the client that `cubby setup` calls `name` has to be told its project there.
pub fn hides_project(name: &str) -> bool {
    KNOWN.iter().any(|known| known.hides_project == Some(name))
}

impl Profile {
    /// That of an editor with no quirk.
    pub fn usual() -> &'static Self {
        &USUAL
    }

    /// None for any other client, which is taken to be a program.
    pub fn of(client_name: &str) -> Option<&'static Self> {
        // Editions add to the name, as in "Visual Studio Code - Insiders".
        KNOWN.iter().find(|known| {
            let rest = client_name.strip_prefix(known.name);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_known_by_its_name_or_that_of_an_edition() {
        for name in ["Zed", "Zed Preview", "Visual Studio Code - Insiders"] {
            assert!(Profile::of(name).is_some(), "{name}");
        }
        for name in ["", "Zedekiah", "claude-code-proxy", "my opencode"] {
            assert!(Profile::of(name).is_none(), "{name}");
        }
    }
}
