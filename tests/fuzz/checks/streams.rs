//! Bytes that come or go in pieces. Where the pieces end must make no difference.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::iter;
use std::sync::Arc;

use cubby_capability::net::http::redact::{Filter, Redactor};
use cubby_config::Home;
use cubby_gate::audit::{Log, Reader};
use cubby_protocol::paging;
use cubby_transport::stdio::lines::{Line, Lines};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::form_urlencoded::byte_serialize;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[LINES, SECRETS, AUDIT, PARTS];

struct Trickle<'a>(&'a [u8], usize);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&mut self.0).take(self.1 as u64).read(buffer)
    }
}

const LINES: Check = Check {
    run: stdio_gives_the_lines_that_splitting_gives,
    seeds: &[
        &["one\r\n \n\nfar too long\nlast", "6", "2", "0"],
        &["abcdefgh", "70000", "50000", "9000"],
    ],
    words: "{} 65535",
};

fn stdio_gives_the_lines_that_splitting_gives(input: &mut Input) -> Option<()> {
    let (text, limit, piece) = (
        input.bytes()?,
        input.number(1 << 17)?,
        1 + input.number(1 << 17)?,
    );
    // A long first line makes the buffer grow.
    let text = [&b"12345678".repeat(input.number(10_000)?), text].concat();
    let mut lines = Lines::new(Trickle(&text, piece.max(text.len() >> 10)));
    let (mut found, mut has_more) = (Vec::new(), true);
    while has_more {
        has_more = lines.fill().unwrap();
        while let Some(line) = lines.next(limit as u64) {
            found.push(match line {
                Line::Whole(line) => Some(line.to_vec()),
                Line::TooLong => None,
            });
        }
    }
    let expected = (text.split(|byte| *byte == b'\n'))
        .filter(|line| line.len() > limit || !line.trim_ascii().is_empty())
        .map(|line| (line.len() <= limit).then(|| line.to_vec()));
    assert_eq!(found, Vec::from_iter(expected));
    Some(())
}

const SECRETS: Check = Check {
    run: no_echo_of_a_secret_survives,
    seeds: &[
        &["k/e y=é", "other", "an OTHER\nk%2fe", "3"],
        &["abab", "ba\"\\", "ababab", "0"],
    ],
    words: r"% %25 %2525 & &amp; &#x26; \u002f \\ + * 🔑",
};

fn no_echo_of_a_secret_survives(input: &mut Input) -> Option<()> {
    let secrets = [input.text()?, input.text()?].map(|secret| secret.trim().to_owned());
    let (around, piece) = (input.bytes()?, 1 + input.number(64)?);
    let is_fit =
        |secret: &String| (1..32).contains(&secret.len()) && !secret.contains(['\r', '\n']);
    secrets.iter().all(is_fit).then_some(())?;
    let redactor = Arc::new(Redactor::new(&secrets).unwrap());
    let masked = |text: &[u8], piece| {
        let mut filter = Filter::new(redactor.clone());
        let mut masked: Vec<u8> = text.chunks(piece).flat_map(|it| filter.push(it)).collect();
        masked.extend(filter.finish());
        masked
    };
    for echo in secrets.iter().flat_map(|secret| echoes(secret)) {
        let text = [around, echo.as_bytes(), around].concat();
        let whole = masked(&text, text.len());
        assert_eq!(masked(&text, piece), whole);
        assert_eq!(whole.len(), text.len());
        assert!(
            whole
                .iter()
                .zip(&text)
                .all(|(new, old)| new == old || *new == b'*')
        );
        let left = &whole[around.len()..][..echo.len()];
        assert!(
            left.iter().all(|byte| *byte == b'*'),
            "{echo} became {}",
            left.escape_ascii()
        );
    }
    Some(())
}

fn echoes(secret: &str) -> [String; 5] {
    let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let quoted = serde_json::to_string(secret).unwrap();
    [
        secret.to_ascii_uppercase(),
        percent(&percent(secret)),
        byte_serialize(secret.as_bytes()).collect(),
        quoted[1..quoted.len() - 1].to_owned(),
        secret.replace('&', "&amp;").replace('<', "&lt;"),
    ]
}

const AUDIT: Check = Check {
    run: a_log_gives_each_whole_line_once,
    seeds: &[&["{}\n\n{\"a\":1}\nhalf", "next\n", "3"]],
    words: "{}",
};

fn a_log_gives_each_whole_line_once(input: &mut Input) -> Option<()> {
    let (files, piece) = ([input.bytes()?, input.bytes()?], 1 + input.number(64)?);
    let folder = tempfile::tempdir().unwrap();
    let log = Log::calls(&Home::at(folder.path()));
    let series = || log.series_of("local");
    fs::create_dir_all(series().folder).unwrap();
    let mut reader = Reader::new(log.clone());
    for (number, text) in (9..).zip(files) {
        let mut file = File::create(series().path(number)).unwrap();
        let mut found = Vec::new();
        for piece in text.chunks(piece.max(text.len() / 16)) {
            file.write_all(piece).unwrap();
            found.extend(iter::from_fn(|| reader.next_line().unwrap()));
        }
        let mut expected = Vec::from_iter(text.split(|byte| *byte == b'\n'));
        expected.pop();
        expected.retain(|line| !line.is_empty());
        assert_eq!(found, expected);
    }
    Some(())
}

const PARTS: Check = Check {
    run: the_parts_of_a_result_fit_and_make_the_whole,
    seeds: &[&["one line\nand 🔑é another\n", "12"]],
    words: "é 🔑",
};

fn the_parts_of_a_result_fit_and_make_the_whole(input: &mut Input) -> Option<()> {
    let (text, size) = (input.text()?, input.number(64)?);
    let parts = paging::pieces::PartSize::of_bytes(size).split(text);
    assert_eq!(parts.concat(), text);
    assert!(parts.iter().all(|part| part.len() <= size.max(4)));
    assert!(text.is_empty() || !parts.contains(&""));
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
