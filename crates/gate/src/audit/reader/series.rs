//! Reads one series while it is written and rotated.

use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom};
use std::{iter, mem};

use super::backwards::Backwards;
use crate::audit::Series;

pub struct SeriesReader {
    series: Series,
    /// Older files stay open too: another process may still add its last lines to one.
    files: BTreeMap<u64, OpenFile>,
    /// The files that this pass has yet to finish. None between passes.
    ahead: Option<VecDeque<u64>>,
}

struct OpenFile {
    file: BufReader<File>,
    /// A line whose end is not written yet.
    line: Vec<u8>,
    is_deleted: bool,
}

impl SeriesReader {
    pub fn new(series: Series) -> Self {
        let (files, ahead) = Default::default();
        Self {
            series,
            files,
            ahead,
        }
    }

    /// The oldest whole line that was not read yet. After a none, there may be more later.
    pub fn next_line(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut ahead = match self.ahead.take() {
            Some(ahead) => ahead,
            None => self.open_files()?,
        };
        while let Some(open) = ahead.front().and_then(|number| self.files.get_mut(number)) {
            open.file.read_until(b'\n', &mut open.line)?;
            if open.line.pop_if(|last| *last == b'\n').is_none() {
                ahead.pop_front();
            } else if !open.line.is_empty() {
                self.ahead = Some(ahead);
                return Ok(Some(mem::take(&mut open.line)));
            }
        }
        self.files.retain(|_, open| !open.is_deleted);
        Ok(None)
    }

    /// The whole lines so far, the newest first. [`Self::next_line`] goes on after them.
    pub fn look_back(&mut self) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        self.open_files()?;
        let mut files = Vec::new();
        for open in self.files.values_mut().rev() {
            let end = open.file.seek(SeekFrom::End(0))?;
            let mut file = Backwards::new(open.file.get_ref(), end);
            open.line = file.pop()?.unwrap_or_default();
            files.push(iter::from_fn(move || file.pop().transpose()));
        }
        let lines = files.into_iter().flatten();
        Ok(lines.filter(|line| !line.as_ref().is_ok_and(Vec::is_empty)))
    }

    fn open_files(&mut self) -> io::Result<VecDeque<u64>> {
        let numbers = self.series.numbers()?;
        for (number, open) in &mut self.files {
            open.is_deleted = !numbers.contains(number);
        }
        for number in numbers {
            if self.files.contains_key(&number) {
                continue;
            }
            let file = match File::open(self.series.path(number)) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                file => BufReader::new(file?),
            };
            self.files.insert(
                number,
                OpenFile {
                    file,
                    line: Vec::new(),
                    is_deleted: false,
                },
            );
        }
        Ok(self.files.keys().copied().collect())
    }
}
