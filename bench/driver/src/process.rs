//! Starts servers, and sees to it that they end.

use std::ffi::OsString;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// A server that hangs is killed after this long, which fails the read that waits on it.
const LIFETIME: Duration = Duration::from_secs(300);

/// How to start a server.
#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    args: Vec<OsString>,
    env: Vec<(String, OsString)>,
    pub home: PathBuf,
}

impl Program {
    pub fn new(path: PathBuf, home: PathBuf) -> Self {
        Self {
            path,
            args: Vec::new(),
            env: Vec::new(),
            home,
        }
    }

    pub fn arg(mut self, arg: impl Into<OsString>) -> Self {
        self.args.push(arg.into());
        self
    }

    pub fn env(mut self, key: impl Into<String>, value: impl Into<OsString>) -> Self {
        self.env.push((key.into(), value.into()));
        self
    }

    /// A server gets none of the user's settings, keeps its caches in its home,
    /// and finds no other program to run.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args).current_dir(&self.home).env_clear();
        command.envs(["HOME", "PATH", "TMPDIR"].map(|key| (key, &self.home)));
        command.envs(self.env.iter().cloned());
        command
    }

    /// Runs a command that must succeed. Returns the time from spawn to exit, and its stdout.
    pub fn run(&self, input: &str) -> Result<(Duration, String)> {
        // Written first, as a command that reads nothing may end before a later write.
        let (stdin, mut writer) = std::io::pipe()?;
        writer.write_all(input.as_bytes())?;
        drop(writer);
        let mut command = self.command();
        let started = Instant::now();
        let output = command.stdin(stdin).output()?;
        let (time, errors) = (started.elapsed(), String::from_utf8_lossy(&output.stderr));
        let text = String::from_utf8(output.stdout)?;
        ensure!(
            output.status.success(),
            "{:?} failed: {text}{errors}",
            self.args
        );
        Ok((time, text))
    }

    /// Starts a server, and returns the line in which it says where to find it.
    pub fn announced(&self, grace: Duration) -> Result<(Process, String)> {
        let (process, mut line) = (self.spawn(grace, |_| Ok(Stdio::piped()))?, String::new());
        let stdout = process.child().stdout.take();
        BufReader::new(stdout.context("the server has no pipe")?).read_line(&mut line)?;
        Ok((process, line))
    }

    /// Starts the server with pipes for its stdin and stdout.
    pub fn piped(&self) -> Result<(Process, ChildStdin, ChildStdout)> {
        let process = self.spawn(Duration::from_secs(1), |_| Ok(Stdio::piped()))?;
        let mut child = process.child();
        let pipes = child.stdin.take().zip(child.stdout.take());
        drop(child);
        let (stdin, stdout) = pipes.context("the server has no pipes")?;
        Ok((process, stdin, stdout))
    }

    /// Starts a server that listens on a port.
    pub fn detached(&self) -> Result<Process> {
        self.spawn(Duration::ZERO, |log| Ok(log.try_clone()?.into()))
    }

    fn spawn(
        &self,
        grace: Duration,
        stdout: impl FnOnce(&File) -> Result<Stdio>,
    ) -> Result<Process> {
        let log_path = self.home.join("stderr.log");
        let log = File::create(&log_path)?;
        let mut command = self.command();
        command
            .stdin(Stdio::piped())
            .stdout(stdout(&log)?)
            .stderr(log);
        let started = Instant::now();
        let child = command
            .spawn()
            .with_context(|| format!("cannot start {}", self.path.display()))?;
        let pid = child.id();
        let child = Arc::new(Mutex::new(child));
        Ok(Process {
            pid,
            started,
            log: log_path,
            grace,
            _watchdog: watchdog(child.clone()),
            child,
        })
    }
}

pub struct Process {
    pub pid: u32,
    pub started: Instant,
    log: PathBuf,
    /// How long it may take to end by itself, once its input has ended.
    grace: Duration,
    child: Arc<Mutex<Child>>,
    _watchdog: mpsc::Sender<()>,
}

impl Process {
    pub fn is_running(&self) -> bool {
        matches!(self.child().try_wait(), Ok(None))
    }

    /// The context for an error of this server's.
    pub fn blame(&self) -> String {
        format!("the server that logs to {}", self.log.display())
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().expect("nothing panics under this lock")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child().stdin = None;
        let asked = Instant::now();
        while self.is_running() && asked.elapsed() < self.grace {
            thread::sleep(Duration::from_millis(1));
        }
        let mut child = self.child();
        let _ = child.kill().and_then(|()| child.wait());
    }
}

/// Kills the child at the end of its lifetime, unless the sender is dropped first.
fn watchdog(child: Arc<Mutex<Child>>) -> mpsc::Sender<()> {
    let (sender, dropped) = mpsc::channel();
    thread::spawn(move || {
        if dropped.recv_timeout(LIFETIME) == Err(mpsc::RecvTimeoutError::Timeout) {
            let _ = child.lock().map(|mut child| child.kill());
        }
    });
    sender
}
