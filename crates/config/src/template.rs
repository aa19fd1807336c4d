//! Text that refers to secrets and environment variables.

use std::str::FromStr;
use std::{env, fmt, io};

use serde::Deserialize;

use super::{Home, InvalidSecretName, SecretName, Secrets};

/// Text with `${secret:NAME}` and `${env:NAME}` in it. `$${` stands for a plain `${`.
///
/// It holds no values: they are read at each use, so that a changed secret takes effect.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct Template(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Part {
    Text(String),
    Secret(SecretName),
    Env(String),
}

#[derive(Debug, thiserror::Error)]
pub enum InvalidTemplate {
    #[error("`${{` starts `${{secret:NAME}}` or `${{env:NAME}}`; write `$${{` for the characters")]
    Reference,
    #[error(transparent)]
    SecretName(#[from] InvalidSecretName),
}

/// Why a template has no value now. Each message is whole sentences, with the next step.
#[derive(Debug, thiserror::Error)]
pub enum Unresolved {
    #[error("The secret {0} is not set. To set it, the user can run: {1} set {0}")]
    Secret(SecretName, &'static str),
    #[error("The secret {0} can't be read: {1}. To set it anew, the user can run: {2} set {0}")]
    Unreadable(SecretName, io::Error, &'static str),
    #[error(
        "The variable {0} is not set. The user can set it in the environment that starts cubby."
    )]
    Env(String),
}

impl Template {
    /// Whatever `text` holds, it refers to nothing.
    pub fn of_text(text: &str) -> Self {
        Self(vec![Part::Text(text.to_owned())])
    }

    pub fn resolve(&self, home: &Home) -> Result<String, Unresolved> {
        self.resolve_noting(home, |_| ())
    }

    /// Resolves the template, and shows `note` the value of each reference.
    pub fn resolve_noting(
        &self,
        home: &Home,
        mut note: impl FnMut(&str),
    ) -> Result<String, Unresolved> {
        let (mut resolved, command) = (String::new(), home.secret_command());
        for part in &self.0 {
            let value = match part {
                Part::Text(text) => {
                    resolved.push_str(text);
                    continue;
                }
                Part::Secret(name) => Secrets::of(home)
                    .get(name)
                    .map_err(|error| Unresolved::Unreadable(name.clone(), error, command))?
                    .ok_or_else(|| Unresolved::Secret(name.clone(), command))?,
                Part::Env(name) => env::var(name).map_err(|_| Unresolved::Env(name.clone()))?,
            };
            note(&value);
            resolved.push_str(&value);
        }
        Ok(resolved)
    }

    /// The secrets that the template refers to.
    pub fn secrets(&self) -> impl Iterator<Item = &SecretName> {
        self.0.iter().filter_map(|part| match part {
            Part::Secret(name) => Some(name),
            _ => None,
        })
    }

    /// The environment variables that the template refers to.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Env(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Its value, if it has no references.
    pub fn literal(&self) -> Option<String> {
        let texts = self.0.iter().map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// Whether the template has no references, so that showing it shows its value.
    pub fn is_literal(&self) -> bool {
        self.0.iter().all(|part| matches!(part, Part::Text(_)))
    }
}

impl FromStr for Template {
    type Err = InvalidTemplate;

    fn from_str(mut rest: &str) -> Result<Self, InvalidTemplate> {
        let mut parts = Vec::new();
        while let Some((before, after)) = rest.split_once("${") {
            if before.ends_with('$') {
                parts.push(Part::Text(format!("{before}{{")));
                rest = after;
                continue;
            }
            let (reference, after) = after.split_once('}').ok_or(InvalidTemplate::Reference)?;
            parts.push(Part::Text(before.to_owned()));
            parts.push(match reference.split_once(':') {
                Some(("secret", name)) => Part::Secret(name.parse()?),
                Some(("env", name)) if is_variable(name) => Part::Env(name.to_owned()),
                _ => return Err(InvalidTemplate::Reference),
            });
            rest = after;
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(Self(parts))
    }
}

/// Whether every shell takes `name` for that of a variable.
pub fn is_variable(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

cubby_model::try_from_string!(Template);

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|part| match part {
            Part::Text(text) => f.write_str(&text.replace("${", "$${")),
            Part::Secret(name) => write!(f, "${{secret:{name}}}"),
            Part::Env(name) => write!(f, "${{env:{name}}}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_are_read_at_each_use_and_their_values_stay_text() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path());
        let text = "$1 ${secret:key} $${x} ${env:CARGO_PKG_NAME}";
        let template: Template = text.parse().unwrap();
        assert_eq!(template.to_string(), text);
        assert_eq!(
            template.resolve(&home).unwrap_err().to_string(),
            "The secret key is not set. To set it, the user can run: cubby secret set key"
        );
        for value in ["first", "${env:PATH}"] {
            let secrets = Secrets::of(&home);
            secrets.set(&"key".parse().unwrap(), value).unwrap();
            let expected = format!("$1 {value} ${{x}} cubby-config");
            assert_eq!(template.resolve(&home).unwrap(), expected);
        }
    }

    #[test]
    fn a_mistyped_reference_is_an_error() {
        for text in ["${KEY}", "${secret:a", "${secret:../a}", "${env:}"] {
            assert!(text.parse::<Template>().is_err(), "{text}");
        }
    }
}
