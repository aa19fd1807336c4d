//! A temporary machine: cubby's home, a user's home and a working directory.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Client, Run, WITH_HANDSHAKE, plugin};

/// A clone is the same sandbox. It is deleted when the last clone or client is dropped.
#[derive(Clone)]
pub struct Sandbox(Arc<Folders>);

struct Folders {
    root: PathBuf,
    shares_code: bool,
    _guard: TempDir,
}

impl Sandbox {
    /// Starts with the code that earlier tests compiled, which takes a debug build long.
    pub fn new() -> Self {
        let sandbox = Self::create(true);
        link_code(&shared_code(), &sandbox.0.code());
        sandbox
    }

    /// Starts with an empty cache, and shares none of it. For tests that look at the cache or damage it.
    pub fn cold() -> Self {
        Self::create(false)
    }

    fn create(shares_code: bool) -> Self {
        let guard = TempDir::with_prefix("cubby test ").unwrap();
        let root = guard.path().canonicalize().unwrap();
        let sandbox = Self(Arc::new(Folders {
            root,
            shares_code,
            _guard: guard,
        }));
        for folder in [
            sandbox.home().join("plugins"),
            sandbox.user_home(),
            sandbox.work(),
        ] {
            fs::create_dir_all(folder).unwrap();
        }
        sandbox
    }

    /// The folder that holds the three below, at its real path.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// `CUBBY_HOME`.
    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    /// `HOME`.
    pub fn user_home(&self) -> PathBuf {
        self.root().join("user")
    }

    /// Where commands run.
    pub fn work(&self) -> PathBuf {
        self.root().join("work")
    }

    /// Writes a file and its folders. A relative `path` starts at [`Self::root`].
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    /// Drops a plugin into the folder.
    pub fn install(&self, name: &str) -> Self {
        self.install_as(name, name)
    }

    pub fn install_as(&self, name: &str, installed_name: &str) -> Self {
        self.replace(
            &format!("plugins/{installed_name}.wasm"),
            &fs::read(plugin(name)).unwrap(),
        )
    }

    /// Replaces `cubby.toml`.
    pub fn config(&self, toml: impl AsRef<str>) -> Self {
        self.replace("cubby.toml", toml.as_ref().as_bytes())
    }

    /// In one step, so that a running server never sees half of it.
    fn replace(&self, file: &str, contents: &[u8]) -> Self {
        cubby_platform::disk::write_atomically(&self.home().join(file), contents).unwrap();
        self.clone()
    }

    /// The binary, with nothing of the real user's environment but `PATH`. Programs in the
    /// sandbox's `bin` come first.
    pub fn command(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        // `scripts/abuse` names a release build, which the tests would take long to be linked as.
        let abused = std::env::var_os("CUBBY_ABUSED");
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::iter::once(self.root().join("bin")).chain(std::env::split_paths(&path));
        let mut command = Command::new(abused.unwrap_or(env!("CARGO_BIN_EXE_cubby").into()));
        command
            .args(args)
            .current_dir(self.work())
            .env_clear()
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("HOME", self.user_home())
            .env("CUBBY_HOME", self.home());
        command
    }

    /// As [`Self::command`], started by the program and arguments in `wrapper`.
    pub fn wrapped(&self, wrapper: &[&str], args: &[&str]) -> Command {
        let cubby = self.command(args);
        let variables = cubby.get_envs().map(|(name, value)| (name, value.unwrap()));
        let mut command = Command::new(wrapper[0]);
        command.args(&wrapper[1..]).arg(cubby.get_program());
        command.args(args).current_dir(self.work());
        command.env_clear().envs(variables);
        command
    }

    /// Runs a command to its end, with no input.
    #[track_caller]
    pub fn cubby(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Run {
        Run::of(&mut self.command(args), "")
    }

    /// `cubby serve`, past the handshake of 2025-11-25, for a client with no capabilities.
    #[track_caller]
    pub fn serve(&self) -> Client {
        self.serve_as(WITH_HANDSHAKE, json!({}))
    }

    #[track_caller]
    pub fn serve_as(&self, revision: &str, capabilities: Value) -> Client {
        let mut client = self.spawn(&mut self.command(["serve"]));
        client.open(revision, capabilities);
        client
    }

    /// Starts a server and says nothing to it yet.
    pub fn spawn(&self, command: &mut Command) -> Client {
        Client::spawn(command, self.clone())
    }
}

impl Folders {
    fn code(&self) -> PathBuf {
        self.root.join("home/cache/code")
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        if self.shares_code {
            link_code(&self.code(), &shared_code());
        }
    }
}

fn shared_code() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("code")
}

/// Gives `to` the compiled code that it lacks. A failure only costs a compile.
fn link_code(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        if source.extension() == Some("cwasm".as_ref()) && !copy.exists() {
            cubby_platform::disk::create_private_dir(to)
                .and_then(|()| fs::hard_link(&source, &copy))
                .or_else(|_| cubby_platform::disk::write_private(&copy, &fs::read(&source)?))
                .ok();
        }
    }
}
