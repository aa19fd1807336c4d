//! `oci://REGISTRY/REPOSITORY:TAG@DIGEST`.

use std::fmt;
use std::str::FromStr;

use anyhow::Context;
use cubby_model::Digest;
use regex::Regex;

pub const SCHEME: &str = "oci://";

/// The repository and the tag are as the OCI distribution specification has them.
const GRAMMAR: &str = r"(?x) ^
    (?<registry> (?: [A-Za-z0-9.-]+ | \[[0-9A-Fa-f:]+\] ) (?: :[0-9]+ )? )
    (?<repository> (?: /[a-z0-9]+ (?: (?:[._]|__|-+) [a-z0-9]+ )* )+ )
    (?: : (?<tag> [A-Za-z0-9_][A-Za-z0-9._-]{0,127} ) )?
    (?: @ (?<digest> .+ ) )? $";

#[derive(Clone, Debug)]
pub struct Reference {
    /// A host, and perhaps a port.
    pub(super) registry: String,
    pub(super) repository: String,
    tag: Option<String>,
    /// Of the manifest. It wins over the tag.
    pub(super) digest: Option<Digest>,
}

impl Reference {
    /// What the component would be called as a file, and so what it is signed as.
    pub fn file_name(&self) -> String {
        let name = self.repository.rsplit('/').next().unwrap_or_default();
        format!("{name}.wasm")
    }

    pub fn is_same_repository(&self, other: &Self) -> bool {
        (&self.registry, &self.repository) == (&other.registry, &other.repository)
    }

    /// Below the repository's address.
    pub(super) fn manifest_path(&self) -> String {
        match &self.digest {
            Some(digest) => format!("manifests/{digest}"),
            None => format!("manifests/{}", self.tag.as_deref().unwrap_or("latest")),
        }
    }
}

/// The scheme may be left out.
impl FromStr for Reference {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let grammar = Regex::new(GRAMMAR).expect("the pattern is well formed");
        let parts = grammar.captures(text.strip_prefix(SCHEME).unwrap_or(text));
        let parts = parts.context(
            "a reference reads oci://REGISTRY/REPOSITORY:TAG, with the repository in lower case",
        )?;
        let digest = parts.name("digest").map(|digest| digest.as_str().parse());
        Ok(Self {
            registry: parts["registry"].to_ascii_lowercase(),
            repository: parts["repository"][1..].to_owned(),
            tag: parts.name("tag").map(|tag| tag.as_str().to_owned()),
            digest: digest.transpose()?,
        })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{SCHEME}{}/{}", self.registry, self.repository)?;
        self.tag.iter().try_for_each(|tag| write!(f, ":{tag}"))?;
        self.digest.iter().try_for_each(|it| write!(f, "@{it}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_names_its_manifest_and_reads_back_as_it_was_written() {
        let digest = Digest::of(b"").to_string();
        for (text, manifest) in [
            ("a.example/team/my_notes".to_owned(), "latest"),
            ("[::1]:5000/my_notes:v1.2-rc".to_owned(), "v1.2-rc"),
            (format!("a.example/my_notes:1@{digest}"), &digest),
        ] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!(reference.to_string(), format!("oci://{text}"));
            assert_eq!(reference.manifest_path(), format!("manifests/{manifest}"));
            assert_eq!(reference.file_name(), "my_notes.wasm");
        }
    }

    #[test]
    fn nothing_that_would_change_a_requests_address_gets_in() {
        for rest in ["", "/A", "/../a", "/a?b", "/a:b/c", "/a@b", "@b/c", "/a\n"] {
            let text = format!("oci://a.example{rest}");
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
    }
}
