//! What a plugin is called.

use std::borrow::Borrow;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// A plugin's name: ASCII words in kebab-case, so it is safe in a path, a shell and a tool's name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PluginName(SmolStr);

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} can't name a plugin: use 1 to {max} ASCII letters and digits, with `-`, `_`, `.` or spaces between words",
    max = PluginName::MAX_LEN
)]
pub struct InvalidName(String);

/// The extension of the file that stands for a remote server in the plugins folder.
pub const REMOTE_EXTENSION: &str = "remote";

/// Whether `path` has the extension of a plugin.
pub fn is_plugin_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("wasm") || extension == REMOTE_EXTENSION
}

impl PluginName {
    /// Leaves room for a tool's own name within the 64 characters that clients take.
    const MAX_LEN: usize = 48;

    /// The name under which the file at `path` is served.
    pub fn of_file(path: &Path) -> Result<Self, InvalidName> {
        path.file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .parse()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for PluginName {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let name = heck::AsKebabCase(text).to_string();
        if text.is_ascii() && (1..=Self::MAX_LEN).contains(&name.len()) {
            Ok(Self(name.into()))
        } else {
            Err(InvalidName(text.to_owned()))
        }
    }
}

crate::try_from_string!(PluginName);

impl Borrow<str> for PluginName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for PluginName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_by_its_stem_in_kebab_case() {
        for (file, name) in [
            ("My_Tool.wasm", "my-tool"),
            ("a folder/notes v2.WASM", "notes-v2"),
            ("--rm;$(x).wasm", "rm-x"),
        ] {
            assert_eq!(PluginName::of_file(Path::new(file)).unwrap().as_str(), name);
        }
    }

    #[test]
    fn a_name_that_clients_would_refuse_is_refused() {
        for text in ["", "___", "größe", &"a".repeat(49)] {
            assert!(text.parse::<PluginName>().is_err(), "{text}");
        }
    }
}
