//! Reading the command line of `npx`, `uvx` and their like.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use cubby_convert::{Ecosystem, Package};

use crate::cli::import::entry::Program;
use crate::cli::secret_like::is_random;

const RUNNERS: [(&[&str], Ecosystem); 10] = [
    (&["npx"], Ecosystem::Npm),
    (&["npm", "exec"], Ecosystem::Npm),
    (&["bunx"], Ecosystem::Npm),
    (&["bun", "x"], Ecosystem::Npm),
    (&["pnpx"], Ecosystem::Npm),
    (&["pnpm", "dlx"], Ecosystem::Npm),
    (&["yarn", "dlx"], Ecosystem::Npm),
    (&["uvx"], Ecosystem::Pypi),
    (&["uv", "tool", "run"], Ecosystem::Pypi),
    (&["pipx", "run"], Ecosystem::Pypi),
];
/// They change nothing about which server runs.
const HARMLESS_FLAGS: &str = "-- -y --yes -q --quiet -s --silent --bun --prefer-online \
    --prefer-offline --isolated --no-cache --refresh";
/// The starts of variables that choose where packages come from.
const REGISTRY_VARIABLES: &str =
    "NPM_CONFIG_REGISTRY UV_INDEX UV_DEFAULT_INDEX UV_EXTRA_INDEX PIP_INDEX PIP_EXTRA_INDEX";

/// A package from a registry, and what it is started with.
pub struct Invocation {
    pub package: Package,
    pub bin: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub folder: Option<PathBuf>,
}

impl Invocation {
    pub fn of(program: Program) -> anyhow::Result<Self> {
        let mut env = program.env;
        let words = after_env(&program.words, &mut env);
        let (ecosystem, words) = after_runner(words)?;
        let mut words = words.iter().cloned();
        let (package, bin) = package_and_bin(ecosystem, &mut words)?;

        // That is there to find the runner.
        env.remove("PATH");
        let is_for_registry = |name: &String| {
            let mut starts = REGISTRY_VARIABLES.split_whitespace();
            starts.any(|start| name.to_uppercase().starts_with(start))
        };
        ensure!(
            !env.keys().any(is_for_registry),
            "its package comes from a registry of its own, which `cubby add` has to be run with"
        );
        Ok(Self {
            package,
            bin,
            args: words.collect(),
            env,
            folder: program.folder,
        })
    }

    /// Whether it runs some version of `package`.
    pub fn is(&self, package: &str) -> bool {
        package.parse().is_ok_and(|it| self.package.is_same(&it))
    }
}

/// Parts `--name=value`. Any other word has no value.
pub fn split_option(word: &str) -> (&str, Option<String>) {
    match word.split_once('=').filter(|_| word.starts_with('-')) {
        Some((name, value)) => (name, Some(value.to_owned())),
        None => (word, None),
    }
}

/// The reason for an option of `program` that cubby can't follow.
pub fn unknown_option(program: &str, option: &str) -> anyhow::Error {
    match option.starts_with('-') && !is_random(option) {
        true => anyhow!("cubby has no counterpart of {program}'s option {option}"),
        false => anyhow!("cubby has no counterpart of one of {program}'s arguments"),
    }
}

/// Moves the variables of `env NAME=VALUE... COMMAND` to `env`.
fn after_env<'a>(words: &'a [String], env: &mut BTreeMap<String, String>) -> &'a [String] {
    let Some((_, rest)) = words.split_first().filter(|it| file_name(it.0) == "env") else {
        return words;
    };
    let settings = Vec::from_iter(rest.iter().map_while(|word| word.split_once('=')));
    env.extend(settings.iter().map(|it| (it.0.into(), it.1.into())));
    &rest[settings.len()..]
}

fn after_runner(words: &[String]) -> anyhow::Result<(Ecosystem, &[String])> {
    let (command, args) = words.split_first().context("its `command` is empty")?;
    let command = file_name(command);
    for (runner, ecosystem) in RUNNERS {
        if let Some((subcommands, rest)) = args.split_at_checked(runner.len() - 1)
            && command == runner[0]
            && subcommands == &runner[1..]
        {
            return Ok((ecosystem, rest));
        }
    }
    match command {
        "node" | "python" | "python3" | "uv" => {
            bail!("it runs code on this machine, whose folder `cubby add` can convert")
        }
        _ if is_random(command) => bail!("it runs no package from npm or PyPI"),
        _ => bail!("it runs `{command}`, and not a package from npm or PyPI"),
    }
}

/// Takes the words up to the server's own arguments.
fn package_and_bin(
    ecosystem: Ecosystem,
    words: &mut impl Iterator<Item = String>,
) -> anyhow::Result<(Package, Option<String>)> {
    let mut named = None;
    while let Some(word) = words.next() {
        let (option, inline) = split_option(&word);
        let value = || inline.or_else(|| words.next());
        match (ecosystem, option) {
            (Ecosystem::Npm, "-p" | "--package") | (Ecosystem::Pypi, "--from" | "--spec") => {
                ensure!(named.is_none(), "it runs several packages together");
                named = value();
            }
            // A converted server has an interpreter of its own.
            (Ecosystem::Pypi, "-p" | "--python") => drop(value()),
            _ if HARMLESS_FLAGS.split_whitespace().any(|it| it == option) => {}
            _ if option.starts_with('-') => return Err(unknown_option("the runner", option)),
            _ => {
                return match named {
                    Some(spec) => Ok((package(ecosystem, &spec)?, Some(word))),
                    None => Ok((package(ecosystem, &word)?, None)),
                };
            }
        }
    }
    bail!("it names no package")
}

fn package(ecosystem: Ecosystem, spec: &str) -> anyhow::Result<Package> {
    let spec = spec.strip_suffix("@latest").unwrap_or(spec);
    let spec = match ecosystem {
        Ecosystem::Npm => spec.to_owned(),
        Ecosystem::Pypi => spec.replacen('@', "==", 1),
    };
    // The parser's error would quote it, and a git URL may have a password.
    let package = format!("{ecosystem}:{spec}").parse().ok();
    package.context("its package is not a plain name with at most one version")
}

fn file_name(command: &str) -> &str {
    let name = Path::new(command).file_name().and_then(|it| it.to_str());
    name.unwrap_or(command)
}
