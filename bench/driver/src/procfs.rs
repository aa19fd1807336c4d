//! What Linux knows of the machine, and of a server with all its descendants.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

pub fn hardware() -> Result<String> {
    let cores = std::thread::available_parallelism()?;
    let model = field(Path::new("/proc/cpuinfo"), "model name");
    let model = model.as_deref().unwrap_or(std::env::consts::ARCH);
    let gib = number(Path::new("/proc/meminfo"), "MemTotal")? as f64 / f64::from(1 << 20);
    let kernel = fs::read_to_string("/proc/sys/kernel/osrelease")?;
    Ok(format!(
        "{cores} cores of {model}, {gib:.0} GiB, Linux {}",
        kernel.trim()
    ))
}

pub struct Family(Vec<u32>);

impl Family {
    pub fn of(pid: u32) -> Result<Self> {
        // A process may end between the listing and the read.
        let parents: Vec<(u32, u64)> = fs::read_dir("/proc")?
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .filter_map(|pid| Some((pid, number(&folder(pid).join("status"), "PPid").ok()?)))
            .collect();
        let mut members = vec![pid];
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let children = parents
                .iter()
                .filter(|(_, parent)| *parent == u64::from(member));
            members.extend(children.map(|(child, _)| child));
            next += 1;
        }
        Ok(Self(members))
    }

    pub fn resident_mib(&self) -> Result<f64> {
        self.mib("Rss")
    }

    /// The resident pages that no other process maps, those of files included.
    pub fn private_mib(&self) -> Result<f64> {
        Ok(self.mib("Private_Clean")? + self.mib("Private_Dirty")?)
    }

    /// The resident pages that no file backs, so that the system can't just drop them.
    pub fn anonymous_mib(&self) -> Result<f64> {
        self.mib("Anonymous")
    }

    fn mib(&self, key: &str) -> Result<f64> {
        let kib = self
            .0
            .iter()
            .map(|&pid| number(&folder(pid).join("smaps_rollup"), key));
        Ok(kib.sum::<Result<u64>>()? as f64 / 1024.0)
    }

    pub fn cpu_time(&self) -> Result<Duration> {
        let mut total = Duration::ZERO;
        for &pid in &self.0 {
            let clock = clock_getcpuclockid(Pid::from_raw(pid.try_into()?))?;
            total += Duration::from(clock.now()?);
        }
        Ok(total)
    }

    pub fn switches(&self) -> Result<Switches> {
        let mut threads = HashMap::new();
        for &pid in &self.0 {
            for thread in fs::read_dir(folder(pid).join("task"))? {
                let status = thread?.path().join("status");
                if let Ok(count) = number(&status, "voluntary_ctxt_switches") {
                    threads.insert(status, count);
                }
            }
        }
        Ok(Switches(threads))
    }
}

/// How often each thread has gone to sleep.
pub struct Switches(HashMap<PathBuf, u64>);

impl Switches {
    pub fn wake_ups_since(&self, before: &Self) -> u64 {
        let woken = self
            .0
            .iter()
            .map(|(thread, now)| now - before.0.get(thread).unwrap_or(&0));
        // A thread that has ended woke up to do so.
        let ended = before
            .0
            .keys()
            .filter(|thread| !self.0.contains_key(*thread));
        woken.sum::<u64>() + ended.count() as u64
    }
}

fn folder(pid: u32) -> PathBuf {
    format!("/proc/{pid}").into()
}

/// The value on a file's `KEY: VALUE` line.
fn field(file: &Path, key: &str) -> Option<String> {
    let text = fs::read_to_string(file).ok()?;
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    fields
        .find(|(name, _)| name.trim() == key)
        .map(|(_, value)| value.trim().to_owned())
}

fn number(file: &Path, key: &str) -> Result<u64> {
    let value = field(file, key).with_context(|| format!("no {key} in {}", file.display()))?;
    Ok(value.trim_end_matches(" kB").parse()?)
}
