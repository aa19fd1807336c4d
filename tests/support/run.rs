//! A child process that can't outlive its test or hang it.

use std::{
    io::{Read, Seek, Write},
    process::{Child, Command, ExitStatus},
};

use serde_json::Value;
use tempfile::NamedTempFile;

use super::eventually;

/// Killed when dropped.
pub struct Process {
    pub child: Child,
    stderr: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        // A file, which unlike a pipe never fills up.
        let stderr = NamedTempFile::new().unwrap();
        let child = command.stderr(stderr.reopen().unwrap()).spawn();
        Self {
            child: child.unwrap_or_else(|error| panic!("{command:?} did not start: {error}")),
            stderr,
        }
    }

    #[track_caller]
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the process to exit", || self.child.try_wait().unwrap())
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin
            .write_all(input.as_ref())
            .and_then(|()| stdin.rewind())
            .unwrap();
        let mut output = NamedTempFile::new().unwrap();
        let mut process = Process::spawn(command.stdin(stdin).stdout(output.reopen().unwrap()));
        let code = process.wait().code();
        let mut stdout = String::new();
        output.read_to_string(&mut stdout).unwrap();
        Self {
            code,
            stdout,
            stderr: process.stderr(),
        }
    }

    /// Its stdout, given that it succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    /// Its stdout as JSON, given that it succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        let stdout = self.ok();
        serde_json::from_str(&stdout).unwrap_or_else(|error| panic!("{error}: {stdout}"))
    }

    /// Its stdout and then its stderr, given that it failed and did not crash.
    #[track_caller]
    pub fn fails(self) -> String {
        const PANICKED: i32 = 101;
        assert!(!matches!(self.code, None | Some(0 | PANICKED)), "{self:#?}");
        self.stdout + &self.stderr
    }
}
