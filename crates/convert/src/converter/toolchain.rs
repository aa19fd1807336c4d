//! The person's own Node or Python, which runs a converter.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};

use anyhow::{Context, anyhow, bail};
use cubby_platform::process;
use tokio::process::Command;

use crate::Ecosystem;

/// What finds a program, its settings, a proxy and certificates. A `*` stands for any ending.
const INHERITED: &str = "PATH HOME USER LOGNAME LANG LC_* TMPDIR XDG_* LD_LIBRARY_PATH \
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR ASDF_* MISE_*";
const FOR_NPM: &str = "NPM_* NODE_AUTH_TOKEN NODE_EXTRA_CA_CERTS NODENV_* NVM_* VOLTA_*";
const FOR_PYPI: &str = "PIP_* UV_* NETRC REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PYENV_* \
    CUBBY_PYTHON_* CARGO_HOME RUSTUP_*";

struct Tool {
    program: &'static str,
    title: &'static str,
    /// Its first two numbers.
    least_version: [u32; 2],
    site: &'static str,
}

const NODE: Tool = Tool {
    program: "node",
    title: "Node.js 20",
    least_version: [20, 0],
    site: "https://nodejs.org",
};
const NPM: Tool = Tool {
    program: "npm",
    title: "npm 9",
    least_version: [9, 0],
    ..NODE
};
const PYTHON: Tool = Tool {
    program: "python3",
    title: "Python 3.11",
    least_version: [3, 11],
    site: "https://www.python.org",
};

impl Ecosystem {
    /// The converter's folder in the repository.
    pub(super) fn sdk(self) -> &'static str {
        match self {
            Self::Npm => "sdk/typescript",
            Self::Pypi => "sdk/python",
        }
    }

    pub(super) fn converter(self, sdk: &Path, cache: &Path) -> Command {
        let (tool, script) = match self {
            Self::Npm => (NODE, "bin/convert.js"),
            Self::Pypi => (PYTHON, "convert.py"),
        };
        let mut command = self.command(&tool, sdk);
        if self == Self::Pypi {
            let folders = python_folders(cache);
            command.envs(folders.filter(|(name, _)| env::var_os(name).is_none()));
        }
        command.arg(script);
        command
    }

    /// Installs what the converter itself depends on. Python's does that by itself.
    pub(super) async fn set_up(self, sdk: &Path) -> anyhow::Result<()> {
        if self == Self::Npm {
            let mut npm = self.command(&NPM, sdk);
            npm.args(["ci", "--ignore-scripts", "--omit=dev", "--no-audit"]);
            let output = npm.output().await.context("can't start npm")?;
            if !output.status.success() {
                return Err(failure("npm", output.status, &output.stderr));
            }
        }
        Ok(())
    }

    /// Runs them in `folder`, since a version manager goes by the working directory.
    pub(super) async fn require_tools(self, folder: &Path) -> anyhow::Result<()> {
        match self {
            Self::Npm => {
                let both = tokio::join!(self.require(&NODE, folder), self.require(&NPM, folder));
                both.0.and(both.1)
            }
            Self::Pypi => self.require(&PYTHON, folder).await,
        }
    }

    async fn require(self, tool: &Tool, folder: &Path) -> anyhow::Result<()> {
        let (program, title, site) = (tool.program, tool.title, tool.site);
        let found = match self.command(tool, folder).arg("--version").output().await {
            Err(error) if error.kind() == ErrorKind::NotFound => "is not on the PATH".to_owned(),
            Err(error) => format!("does not start: {error}"),
            Ok(output) if !output.status.success() => {
                return Err(failure(program, output.status, &output.stderr));
            }
            Ok(output) => {
                let version = String::from_utf8_lossy(&output.stdout);
                let numbers = version.split(|c: char| !c.is_ascii_digit());
                let numbers = numbers.filter_map(|it| it.parse::<u32>().ok());
                if numbers.ge(tool.least_version) {
                    return Ok(());
                }
                format!("is {}", version.trim())
            }
        };
        bail!(
            "converting it needs {title} or later, and `{program}` {found}. Install it from \
             {site}. The converted server runs without it."
        )
    }

    /// The person's keys for other services stay out of its environment.
    fn command(self, tool: &Tool, folder: &Path) -> Command {
        let is_inherited = |name: &str| self.inherits(&name.to_ascii_uppercase());
        let variables = env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_inherited));
        let mut command = Command::new(tool.program);
        command.env_clear().envs(variables).current_dir(folder);
        command.stdin(Stdio::null()).kill_on_drop(true);
        command
    }

    fn inherits(self, name: &str) -> bool {
        let own = match self {
            Self::Npm => FOR_NPM,
            Self::Pypi => FOR_PYPI,
        };
        let mut patterns = INHERITED.split(' ').chain(own.split(' '));
        patterns.any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.starts_with(start),
            None => name == pattern,
        })
    }
}

/// Where the converter keeps its tools, and where cubby's packages carry native modules for WASI.
fn python_folders(cache: &Path) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let program = process::installed_program().and_then(|it| it.canonicalize());
    let prefix = program
        .ok()
        .and_then(|it| Some(it.parent()?.parent()?.to_owned()));
    let modules = prefix.map(|it| ("CUBBY_PYTHON_MODULES", it.join("share/cubby/python")));
    let tools = ("CUBBY_PYTHON_CACHE", cache.join("converters/python-tools"));
    [tools].into_iter().chain(modules)
}

/// With the end of what the program printed.
pub fn failure(program: &str, status: ExitStatus, stderr: &[u8]) -> anyhow::Error {
    const MAX_LINES: usize = 20;
    let stderr = String::from_utf8_lossy(stderr);
    let lines = Vec::from_iter(stderr.trim().lines());
    let end = lines[lines.len().saturating_sub(MAX_LINES)..].iter();
    let end = String::from_iter(end.map(|line| format!("\n{line:.300}")));
    anyhow!("{program} failed ({status}){end}")
}
