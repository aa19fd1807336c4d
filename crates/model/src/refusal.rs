//! What a plugin may not do, and how the user can change that.

use super::PluginName;

/// Something that a plugin tried and may not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// Goes on from "`plugin` may not ", such as "connect to api.github.com".
    pub action: String,
    pub remedy: Remedy,
}

/// What would lift a refusal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// `cubby allow` with this flag and value, such as `--net` and `api.github.com`.
    Allow { flag: &'static str, value: String },
    /// No grant would. The sentence says why.
    Never(String),
}

impl Refusal {
    pub fn allowable(action: String, flag: &'static str, value: impl Into<String>) -> Self {
        let value = value.into();
        Self {
            action,
            remedy: Remedy::Allow { flag, value },
        }
    }

    pub fn never(action: String, why: impl Into<String>) -> Self {
        Self {
            action,
            remedy: Remedy::Never(why.into()),
        }
    }

    /// The `cubby allow` command that lifts it, if one does.
    pub fn line(&self, plugin: &PluginName) -> Option<String> {
        match &self.remedy {
            Remedy::Allow { flag, value } => allow_line(plugin, flag, value),
            Remedy::Never(_) => None,
        }
    }

    /// What the model reads. The plugin chose parts of it, so those stay on their line.
    pub fn explain(&self, plugin: &PluginName) -> String {
        let advice = match &self.remedy {
            Remedy::Allow { flag, value } => match allow_line(plugin, flag, value) {
                Some(line) => format!("To allow it, the user can run: {line}"),
                None => "To allow it, the user can grant it in cubby.toml.".to_owned(),
            },
            Remedy::Never(why) => one_line(why),
        };
        format!("{plugin} may not {}.\n{advice}", one_line(&self.action))
    }
}

/// A command that is safe to paste, or none if the value has characters on which shells differ.
pub fn allow_line(plugin: &PluginName, flag: &str, value: &str) -> Option<String> {
    let value = super::text::shell_word(value)?;
    Some(format!("cubby allow {plugin} {flag} {value}"))
}

fn one_line(text: &str) -> String {
    const MAX_CHARS: usize = 1024;
    let mut line = String::new();
    for c in text.chars().take(MAX_CHARS) {
        match c {
            '"' | '\'' | '\\' => line.push(c),
            _ => line.extend(c.escape_debug()),
        }
    }
    if text.chars().nth(MAX_CHARS).is_some() {
        line.push('…');
    }
    line
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn notes() -> PluginName {
        "notes".parse().unwrap()
    }

    #[test]
    fn a_refusal_gives_the_line_that_lifts_it() {
        let refusal = Refusal::allowable(
            "connect to api.github.com".into(),
            "--net",
            "api.github.com",
        );
        assert_eq!(
            refusal.explain(&notes()),
            "notes may not connect to api.github.com.\n\
             To allow it, the user can run: cubby allow notes --net api.github.com"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_shell_reads_the_line_as_one_grant(value in "[ -~\n\u{202e}é]{0,12}") {
            if let Some(line) = allow_line(&notes(), "--read", &value) {
                prop_assert_eq!(shlex::split(&line).unwrap(), ["cubby", "allow", "notes", "--read", &value]);
            }
            let refusal = Refusal::allowable(format!("read {value}"), "--read", value);
            prop_assert_eq!(refusal.explain(&notes()).lines().count(), 2);
        }
    }
}
