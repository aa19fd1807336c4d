//! Gathers lines, and appends them with one write, which the system keeps whole among those of
//! other processes.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem;

use cubby_config::AuditConfig;
use parking_lot::Mutex;
use serde::Serialize;
use smol_str::SmolStr;

use super::Log;

/// Lines are written before the next `flush` once they are this long together.
const MAX_PENDING_BYTES: usize = 64 << 10;
const USUAL_LINE_BYTES: usize = 384;
const MAX_OPEN_FILES: usize = 64;

pub struct Writer {
    log: Log,
    pending: Mutex<Pending>,
    /// A lock of its own, so that calls can end while the disk is slow.
    output: Mutex<Output>,
}

#[derive(Default)]
struct Pending {
    /// By caller.
    lines: BTreeMap<SmolStr, Vec<u8>>,
    bytes: usize,
    settings: AuditConfig,
}

#[derive(Default)]
struct Output {
    /// By caller.
    files: BTreeMap<SmolStr, File>,
    is_failing: bool,
}

impl Writer {
    pub fn new(log: Log) -> Self {
        let (pending, output) = Default::default();
        Self {
            log,
            pending,
            output,
        }
    }

    pub fn write(&self, caller: &str, record: &impl Serialize, settings: &AuditConfig) {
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
        pending.settings.clone_from(settings);
        pending.bytes += line.len();
        match pending.lines.get_mut(caller) {
            Some(lines) => lines.extend_from_slice(&line),
            None => _ = pending.lines.insert(caller.into(), line),
        }
        let is_large = pending.bytes >= MAX_PENDING_BYTES;
        drop(pending);
        if is_large {
            self.flush();
        }
    }

    /// Lines that can't be written are lost, and calls go on.
    pub fn flush(&self) {
        let output = &mut *self.output.lock();
        let pending = mem::take(&mut *self.pending.lock());
        for (caller, lines) in pending.lines {
            let written = self.append(&mut output.files, caller, lines, &pending.settings);
            if let (Err(error), false) = (&written, output.is_failing) {
                let folder = self.log.folder.display();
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

impl Drop for Writer {
    fn drop(&mut self) {
        self.flush();
    }
}

fn takes_more(file: &File, settings: &AuditConfig) -> io::Result<bool> {
    let metadata = file.metadata()?;
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::nlink(&metadata) == 0 {
        return Ok(false);
    }
    Ok(metadata.len() < settings.file_size)
}

/// As after a full disk or a power cut.
fn ends_mid_line(file: &mut File) -> bool {
    let mut last = [0];
    file.seek(SeekFrom::End(-1)).is_ok() && file.read_exact(&mut last).is_ok() && last != *b"\n"
}
