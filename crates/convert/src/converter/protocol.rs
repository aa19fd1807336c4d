//! One step of a converter: it reads a job from a file, and prints lines of JSON.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::{Progress, Request, Settings, toolchain};
use crate::Package;

#[derive(Default, Serialize)]
pub struct Job {
    package: Option<String>,
    version: Option<String>,
    folder: Option<PathBuf>,
    bin: Option<String>,
    lock: Option<Value>,
    pub work: PathBuf,
    #[serde(flatten)]
    settings: Settings,
    #[serde(skip_serializing_if = "Option::is_none")]
    out: Option<PathBuf>,
}

/// All of its text is the package's own.
#[derive(Deserialize)]
pub struct Installed {
    pub name: String,
    pub version: String,
    /// Every package's name, version and hash, in a form that only the converter reads.
    pub lock: Value,
    /// Those that the package's files mention, the likeliest first. So are the hosts.
    #[serde(default)]
    pub variables: Vec<Variable>,
    #[serde(default)]
    pub hosts: Vec<String>,
}

#[derive(Deserialize)]
pub struct Variable {
    pub name: String,
    #[serde(default)]
    pub secret: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Progress(String),
    Refused(String),
    #[serde(untagged)]
    Done(Outcome),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Installed(Installed),
    Built {
        #[serde(default)]
        warnings: Vec<String>,
    },
}

impl Job {
    pub fn new(request: Request<'_>, work: PathBuf) -> Self {
        let job = Self {
            bin: request.bin.map(str::to_owned),
            lock: request.lock.cloned(),
            work,
            ..Self::default()
        };
        match request.package.clone() {
            Package::Registry { name, version, .. } => Self {
                package: Some(name),
                version,
                ..job
            },
            Package::Folder(_, folder) => Self {
                folder: Some(folder),
                ..job
            },
        }
    }

    pub fn for_build(self, settings: Settings, out: PathBuf) -> Self {
        Self {
            settings,
            out: Some(out),
            ..self
        }
    }
}

/// A refusal is an error in the converter's own words.
pub async fn run(
    mut converter: Command,
    step: &str,
    job: &Job,
    scratch: &Path,
    progress: Progress<'_>,
) -> anyhow::Result<Outcome> {
    let (job_file, log) = (scratch.join("job.json"), scratch.join("stderr"));
    fs::write(&job_file, serde_json::to_vec(job)?)?;
    converter.arg(step).arg(job_file);
    converter.stdout(Stdio::piped()).stderr(File::create(&log)?);
    let mut child = converter.spawn().context("can't start the converter")?;
    let stdout = child.stdout.take().expect("it is piped");
    let (mut lines, mut last) = (BufReader::new(stdout).split(b'\n'), None);
    while let Some(line) = lines.next_segment().await? {
        match serde_json::from_slice(&line) {
            Ok(Message::Progress(text)) => progress(&text),
            Ok(message) => last = Some(message),
            // A version manager's shim may have a word to say.
            Err(_) => {}
        }
    }
    let status = child.wait().await?;
    match last {
        Some(Message::Refused(reason)) => bail!(reason),
        Some(Message::Done(outcome)) if status.success() => Ok(outcome),
        _ => Err(toolchain::failure("the converter", status, &fs::read(log)?)),
    }
}
