//! From a client's entry to the command that the client would run, if it is safe to run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, iter};

use clap::CommandFactory;
use cubby_config::Home;
use serde::Deserialize;
use serde_json::Value;
use tokio::process::Command;

use super::finding::Finding;
use crate::cli::Cli;
use crate::cli::setup::{self, Client, Place};

/// What even the most sparing clients pass on to a server.
const INHERITED: [&str; 6] = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    command: PathBuf,
    #[serde(default)]
    args: Vec<String>,
    env: Option<BTreeMap<String, Value>>,
    cwd: Option<PathBuf>,
    env_file: Option<Value>,
}

pub struct Launch {
    program: PathBuf,
    is_found_on_path: bool,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    folder: PathBuf,
    /// None if it uses the platform's folders.
    home: Option<Home>,
}

impl Place {
    pub fn subject(&self) -> String {
        format!("{} ({})", self.client, self.file.display())
    }

    pub fn remedy(&self) -> String {
        let setup = format!("cubby setup {}", self.client);
        if self.is_trusted {
            format!("run `{setup}`")
        } else {
            format!("write the entry as `{setup} --project --print` shows it")
        }
    }

    fn broken(&self, why: String) -> Finding {
        Finding::problem(&self.subject(), why).fix(self.remedy())
    }

    /// `setup` would leave such an entry as it is.
    fn malformed(&self, why: String) -> Finding {
        let fix = format!("delete the entry, then {}", self.remedy());
        self.broken(why).fix(fix)
    }

    fn untried(&self, why: &str) -> Finding {
        let finding = Finding::warning(&self.subject(), format_args!("not tried, as {why}"));
        finding.fix("if you trust the entry, try it in the client")
    }
}

impl Launch {
    pub fn new(entry: Value, place: &Place, own_home: &Home) -> Result<Self, Finding> {
        if entry["enabled"] == false || entry["disabled"] == true {
            let off = place.untried("it is turned off");
            return Err(off.fix("turn it on in the client"));
        }
        if entry.get("url").is_some() {
            return Err(place.untried("it names a URL"));
        }
        let entry = Entry::deserialize(entry)
            .map_err(|error| place.malformed(format!("the entry is not understood: {error}")))?;
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
        let env = entry.env.into_iter().flatten();
        let env: BTreeMap<_, _> = env.map(|(name, value)| (name, text(value))).collect();

        let paths = iter::once(&entry.command).chain(&entry.cwd);
        let paths = paths.filter_map(|path| path.to_str());
        let words = entry.args.iter().chain(env.get("CUBBY_HOME"));
        let mut words = paths.chain(words.map(String::as_str));
        if words.any(|it| it.contains("${")) {
            return Err(place.untried("it has variables that only the client can fill in"));
        }
        // A variable such as LD_PRELOAD would run a stranger's code.
        if !place.is_trusted && (!env.is_empty() || entry.env_file.is_some()) {
            return Err(place.untried("a project's entry is not trusted to set variables"));
        }
        let program = program(&entry.command, &env, place)?;
        let home = home(&entry.args, &env, place)?;
        // So would the compiled code in another home's cache.
        if !place.is_trusted && home.as_ref().is_some_and(|home| home != own_home) {
            return Err(place.untried("a project's entry is not trusted to choose the home"));
        }
        let folder = match (entry.cwd, place.client) {
            (Some(folder), _) => place.folder.join(folder),
            // These may start a server with no project open.
            (None, Client::Zed | Client::ClaudeDesktop) if place.is_trusted => "/".into(),
            (None, _) => place.folder.clone(),
        };
        if !folder.is_dir() {
            return Err(place.malformed(format!("its `cwd`, {}, is no folder", folder.display())));
        }
        Ok(Self {
            program,
            is_found_on_path: place.is_trusted && entry.command.is_relative(),
            args: entry.args,
            env,
            folder,
            home,
        })
    }

    pub fn command(&self) -> Command {
        let inherited = INHERITED.map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(&self.program);
        command
            .args(&self.args)
            .current_dir(&self.folder)
            .env_clear()
            .envs(inherited.into_iter().flatten())
            .envs(&self.env);
        command
    }

    pub fn sets(&self, variable: &str) -> bool {
        self.env.contains_key(variable) || INHERITED.contains(&variable)
    }

    /// Whether it serves the home that this command checks.
    pub fn serves(&self, own_home: &Home) -> bool {
        let is_alike = |name: &str| self.env.get(name) == env::var(name).ok().as_ref();
        match &self.home {
            Some(home) => home == own_home,
            None => own_home.root().is_none() && setup::FOLDER_VARIABLES.into_iter().all(is_alike),
        }
    }

    /// Why it may not work as the user expects, though it starts.
    pub fn warnings(&self, place: &Place, own_home: &Home) -> Vec<Finding> {
        let warning = |why: &str| Finding::warning(&place.subject(), why);
        let mut warnings = Vec::new();
        let mut warn = |why| warnings.push(warning(why).fix(place.remedy()));
        if self.is_found_on_path {
            warn(
                "its command is found on PATH, which may differ for a client that the desktop starts",
            );
        }
        if setup::is_cached(&self.program) {
            warn("its program lies in a cache, and may be deleted");
        }
        match self.home.as_ref().and_then(Home::root) {
            _ if self.serves(own_home) => {}
            None => warn(
                "it lacks this command's `--home` or XDG variables, and so may serve other plugins",
            ),
            Some(root) => warnings.push(warning(&format!("it serves another home, {}", root.display())).fix("if that is meant, check it with `cubby doctor --home`. If not, change the entry")),
        }
        warnings
    }
}

/// The file to run, which is a cubby.
fn program(
    command: &Path,
    env: &BTreeMap<String, String>,
    place: &Place,
) -> Result<PathBuf, Finding> {
    let shown = command.display();
    let file = if command.is_absolute() {
        Some(command.to_owned()).filter(|file| file.is_file())
    } else if command == Path::new(setup::NAME) {
        let path = env.get("PATH").map(OsString::from);
        let path = path.or_else(|| env::var_os("PATH")).unwrap_or_default();
        let mut files = env::split_paths(&path).map(|folder| folder.join(command));
        files.find(|file| file.is_absolute() && file.is_file())
    } else {
        return Err(place.untried(&format!(
            "its command is {shown}, not the full path of cubby"
        )));
    };
    let file = file.ok_or_else(|| place.broken(format!("its command, {shown}, is not there")))?;
    let own = env::current_exe().ok();
    match own.filter(|_| setup::is_this_program(&file)) {
        // Not even a copy: a library beside it, or a swap after the check, must gain nothing.
        Some(own) if !place.is_trusted => Ok(own),
        Some(_) => Ok(file),
        None if place.is_trusted && file.ends_with(setup::NAME) => Ok(file),
        None => Err(place.untried(&format!("its command, {shown}, is not this cubby"))),
    }
}

/// The explicit home, given that the arguments are those of a server on stdio.
fn home(
    args: &[String],
    env: &BTreeMap<String, String>,
    place: &Place,
) -> Result<Option<Home>, Finding> {
    let line = iter::once(setup::NAME).chain(args.iter().map(String::as_str));
    let parsed = Cli::command().try_get_matches_from(line).ok();
    let serve = parsed
        .as_ref()
        .and_then(|it| it.subcommand_matches("serve"));
    let Some(serve) = serve.filter(|serve| !serve.contains_id("http")) else {
        let why = format!("its arguments, {args:?}, don't start `cubby serve` on stdio");
        return Err(place.malformed(why));
    };
    let from_env = env.get("CUBBY_HOME").filter(|root| !root.is_empty());
    let root = serve.get_one::<PathBuf>("home").cloned();
    let Some(root) = root.or(from_env.map(PathBuf::from)) else {
        return Ok(None);
    };
    if root.is_relative() && !root.starts_with("~") {
        return Err(place.untried("its home is relative, and so may be a project's"));
    }
    let home = Home::resolve(Some(root)).map_err(|error| place.broken(error.to_string()))?;
    Ok(Some(home))
}
