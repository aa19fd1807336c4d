//! Which server is meant: `npm:NAME@VERSION`, `pypi:NAME==VERSION` or a folder.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, ensure};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Ecosystem {
    Npm,
    Pypi,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Package {
    Registry {
        ecosystem: Ecosystem,
        name: String,
        version: Option<String>,
    },
    Folder(Ecosystem, PathBuf),
}

impl Ecosystem {
    fn version_separator(self) -> &'static str {
        match self {
            Self::Npm => "@",
            Self::Pypi => "==",
        }
    }

    /// Neither kind of name can pass for an option, a path or a URL.
    fn is_name(self, text: &str) -> bool {
        let is_part = |part| is_word(part, "-_.");
        let scoped = text.strip_prefix('@').and_then(|it| it.split_once('/'));
        match (self, scoped) {
            (Self::Npm, Some((scope, name))) => is_part(scope) && is_part(name),
            _ => is_part(text),
        }
    }
}

impl Package {
    /// Whether `text` starts as a package in a registry does.
    pub fn is_spec(text: &str) -> bool {
        split_ecosystem(text).is_some()
    }

    /// The server in `folder`, which is absolute, if that has a manifest.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        // A Python project may have a package.json for its tools, and seldom the reverse.
        let manifests = [
            ("pyproject.toml", Ecosystem::Pypi),
            ("package.json", Ecosystem::Npm),
            ("requirements.txt", Ecosystem::Pypi),
        ];
        let (_, ecosystem) =
            (manifests.into_iter()).find(|(name, _)| folder.join(name).is_file())?;
        Some(Self::Folder(ecosystem, folder.to_owned()))
    }

    pub fn ecosystem(&self) -> Ecosystem {
        match self {
            Self::Registry { ecosystem, .. } | Self::Folder(ecosystem, _) => *ecosystem,
        }
    }

    /// Whether the two name one package, perhaps in different versions.
    pub fn is_same(&self, other: &Self) -> bool {
        let is_named_alike = match (self, other) {
            (Self::Registry { .. }, Self::Registry { name, .. }) => self.may_be_named(name),
            _ => self == other,
        };
        self.ecosystem() == other.ecosystem() && is_named_alike
    }

    /// A folder's manifest may have any name.
    pub fn may_be_named(&self, other: &str) -> bool {
        let normal = |name: &str| match self.ecosystem() {
            Ecosystem::Npm => name.to_owned(),
            Ecosystem::Pypi => name.to_lowercase().replace(['_', '.'], "-"),
        };
        match self {
            Self::Registry { name, .. } => normal(name) == normal(other),
            Self::Folder(..) => true,
        }
    }

    /// Its name without the words that every server has, or else its scope.
    pub fn short_name(&self) -> String {
        let full = match self {
            Self::Registry { name, .. } => name.into(),
            Self::Folder(_, folder) => folder.file_name().unwrap_or_default().to_string_lossy(),
        };
        let (scope, name) = full.split_once('/').unwrap_or(("", &full));
        let names = [without_affixes(name), without_affixes(scope)];
        let telling = names.into_iter().find(|name| !name.is_empty());
        telling.unwrap_or_else(|| name.to_owned())
    }
}

fn without_affixes(name: &str) -> String {
    let is_affix = |word: &&str| ["", "mcp", "server"].contains(&&*word.to_lowercase());
    let mut words = Vec::from_iter(name.split(['@', '-', '_', '.']).skip_while(is_affix));
    while words.pop_if(|word| is_affix(word)).is_some() {}
    words.join("-")
}

fn split_ecosystem(text: &str) -> Option<(Ecosystem, &str)> {
    let (ecosystem, rest) = text.split_once(':')?;
    Some((ecosystem.parse().ok()?, rest))
}

fn is_word(text: &str, punctuation: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
    text.starts_with(|c: char| c.is_ascii_alphanumeric()) && text.chars().all(is_allowed)
}

impl FromStr for Package {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (ecosystem, spec) = split_ecosystem(text).context("it needs npm: or pypi: first")?;
        let separator = ecosystem.version_separator();
        let (name, version) = match spec.rsplit_once(separator) {
            Some((name, version)) if !name.is_empty() => (name, Some(version)),
            _ => (spec, None),
        };
        ensure!(
            ecosystem.is_name(name) && version.is_none_or(|it| is_word(it, "-_.+!")),
            "{text} does not name a package: write {ecosystem}:NAME, or \
             {ecosystem}:NAME{separator}VERSION for one version"
        );
        Ok(Self::Registry {
            ecosystem,
            name: name.to_owned(),
            version: version.map(str::to_owned),
        })
    }
}

/// As `cubby add` takes it and `cubby.toml` records it.
impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry {
                ecosystem,
                name,
                version,
            } => {
                write!(f, "{ecosystem}:{name}")?;
                let separator = ecosystem.version_separator();
                version
                    .iter()
                    .try_for_each(|it| write!(f, "{separator}{it}"))
            }
            Self::Folder(_, folder) => folder.display().fmt(f),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn package(text: &str) -> Package {
        text.parse().unwrap()
    }

    #[test]
    fn a_package_is_recorded_as_typed_and_named_by_what_tells_it_apart() {
        for (text, name) in [
            ("npm:@upstash/context7-mcp", "context7"),
            ("npm:@modelcontextprotocol/server-github@1.2.3", "github"),
            ("npm:@sentry/mcp-server@latest", "sentry"),
            ("npm:@azure-devops/mcp", "azure-devops"),
            ("npm:sql-server-tools", "sql-server-tools"),
            ("pypi:mcp_server_time==2025.4.1", "time"),
            ("pypi:mcp-server", "mcp-server"),
        ] {
            assert_eq!(package(text).to_string(), text);
            assert_eq!(package(text).short_name(), name);
        }
    }

    #[test]
    fn what_an_installer_would_take_for_more_than_a_name_is_refused() {
        for text in [
            "npm:",
            "npm:--global",
            "npm:user/repository",
            "npm:../folder",
            "npm:a@git+https://a.test/a",
            "npm:a@npm:b",
            "npm:a@",
            "pypi:a>=1",
            "pypi:a@1",
            "pypi:@a/b",
        ] {
            assert!(text.parse::<Package>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_pypi_has_several_spellings_for_a_name() {
        assert!(package("pypi:A_b==1").is_same(&package("pypi:a-b")));
        assert!(package("npm:a@1").is_same(&package("npm:a@2")));
        assert!(!package("npm:a_b").is_same(&package("npm:a-b")));
        assert!(!package("npm:a").is_same(&package("pypi:a")));
    }
}
