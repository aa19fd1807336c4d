//! Running the programs of a toolchain.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, anyhow, ensure};
use tokio::process::Command;

use crate::cli::failure::Hint;

pub struct Tool(Command);

impl Tool {
    /// All that it prints goes to stderr, as it is no part of cubby's result.
    pub fn new(project: &Path, program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        command
            .current_dir(project)
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .kill_on_drop(true);
        Self(command)
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.0.args(args);
        self
    }

    pub async fn run(self) -> anyhow::Result<()> {
        self.finish().await.map(drop)
    }

    /// Returns what it printed on stdout.
    pub async fn read(mut self) -> anyhow::Result<String> {
        self.0.stdout(Stdio::piped());
        self.finish().await
    }

    /// Runs it unseen, as a test for `what`. `how` says how to get that.
    pub async fn require(mut self, what: &str, how: &str) -> anyhow::Result<()> {
        self.0.stdout(Stdio::null()).stderr(Stdio::null());
        let missing = |_| anyhow!("this project needs {what}, which was not found");
        self.run().await.map_err(missing).hint(how)
    }

    async fn finish(mut self) -> anyhow::Result<String> {
        let program = self.0.as_std().get_program().display().to_string();
        let child = self.0.spawn();
        let child = child.with_context(|| format!("can't start {program}"))?;
        let output = child.wait_with_output().await?;
        ensure!(
            output.status.success(),
            "{program} failed ({})",
            output.status
        );
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}
