//! The twelve servers and their mock, as `bench/servers.py` sets them up.

use std::collections::HashMap;
use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::install;
use crate::lab::Lab;
use crate::peers::cubby;
use crate::process::{Process, Program};
use crate::wire::stdio::Client;
use crate::wire::{Request, excerpt};

#[derive(Deserialize)]
pub struct Stage {
    /// Serves all twelve.
    pub cubby: Launch,
    pub servers: Vec<Server>,
}

#[derive(Deserialize)]
pub struct Server {
    pub name: String,
    pub original: Launch,
    pub add_seconds: f64,
    pub small: Call,
    pub large: Option<Call>,
}

/// A command that runs in the mock's network namespace.
#[derive(Deserialize)]
pub struct Launch {
    command: Vec<String>,
    env: HashMap<String, String>,
}

#[derive(Deserialize)]
pub struct Call {
    tool: String,
    arguments: Value,
    /// A part of the result's text.
    expect: String,
}

/// Installs both sides. Returns the program that starts the mock.
pub fn install(lab: &Lab) -> Result<Program> {
    let tests = lab.source.join("../tests");
    let python = tests.join(".venv/bin/python");
    let modules = env::join_paths([tests.clone(), tests.join("servers")])?;
    let step = |name: &str| -> Result<[PathBuf; 4]> {
        let (script, folder) = (lab.source.join("servers.py"), lab.dir.join("servers"));
        Ok([script, name.into(), cubby::installed(lab)?, folder])
    };
    install::run(
        Command::new(&python)
            .args(step("install")?)
            .env("PYTHONPATH", &modules),
    )?;
    let mock = Program::new(tests.join("servers/isolated"), lab.home("mock")?)
        .env("PYTHONPATH", modules)
        .env("PATH", env::var_os("PATH").unwrap_or_default())
        .arg(python);
    Ok(step("serve")?.into_iter().fold(mock, Program::arg))
}

impl Stage {
    /// The mock runs until its process is dropped.
    pub fn start(mock: &Program) -> Result<(Process, Self)> {
        let (process, line) = mock.announced(Duration::from_secs(5))?;
        let stage = serde_json::from_str(&line)
            .with_context(|| format!("{} did not start", process.blame()))?;
        Ok((process, stage))
    }
}

impl Launch {
    pub fn start(&self, home: PathBuf) -> Result<Client> {
        let (path, args) = self.command.split_first().context("an empty command")?;
        let program = args
            .iter()
            .fold(Program::new(path.into(), home), Program::arg);
        let with = |program: Program, (key, value)| program.env(key, value);
        Client::start(&self.env.iter().fold(program, with))
    }
}

impl Call {
    /// Times the call, with `prefix` before the tool's name.
    pub fn time(&self, client: &mut Client, prefix: &str) -> Result<Duration> {
        let tool = format!("{prefix}{}", self.tool);
        let (time, text) = client.call(&Request::call(&tool, self.arguments.clone()))?;
        let is_right = text.contains(&self.expect);
        ensure!(is_right, "{tool} was wrong: {}", excerpt(text.as_bytes()));
        Ok(time)
    }
}

impl Server {
    pub fn first_tool(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.small.tool)
    }
}
