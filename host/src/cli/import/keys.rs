//! Telling keys from settings, so that no key is written to `cubby.toml`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use cubby_convert::Recipe;
use heck::ToShoutySnakeCase;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::cli::secret_like::{is_secret, names_secret};

const IN_PLAIN_TEXT: &str =
    "an argument seems to hold a key, which cubby.toml would show in plain text";

/// Whether the variable or option `name` holds a key, alone or in a URL, a connection string or headers.
pub fn is_key(name: &str, value: &str) -> bool {
    let mut fields = value
        .split(['?', '&', ';', ' '])
        .filter_map(|it| it.split_once('='));
    let is_plainly_key = |name, value| !is_file(value) && is_secret(name, value);
    is_plainly_key(name, value)
        || value.contains("Bearer ")
        || fields.any(|(name, value)| is_plainly_key(name, value))
}

fn is_file(value: &str) -> bool {
    Path::new(value).is_absolute() && Path::new(value).exists()
}

/// Moves each key among `args` to the variable in which the `recipe` says that the server takes it.
pub fn lift(
    args: Vec<String>,
    recipe: Option<&Recipe>,
    env: &mut BTreeMap<String, String>,
) -> anyhow::Result<Vec<String>> {
    let variable = |ending: &str| {
        let mut keys = recipe.iter().flat_map(|recipe| &recipe.keys);
        let key = keys.find(|key| key.variable.ends_with(ending));
        key.map(|key| key.variable.clone()).context(IN_PLAIN_TEXT)
    };
    let (mut args, mut kept) = (args.into_iter().peekable(), Vec::new());
    while let Some(mut arg) = args.next() {
        let (option, inline) = arg.split_once('=').unzip();
        let option = option.unwrap_or(&arg);
        if option.starts_with('-') && names_secret(option) {
            let is_value = |it: &str| !it.starts_with('-') && is_key(option, it);
            let key = match inline {
                Some(value) => is_value(value).then(|| value.to_owned()),
                None => args.next_if(|it| is_value(it)),
            };
            if let Some(key) = key {
                env.insert(variable(&option.to_shouty_snake_case())?, key);
                continue;
            }
        }
        if let Some((url, password)) = without_password(&arg) {
            env.insert(variable("PASSWORD")?, password);
            arg = url;
        }
        ensure!(!is_key("", &arg), IN_PLAIN_TEXT);
        kept.push(arg);
    }
    Ok(kept)
}

fn without_password(text: &str) -> Option<(String, String)> {
    let mut url = Url::parse(text).ok()?;
    let password = percent_decode_str(url.password()?)
        .decode_utf8()
        .ok()?
        .into_owned();
    url.set_password(None).ok()?;
    Some((url.into(), password))
}
