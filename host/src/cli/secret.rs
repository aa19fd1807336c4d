//! `cubby secret`: the values that `${secret:NAME}` stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read};

use anyhow::{Context, anyhow, ensure};
use cubby_config::{Config, Home, SecretName, Secrets};
use serde::Serialize;

use super::ask::has_terminal;
use super::failure::Hint;
use super::import;
use super::output::{self, Format};

const MAX_KIB: usize = 64;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Store a secret, typed at a prompt or piped to stdin
    Set { name: SecretName },
    /// Show each secret's name and the plugins that use it, never its value
    List(Format),
    /// Delete a secret
    Remove { name: SecretName },
}

#[derive(Serialize)]
struct Entry<'a> {
    name: SecretName,
    set: bool,
    plugins: BTreeSet<&'a str>,
}

impl Action {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let secrets = Secrets::of(&home);
        match self {
            Self::Set { name } => {
                let stored = secrets.set(&name, &ask(&name)?);
                stored.with_context(|| format!("can't store the secret {name}"))?;
                output::print(format_args!(
                    "Stored {name}. In cubby.toml it is ${{secret:{name}}}."
                ))?;
            }
            Self::List(format) => list(&home, &format)?,
            Self::Remove { name } => {
                let removed = secrets.remove(&name);
                if !removed.with_context(|| format!("can't remove the secret {name}"))? {
                    return Err(anyhow!("there is no secret {name}"))
                        .hint("`cubby secret list` shows the names");
                }
                output::print(format_args!("Removed {name}."))?;
            }
        }
        Ok(())
    }
}

/// Reads a value from the terminal without showing it, or else from stdin. It is never an
/// argument, which other users and the shell's history would see.
pub fn ask(name: &SecretName) -> anyhow::Result<String> {
    let text = if has_terminal() {
        rpassword::prompt_password(format!("Value of {name} (not shown): "))?
    } else {
        let beyond_limit = (MAX_KIB << 10) as u64 + 1;
        io::read_to_string(io::stdin().take(beyond_limit)).context("can't read text from stdin")?
    };
    ensure!(
        text.len() <= MAX_KIB << 10,
        "a secret is at most {MAX_KIB} KiB"
    );
    // `echo` and editors add these.
    let value = (text.trim_start_matches('\u{feff}')).trim_end_matches(['\r', '\n']);
    if value.trim().is_empty() {
        return Err(anyhow!("the value is empty, so nothing was stored")).hint(format_args!(
            "type it at the prompt, or run: cubby secret set {name} < FILE"
        ));
    }
    Ok(value.to_owned())
}

/// Names the secrets that `before` referred to, and `cubby.toml` no longer does.
pub fn note_unused(before: &Config, home: &Home) -> anyhow::Result<()> {
    let (after, stored) = (Config::load(home)?, Secrets::of(home).names()?);
    for name in before.secrets().difference(&after.secrets()) {
        if stored.contains(name) {
            output::note(format_args!(
                "No plugin uses the secret {name} now. To delete it, run: {} remove {name}",
                home.secret_command()
            ));
        }
    }
    Ok(())
}

/// Includes the secrets that cubby.toml refers to and that are not set.
fn list(home: &Home, format: &Format) -> anyhow::Result<()> {
    let (secrets, config) = (Secrets::of(home), Config::load(home)?);
    let stored = secrets.names().context("can't list the secrets")?;
    let unused = stored.iter().map(|name| (name.clone(), BTreeSet::new()));
    let mut users = BTreeMap::from_iter(unused);
    for (user, template) in config.templates() {
        for name in template.secrets() {
            users.entry(name.clone()).or_default().insert(user);
        }
    }
    for name in import::held_secrets(home)? {
        users.entry(name).or_default().insert("import --undo");
    }
    let entries = users.into_iter().map(|(name, plugins)| Entry {
        set: stored.binary_search(&name).is_ok(),
        name,
        plugins,
    });
    let none = "There are no secrets. To store one, run: cubby secret set NAME";
    let heading = ["NAME", "STATE", "USED BY"];
    format.print_all(&Vec::from_iter(entries), none, heading, |it| {
        let state = if it.set { "set" } else { "missing" };
        [it.name.to_string(), state.into(), output::list(&it.plugins)]
    })
}
