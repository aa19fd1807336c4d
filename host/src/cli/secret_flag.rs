//! `--secret VAR[=NAME][@HOST][,FIELD…]`: a key that a plugin holds only as a placeholder.

use std::str::FromStr;

use anyhow::{Context, anyhow, ensure};
use cubby_config::{
    Grant, Home, KeyField, Origin, Placeholder, Scheme, SecretName, Secrets, is_variable,
};

use super::failure::Hint;

#[derive(clap::Args)]
pub struct SecretFlags {
    /// Use a key at HOST, and see only a placeholder in the variable VAR
    ///
    /// cubby asks for the key, or takes the stored secret NAME. HOST may be left out if the plugin has
    /// just one. The key goes in Authorization, and in headers that are named for keys. Name other
    /// places, and how the key starts if the server checks that, after commas:
    /// KEY@api.example.com,body:api_key,query:key,header:X-Id,prefix:sk-
    #[arg(long = "secret", value_name = "VAR[=NAME][@HOST]")]
    secrets: Vec<SecretFlag>,
}

impl SecretFlags {
    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty()
    }

    /// A NAME that is not stored may well be the key itself, so it is neither recorded nor shown.
    pub fn checked(self, home: &Home) -> anyhow::Result<Vec<SecretFlag>> {
        for flag in &self.secrets {
            if let Some(name) = &flag.stored
                && !Secrets::of(home).names()?.contains(name)
            {
                let variable = flag.variable();
                return Err(anyhow!(
                    "what follows {variable}= is not the name of a stored secret"
                ))
                .hint("leave it out to be asked for the key, or first run: cubby secret set NAME");
            }
        }
        Ok(self.secrets)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SecretFlag {
    pub placeholder: Placeholder,
    /// With none, the key is asked for and gets a name of its own.
    pub stored: Option<SecretName>,
    pub net: Option<Origin>,
}

impl SecretFlag {
    pub fn for_variable(variable: &str) -> Self {
        let placeholder = Placeholder {
            variable: variable.to_owned(),
            prefix: String::new(),
            fields: Vec::new(),
        };
        Self {
            placeholder,
            stored: None,
            net: None,
        }
    }

    pub fn variable(&self) -> &str {
        &self.placeholder.variable
    }

    /// Whether `grant` gives this key, as a placeholder or in the open.
    pub fn names(&self, grant: &Grant) -> bool {
        let is_at_host =
            |net: &Origin| matches!(grant, Grant::Credential(rule) if rule.net == *net);
        grant.variable() == Some(self.variable()) && self.net.as_ref().is_none_or(is_at_host)
    }
}

impl FromStr for SecretFlag {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (text, options) = split(text, ',');
        let (text, host) = split(text, '@');
        let (variable, stored) = split(text, '=');
        ensure!(
            is_variable(variable),
            "VAR is a variable's name, of ASCII letters, digits and `_`"
        );
        let mut flag = Self::for_variable(variable);
        flag.stored = stored.map(str::parse).transpose()?;
        flag.net = host.map(str::parse).transpose()?;
        ensure!(
            flag.net.as_ref().is_none_or(|it| it.scheme != Scheme::Tcp),
            "cubby can put a key only in HTTP requests. Over tcp:// the plugin has to see it: \
             use --env '{variable}=${{secret:NAME}}'"
        );
        for option in options.into_iter().flat_map(|it| it.split(',')) {
            if let Some(prefix) = option.strip_prefix("prefix:") {
                flag.placeholder.prefix = prefix.to_owned();
            } else {
                let field = option.parse::<KeyField>().ok();
                let what = "after a comma comes header:NAME, query:NAME, body:NAME or prefix:TEXT";
                flag.placeholder.fields.push(field.context(what)?);
            }
        }
        Ok(flag)
    }
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    let parts = text.split_once(separator);
    parts.map_or((text, None), |(first, rest)| (first, Some(rest)))
}
