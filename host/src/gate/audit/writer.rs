//! Gathers lines, and appends them with one write, which the system keeps whole among those of
//! other processes.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem;

use parking_lot::Mutex;
use serde::Serialize;

use super::Series;
use crate::config::AuditConfig;

/// Lines are written before the next `flush` once they are this long together.
const MAX_PENDING_BYTES: usize = 64 << 10;
const USUAL_LINE_BYTES: usize = 384;

pub struct Writer {
    series: Series,
    pending: Mutex<Pending>,
    /// A lock of its own, so that calls can end while the disk is slow.
    output: Mutex<Output>,
}

#[derive(Default)]
struct Pending {
    lines: Vec<u8>,
    settings: AuditConfig,
}

#[derive(Default)]
struct Output {
    file: Option<File>,
    /// Swapped with the pending lines, so that neither is allocated again.
    lines: Vec<u8>,
    is_failing: bool,
}

impl Writer {
    pub fn new(series: Series) -> Self {
        let (pending, output) = Default::default();
        Self {
            series,
            pending,
            output,
        }
    }

    pub fn write(&self, record: &impl Serialize, settings: &AuditConfig) {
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
        pending.lines.extend_from_slice(&line);
        let is_large = pending.lines.len() >= MAX_PENDING_BYTES;
        drop(pending);
        if is_large {
            self.flush();
        }
    }

    /// Lines that can't be written are lost, and calls go on.
    pub fn flush(&self) {
        let output = &mut *self.output.lock();
        let settings = {
            let mut pending = self.pending.lock();
            if pending.lines.is_empty() {
                return;
            }
            mem::swap(&mut pending.lines, &mut output.lines);
            pending.settings.clone()
        };
        let written = self.append(output, &settings);
        if let (Err(error), false) = (&written, output.is_failing) {
            let folder = self.series.folder.display();
            tracing::error!("can't write the log in {folder}, so calls go unrecorded: {error}");
        }
        output.is_failing = written.is_err();
        output.lines.clear();
        output.lines.shrink_to(2 * MAX_PENDING_BYTES);
    }

    fn append(&self, output: &mut Output, settings: &AuditConfig) -> io::Result<()> {
        let mut file = match output.file.take() {
            Some(file) if takes_more(&file, settings)? => file,
            _ => {
                let mut file = self.series.open_to_append(settings)?;
                if ends_mid_line(&mut file) {
                    output.lines.insert(0, b'\n');
                }
                file
            }
        };
        file.write_all(&output.lines)?;
        output.file = Some(file);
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
