//! A home that a case fills, and the ways to run cubby on it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::lab::{Lab, put, remove_dir};
use crate::peers::cubby::{self, WHOLE_RESULTS};
use crate::process::Program;
use crate::wire::{http, stdio};

#[derive(Clone)]
pub struct Home {
    pub lab: &'static Lab,
    pub program: Program,
}

impl Home {
    pub fn new(lab: &'static Lab, name: &str) -> Result<Self> {
        let program = cubby::at_home(lab, &format!("solo-{name}"))?;
        Self { lab, program }.emptied()
    }

    /// Only the compiled code stays, so that a plugin is not compiled again for each case.
    pub fn emptied(&self) -> Result<Self> {
        let (code, aside) = (self.path("cubby/cache/code"), self.path("../solo-code"));
        let had_code = code.exists();
        if had_code {
            remove_dir(&aside)?;
            fs::rename(&code, &aside)?;
        }
        remove_dir(&self.program.home)?;
        for folder in ["cubby/plugins", "cubby/cache", "files"] {
            fs::create_dir_all(self.path(folder))?;
        }
        if had_code {
            fs::rename(aside, code)?;
        }
        Ok(self.clone())
    }

    /// A path under `HOME`, where commands run. cubby's own folder is `cubby`.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.program.home.join(path)
    }

    pub fn plugin_file(&self, name: &str) -> PathBuf {
        self.path(format!("cubby/plugins/{name}.wasm"))
    }

    pub fn wasm(&self, plugin: &str) -> Result<Vec<u8>> {
        cubby::plugin(self.lab, &self.lab.source.join(".."), plugin)
    }

    /// Replaces cubby.toml in one step, as a server may be reading it.
    pub fn configure(&self, config: &str) -> Result<()> {
        let draft = self.path("draft.toml");
        fs::write(&draft, config)?;
        Ok(fs::rename(draft, self.path("cubby/cubby.toml"))?)
    }

    /// Loads `plugin`, with `keys` in its table.
    pub fn with(&self, plugin: &str, keys: &str) -> Result<&Self> {
        put(&self.plugin_file(plugin), self.wasm(plugin)?)?;
        self.configure(&format!("{WHOLE_RESULTS}[plugins.{plugin}]\n{keys}\n"))?;
        self.cubby("list").and(Ok(self))
    }

    /// Loads `count` copies of `puppet`, each with the `keys` for its name.
    pub fn with_puppets(&self, count: usize, keys: impl Fn(&str) -> String) -> Result<&Self> {
        let (wasm, mut config) = (self.wasm("puppet")?, String::new());
        put(&self.path("puppet.wasm"), &wasm)?;
        for name in names(count) {
            put(&self.plugin_file(&name), &wasm)?;
            config += &format!("\n[plugins.{name}]\n{}\n", keys(&name));
        }
        self.configure(&config)?;
        self.cubby("list").and(Ok(self))
    }

    /// The same, with what `cubby add` and a few grants leave in each table.
    pub fn crowd(&self, count: usize) -> Result<&Self> {
        let [source, files] = ["puppet.wasm", "files"].map(|path| json!(self.path(path)));
        let keys = format!("source = {source}\nread = [{files}]\nnet = ['api.example.com']");
        self.with_puppets(count, |_| keys.clone())
    }

    /// Runs a command that must succeed, and returns its time and what it printed.
    pub fn cubby(&self, words: &str) -> Result<(Duration, String)> {
        self.command(words).run("")
    }

    pub fn command(&self, words: &str) -> Program {
        words.split(' ').fold(self.program.clone(), Program::arg)
    }

    pub fn stdio(&self) -> Result<stdio::Client> {
        stdio::Client::start(&self.command("serve"))
    }

    /// Starts a server, and connects with a new token for `caller`.
    pub fn http(&self, caller: &str) -> Result<http::Client> {
        let (_, token) = self.cubby(&format!("token create {caller}"))?;
        let program = self.command("serve --http");
        let token = Some(token.trim().to_owned());
        http::Server::start(&http::Endpoint { program, token })?.connect()
    }
}

/// Names that sort as their numbers do.
pub fn name(number: usize) -> String {
    format!("p{number:05}")
}

pub fn names(count: usize) -> impl Iterator<Item = String> + Clone {
    (0..count).map(name)
}
