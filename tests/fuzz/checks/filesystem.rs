//! The `filesystem` plugin's globs, lines and edits.

use std::io::{Cursor, Read};

use cubby_sdk::json;

use super::check::{Check, Input};
use crate::edit;
use crate::glob::Glob;
use crate::lines::{WithLineFeeds, lines, number_at};
use crate::read::{self, Part};

pub const CHECKS: &[Check] = &[GLOBS, LINES, EDITS];

const GLOBS: Check = Check {
    run: a_glob_matches_by_characters_and_within_its_depth,
    seeds: &[&["é?/*.rs", "é日/a.rs"], &["**/[à-ü]{a,b/c}", "x/éb/c"]],
    words: r"** * ? [! [^ ] - { , } \ / ! é 日",
};

fn a_glob_matches_by_characters_and_within_its_depth(input: &mut Input) -> Option<()> {
    let (pattern, path) = (input.text()?, input.text()?);
    (pattern.len() < 60 && path.len() < 60).then_some(())?;
    let glob = Glob::new(pattern).ok()?;
    let matches = glob.matches(path);
    assert!(!matches || path.matches('/').count() <= glob.depth());
    if !pattern.contains(['[', '{', '\\', '!']) && !pattern.contains("**") {
        assert_eq!(matches, wildcards_match(pattern, path));
    }
    Some(())
}

fn wildcards_match(pattern: &str, path: &str) -> bool {
    let path: Vec<_> = path.chars().collect();
    // For each length of the path's start, whether the pattern so far matches that much.
    let mut reached: Vec<_> = (0..=path.len()).map(|length| length == 0).collect();
    for symbol in pattern.chars() {
        let mut next = vec![symbol == '*' && reached[0]];
        for (at, &c) in path.iter().enumerate() {
            next.push(match symbol {
                '*' => reached[at + 1] || (next[at] && c != '/'),
                '?' => reached[at] && c != '/',
                _ => reached[at] && c == symbol,
            });
        }
        reached = next;
    }
    reached[path.len()]
}

const LINES: Check = Check {
    run: lines_are_the_same_however_they_are_read,
    seeds: &[&["a\r\nb\rc\n\nd", "0", "2"], &["é\r\n\r", "16380", "1"]],
    words: "16383 é",
};

fn lines_are_the_same_however_they_are_read(input: &mut Input) -> Option<()> {
    // A long line puts the edge of the first window inside the text.
    let (text, filler, count) = (
        input.text()?,
        "x".repeat(input.number(17_000)?),
        1 + input.number(9)?,
    );
    let text = format!("{filler}{text}{filler}");
    (!text.starts_with('\u{feff}')).then_some(())?;
    let with_feeds = |text: &str| text.replace("\r\n", "\n").replace('\r', "\n");
    let plain = with_feeds(&text);
    let expected: Vec<_> = plain.lines().map(str::as_bytes).collect();
    assert_eq!(
        Vec::from_iter(lines(text.as_bytes()).map(|line| line.text)),
        expected
    );
    assert_eq!(
        number_at(text.as_bytes(), text.len()),
        1 + plain.matches('\n').count()
    );

    let (first, second) = text
        .as_bytes()
        .split_at(text.len().min(filler.len() + count));
    let mut read = String::new();
    WithLineFeeds::new(first.chain(second))
        .read_to_string(&mut read)
        .unwrap();
    assert_eq!(read, plain);

    let select = |part| {
        let bytes = read::select(&mut Cursor::new(&text), text.len() as u64, part, None);
        with_feeds(str::from_utf8(&bytes.unwrap()).unwrap())
    };
    assert_eq!(
        select(Part::Head(count)),
        Vec::from_iter(plain.lines().take(count)).join("\n")
    );
    let tail = plain
        .split_inclusive('\n')
        .skip(expected.len().saturating_sub(count));
    assert_eq!(select(Part::Tail(count)), String::from_iter(tail));
    Some(())
}

const EDITS: Check = Check {
    run: an_edit_changes_only_what_it_names,
    seeds: &[
        &["a\nb é\nc\n", "b é\n", "x\ny"],
        &[
            "\tif a:\r\n\t\tb\r\nc",
            "  if a:\n    b\n",
            "  if a:\n    if c:\n      b\n",
        ],
        &["a\r\nb\r", "a\r\n", "a\n"],
    ],
    words: "``` é \u{feff}",
};

fn an_edit_changes_only_what_it_names(input: &mut Input) -> Option<()> {
    let (file, old, new) = (input.text()?, input.text()?, input.text()?);
    let edits = [serde_json::from_value(json!({"oldText": old, "newText": new})).unwrap()];
    let edit = |bytes: &[u8]| edit::apply("/file", bytes, &edits, None).ok();
    let marked = |text: &str| format!("\u{feff}{text}");
    let edited = edit(marked(file).as_bytes());
    if ![file, old, new].concat().contains(['\r', '\0'])
        && file.find(old).is_some_and(|at| Some(at) == file.rfind(old))
    {
        assert_eq!(
            edited.as_ref().unwrap().0,
            marked(&file.replacen(old, new, 1)).as_bytes()
        );
    }
    let (edited, diff) = edited?;
    let edited = str::from_utf8(&edited)
        .unwrap()
        .strip_prefix('\u{feff}')
        .unwrap();

    let ink = |text: &str| text.split_ascii_whitespace().collect::<String>();
    let (before, after, old, new) = (ink(file), ink(edited), ink(old), ink(new));
    let is_place = |at| {
        let rest = before
            .get(at..)
            .and_then(|rest: &str| rest.strip_prefix(&old));
        rest.is_some_and(|rest| after == [&before[..at], &new, rest].concat())
    };
    assert!((0..=before.len()).any(is_place), "{edited:?}");
    assert_eq!(patched(file, &diff), texts(edited), "{diff}");

    let utf16 = |text: &str| Vec::from_iter(marked(text).encode_utf16().flat_map(u16::to_le_bytes));
    assert_eq!(edit(&utf16(file)), Some((utf16(edited), diff)));
    Some(())
}

fn texts(file: &str) -> Vec<&[u8]> {
    lines(file.as_bytes()).map(|line| line.text).collect()
}

fn patched<'a>(file: &'a str, diff: &'a str) -> Vec<&'a [u8]> {
    let (old, mut new, mut at) = (texts(file), Vec::new(), 0);
    for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
        match line.as_bytes() {
            [b'@', ..] => {
                let mut numbers = line[4..]
                    .split([',', ' '])
                    .map(|it| it.parse::<usize>().unwrap());
                let start = numbers.next().unwrap() - usize::from(numbers.next() != Some(0));
                new.extend(&old[at..start]);
                at = start;
            }
            [b'+', text @ ..] => new.push(text),
            [sign @ (b' ' | b'-'), text @ ..] => {
                assert_eq!(old[at], text);
                at += 1;
                new.extend((*sign == b' ').then_some(text));
            }
            _ => {}
        }
    }
    new.extend(&old[at..]);
    new
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
