//! Files as text.

use std::{
    fs::{File, Metadata},
    io::{self, ErrorKind, Read, Seek, SeekFrom},
};

use cubby_sdk::{Error, Explain, Result};
use encoding_rs::{Encoding, UTF_8};

use crate::{lines::lines, paths};

/// How much is read first for a head or a tail. It grows until it holds the lines.
const FIRST_WINDOW: u64 = 4 << 10;

#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    Head(usize),
    Tail(usize),
}

impl Part {
    pub fn new(head: Option<usize>, tail: Option<usize>) -> Result<Self> {
        // Some models fill in every argument, with 0 for those that they don't want.
        match (head.unwrap_or(0), tail.unwrap_or(0)) {
            (0, 0) => Ok(Self::Whole),
            (count, 0) => Ok(Self::Head(count)),
            (0, count) => Ok(Self::Tail(count)),
            _ => Err(Error::invalid("Give head or tail, not both.")),
        }
    }
}

pub fn encoding(label: Option<&str>) -> Result<Option<&'static Encoding>> {
    let named = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::invalid(format!("{label} is no known encoding. Some are utf-8, utf-16le, windows-1252 and shift_jis."))
        })
    };
    label
        .filter(|label| !label.is_empty())
        .map(named)
        .transpose()
}

/// All of a file, and its metadata from before the reading.
pub fn bytes(path: &str) -> Result<(Vec<u8>, Metadata)> {
    let read =
        |(mut file, metadata): (File, Metadata)| Ok((fill(&mut file, metadata.len())?, metadata));
    open(path)
        .and_then(read)
        .explain(format_args!("Can't read {path}"))
}

pub fn text(path: &str, part: Part, encoding: Option<&'static Encoding>) -> Result<String> {
    let path = paths::absolute(path)?;
    let read = || {
        let (mut file, metadata) = open(&path)?;
        let bytes = select(&mut file, metadata.len(), part, encoding)?;
        if encoding.is_none() {
            refuse_binary(&bytes)?;
        }
        as_text(bytes)
    };
    read().explain(format_args!("Can't read {path}"))
}

fn open(path: &str) -> io::Result<(File, Metadata)> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(io::Error::new(
            ErrorKind::IsADirectory,
            "it is a folder. Use list_directory.",
        ));
    }
    Ok((file, metadata))
}

/// Reads `length` bytes, or up to the end.
fn fill(file: &mut impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes
        .try_reserve_exact(usize::try_from(length).unwrap_or(usize::MAX))
        .map_err(|_| io::Error::other(format!("{length} bytes don't fit in the plugin's `memory`. Use head, tail or search_content.")))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of `part`: in UTF-8 if the file's encoding is given or marked, else as they are.
pub fn select(
    file: &mut (impl Read + Seek),
    size: u64,
    part: Part,
    given: Option<&'static Encoding>,
) -> io::Result<Vec<u8>> {
    let mut window = FIRST_WINDOW.min(size);
    let first = fill(file, window)?;
    let (encoding, mark) = match Encoding::for_bom(&first) {
        Some((marked, length)) => (
            (marked != UTF_8 || given.is_some()).then_some(marked),
            length as u64,
        ),
        None => (given, 0),
    };
    loop {
        let range = match part {
            Part::Whole => mark..size,
            Part::Head(_) => mark..window,
            // An even offset keeps the units of UTF-16 whole.
            Part::Tail(_) => mark.max((size - window) & !1)..size,
        };
        let complete = range == (mark..size);
        let mut bytes = if range.end <= first.len() as u64 {
            first[range.start as usize..range.end as usize].to_vec()
        } else {
            file.seek(SeekFrom::Start(range.start))?;
            fill(file, range.end - range.start)?
        };
        if let Some(encoding) = encoding {
            bytes = encoding
                .decode_without_bom_handling(&bytes)
                .0
                .into_owned()
                .into_bytes();
        }
        let wanted = match part {
            Part::Whole => return Ok(bytes),
            Part::Head(count) => head_end(&bytes, count, complete).map(|end| 0..end),
            Part::Tail(count) => {
                tail_start(&bytes, count, complete).map(|start| start..bytes.len())
            }
        };
        if let Some(wanted) = wanted {
            return Ok(bytes[wanted].to_vec());
        }
        window = size.min(window * 4);
    }
}

/// Where the text of the first `count` lines ends, if `bytes` hold them or are `complete`.
fn head_end(bytes: &[u8], count: usize, complete: bool) -> Option<usize> {
    let (mut found, mut size, mut last_end) = (0, 0, 0);
    for line in lines(bytes).take(count) {
        (found, size, last_end) = (found + 1, size + line.size(), line.end.len());
    }
    (complete || (found == count && last_end > 0)).then_some(size - last_end)
}

/// Where the last `count` lines start, if `bytes` hold them or are `complete`.
fn tail_start(bytes: &[u8], count: usize, complete: bool) -> Option<usize> {
    let before = lines(bytes).count().saturating_sub(count);
    // The first line of a window may have begun before it.
    (complete || before > 0).then(|| lines(bytes).take(before).map(|line| line.size()).sum())
}

fn as_text(bytes: Vec<u8>) -> Result<String> {
    String::from_utf8(bytes).map_err(|error| {
        let byte = error.as_bytes()[error.utf8_error().valid_up_to()];
        Error::failed(format!(
            "it is not UTF-8 (it has the byte {byte:#04x}). Give read_text_file its encoding, such as \
             \"windows-1252\", or \"utf-8\" to read past bad bytes."
        ))
    })
}

pub fn refuse_binary(bytes: &[u8]) -> Result<()> {
    match memchr::memchr(0, bytes) {
        Some(_) => Err(Error::failed(
            "it has NUL bytes. For a binary file use read_media_file. For text give its encoding, such as \"utf-16le\".",
        )),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;

    fn read(bytes: &[u8], part: Part) -> Result<String> {
        as_text(select(
            &mut Cursor::new(bytes),
            bytes.len() as u64,
            part,
            None,
        )?)
    }

    #[test]
    fn head_and_tail_agree_with_the_whole_across_windows() {
        for (end, total) in [("\n", 3), ("\r\n", 1700), ("\r", 9000), ("\r\n", 9001)] {
            let all: Vec<_> = (0..total).map(|number| format!("é😀{number}")).collect();
            let text = all.join(end) + end;
            let marked = format!("\u{feff}{text}");
            let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for file in [text.as_bytes(), marked.as_bytes(), &utf16] {
                assert_eq!(read(file, Part::Whole).unwrap(), text);
                for count in [1, 2, 1450, 1699, 8999, 20_000] {
                    let kept = count.min(total);
                    assert_eq!(
                        read(file, Part::Head(count)).unwrap(),
                        all[..kept].join(end)
                    );
                    assert_eq!(
                        read(file, Part::Tail(count)).unwrap(),
                        all[total - kept..].join(end) + end
                    );
                }
            }
        }
    }

    #[test]
    fn only_the_lines_asked_for_have_to_be_text() {
        let file = b"first\n\xe9\0\nlast";
        assert_eq!(read(file, Part::Head(1)).unwrap(), "first");
        assert_eq!(read(file, Part::Tail(1)).unwrap(), "last");
        assert!(
            read(file, Part::Whole)
                .unwrap_err()
                .to_string()
                .contains("0xe9")
        );
    }
}
