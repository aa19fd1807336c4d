//! Reads all callers' series as one log, in the order of time.

mod backwards;
mod series;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::PathBuf;
use std::{io, iter};

use cubby_platform::disk;
use jiff::Timestamp;

use self::series::SeriesReader;
use super::Log;

type Line = Vec<u8>;

/// A line with its time, and the index of the series that it is from.
type NextLine = (Option<Timestamp>, usize, Line);

pub struct Reader {
    log: Log,
    readers: Vec<SeriesReader>,
    /// Of the series that have a reader.
    folders: HashSet<PathBuf>,
    /// In a pass, the next line of each reader that has one, with its time and that reader's index.
    ahead: Option<BinaryHeap<Reverse<NextLine>>>,
}

impl Reader {
    pub fn new(log: Log) -> Self {
        // It holds each caller's files open.
        disk::raise_open_file_limit();
        let (readers, folders, ahead) = Default::default();
        Self {
            log,
            readers,
            folders,
            ahead,
        }
    }

    /// The oldest whole line that was not read yet. After a none, there may be more later.
    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        let (mut ahead, due) = match self.ahead.take() {
            Some(ahead) => (ahead, 0),
            None => (BinaryHeap::new(), self.find_series()?),
        };
        let mut advance = |ahead: &mut BinaryHeap<_>, index: usize| {
            let line = self.readers[index].next_line()?;
            ahead.extend(line.map(|line| Reverse((time_of(&line), index, line))));
            io::Result::Ok(())
        };
        (0..due).try_for_each(|index| advance(&mut ahead, index))?;
        let Some(Reverse((_, index, line))) = ahead.pop() else {
            return Ok(None);
        };
        advance(&mut ahead, index)?;
        self.ahead = Some(ahead);
        Ok(Some(line))
    }

    /// The whole lines so far, the newest first. [`Self::next_line`] goes on after them.
    pub fn look_back(&mut self) -> io::Result<impl Iterator<Item = io::Result<Line>>> {
        self.find_series()?;
        let all = self.readers.iter_mut().map(SeriesReader::look_back);
        let mut all = all.collect::<io::Result<Vec<_>>>()?;
        let (mut behind, mut due) = (BinaryHeap::new(), 0..all.len());
        let mut next = move || {
            for index in due.by_ref() {
                if let Some(line) = all[index].next().transpose()? {
                    // A damaged line must not hold back those before it.
                    behind.push((time_of(&line).unwrap_or(Timestamp::MAX), index, line));
                }
            }
            Ok(behind.pop().map(|(_, index, line)| {
                due = index..index + 1;
                line
            }))
        };
        Ok(iter::from_fn(move || next().transpose()))
    }

    /// Gives how many there are now.
    fn find_series(&mut self) -> io::Result<usize> {
        for series in self.log.all_series()? {
            if self.folders.insert(series.folder.clone()) {
                self.readers.push(SeriesReader::new(series));
            }
        }
        Ok(self.readers.len())
    }
}

/// Without parsing the line, which has its time near the start.
fn time_of(line: &[u8]) -> Option<Timestamp> {
    let mut pieces = line
        .split(|byte| *byte == b'"')
        .skip_while(|piece| *piece != b"time");
    str::from_utf8(pieces.nth(2)?).ok()?.parse().ok()
}
