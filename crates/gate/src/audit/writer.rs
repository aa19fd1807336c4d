//! Gathers lines, and appends them with one write, which the system keeps whole among those of
//! other processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use cubby_config::AuditConfig;
use cubby_support::executor;
use parking_lot::Mutex;
use serde::Serialize;
use smol_str::SmolStr;

use super::Log;

/// How long lines are gathered.
const DELAY: Duration = Duration::from_millis(2);
/// While the disk hangs, lines past this are lost.
const MAX_PENDING_BYTES: usize = 64 << 20;
const USUAL_LINE_BYTES: usize = 384;
const MAX_OPEN_FILES: usize = 64;

pub struct Writer {
    log: Log,
    pending: Mutex<Pending>,
    /// A lock of its own, so that calls can end while the disk is slow.
    output: Arc<tokio::sync::Mutex<Output>>,
}

#[derive(Default)]
struct Pending {
    /// By caller.
    lines: BTreeMap<SmolStr, Vec<u8>>,
    bytes: usize,
    lost: usize,
    settings: AuditConfig,
}

#[derive(Default)]
struct Output {
    /// By caller.
    files: BTreeMap<SmolStr, File>,
    is_failing: bool,
}

impl Writer {
    pub fn new(log: Log) -> Arc<Self> {
        let (pending, output) = Default::default();
        Arc::new(Self {
            log,
            pending,
            output,
        })
    }

    pub fn write(self: &Arc<Self>, caller: &str, record: &impl Serialize, settings: &AuditConfig) {
        // Apart, so that other calls wait only for a copy.
        let mut line = Vec::with_capacity(USUAL_LINE_BYTES);
        serde_json::to_writer(&mut line, record).expect("a record is JSON");
        if settings.values {
            // A client's JSON is copied as it is, and may break lines between its tokens.
            let breaks = line.iter_mut().filter(|byte| b"\r\n".contains(byte));
            breaks.for_each(|byte| *byte = b' ');
        }
        line.push(b'\n');
        let mut pending = self.pending.lock();
        match pending.bytes {
            0 => executor::defer(DELAY, self.clone().flush()),
            MAX_PENDING_BYTES.. => return pending.lost += 1,
            _ => {}
        }
        pending.settings.clone_from(settings);
        pending.bytes += line.len();
        match pending.lines.get_mut(caller) {
            Some(lines) => lines.extend_from_slice(&line),
            None => _ = pending.lines.insert(caller.into(), line),
        }
    }

    pub async fn flush(self: Arc<Self>) {
        let mut output = self.output.clone().lock_owned().await;
        if self.pending.lock().bytes > 0 {
            executor::unblock(move || self.append_pending(&mut output)).await;
        }
    }

    /// Lines that can't be written are lost, and calls go on.
    fn append_pending(&self, output: &mut Output) {
        let pending = mem::take(&mut *self.pending.lock());
        let folder = self.log.folder.display();
        if pending.lost > 0 {
            tracing::error!(
                "the log in {folder} was too slow, and lacks {} records",
                pending.lost
            );
        }
        for (caller, lines) in pending.lines {
            let written = self.append(&mut output.files, caller, lines, &pending.settings);
            if let (Err(error), false) = (&written, output.is_failing) {
                tracing::error!("can't write the log in {folder}, so calls go unrecorded: {error}");
            }
            output.is_failing = written.is_err();
        }
    }

    fn append(
        &self,
        files: &mut BTreeMap<SmolStr, File>,
        caller: SmolStr,
        mut lines: Vec<u8>,
        settings: &AuditConfig,
    ) -> io::Result<()> {
        let mut file = match files.remove(&caller) {
            Some(file) if takes_more(&file, settings)? => file,
            _ => {
                let mut file = self.log.series_of(&caller).open_to_append(settings)?;
                if ends_mid_line(&mut file) {
                    lines.insert(0, b'\n');
                }
                file
            }
        };
        file.write_all(&lines)?;
        if files.len() >= MAX_OPEN_FILES {
            files.clear();
        }
        files.insert(caller, file);
        Ok(())
    }
}

fn takes_more(file: &File, settings: &AuditConfig) -> io::Result<bool> {
    let metadata = file.metadata()?;
    Ok(cubby_platform::disk::link_count(&metadata) > 0 && metadata.len() < settings.file_size)
}

/// As after a full disk or a power cut.
fn ends_mid_line(file: &mut File) -> bool {
    let mut last = [0];
    file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != *b"\n"
}
