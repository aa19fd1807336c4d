use encoding_rs::{SHIFT_JIS, WINDOWS_1252};

use super::*;

fn edit_bytes(
    file: &[u8],
    old: &str,
    new: &str,
    encoding: Option<&'static Encoding>,
) -> Result<Vec<u8>> {
    let edits = [Edit {
        old_text: old.into(),
        new_text: new.into(),
    }];
    Ok(apply("/file", file, &edits, encoding)?.0)
}

#[track_caller]
fn check(file: &str, old: &str, new: &str, expected: &str) {
    let edited = edit_bytes(file.as_bytes(), old, new, None).unwrap();
    assert_eq!(str::from_utf8(&edited).unwrap(), expected);
}

#[track_caller]
fn refused(file: &str, old: &str, new: &str, why: &str) {
    let error = edit_bytes(file.as_bytes(), old, new, None)
        .unwrap_err()
        .to_string();
    assert!(error.contains(why), "{error}");
}

#[test]
fn new_lines_take_the_files_line_ends() {
    check("a\r\nb\r\nc", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc");
    check("a\r\nb", "b", "b\nc\n", "a\r\nb\r\nc\r\n");
    check("a\rb\r", "b\n", "x\ny\n", "a\rx\ry\r");
    check("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n");
    check("a\r\nb\r\n", "\nb", "", "a\r\n");
}

#[test]
fn mixed_line_ends_stay_line_by_line() {
    check(
        "a\r\nb\nc\r\nd\n",
        "a\nb\nc\nd",
        "x\na\nB\nc\nd",
        "x\r\na\r\nB\nc\r\nd\n",
    );
}

#[test]
fn an_edit_of_line_ends_alone_is_made_as_given() {
    check("a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n");
    refused("a\nb\n", "a\r\n", "a\n", "not in the file");
}

#[test]
fn a_place_has_to_be_certain() {
    refused("x\ny\nx\n", "x", "z", "lines 1, 3");
    refused("aaa", "aa", "b", "more than once");
    refused("  a\n  b\n\ta\n\tb\n", "a\nb", "c", "lines 1, 3");
    refused("a\n", "", "b", "empty");
    refused("a\n\nb\n", "  ", "b", "not in the file");
    check("", "", "a\r\n", "a\r\n");
}

#[test]
fn new_lines_take_the_files_indentation() {
    check(
        "    if a:\n        b\n",
        "if a:\n    b",
        "if a:\n    if c:\n        b",
        "    if a:\n        if c:\n            b\n",
    );
    check(
        "\tif a:\n\t\tb\n",
        "  if a:\n    b\n",
        "  if a:\n    if c:\n      b\n\nd\n",
        "\tif a:\n\t\tif c:\n\t\t\tb\n\nd\n",
    );
    check("  a\n  b\n", "a\nb", "a\n  c\nb", "  a\n    c\n  b\n");
    check(
        "a  \r\nb\t\r\n",
        "a\nb\n",
        "a\nc\nb\n",
        "a  \r\nc\r\nb\t\r\n",
    );
}

#[test]
fn indentation_is_never_guessed() {
    refused(
        "if a:\n    b\nc\n",
        "if a:\nb\nc",
        "if a:\nb\nd\nc",
        "indent",
    );
    refused("a \nb\n", "a\n  b", "a\n  c", "indent");
    refused("\ta\n\tb\n", "a\nb", "a\n    c\nb", "indent");
    refused("    a\n    b\n", "  a\n  b", "  a\n    c\n  b", "indent");
}

#[test]
fn the_encoding_and_its_mark_stay() {
    check("\u{feff}a\n", "a", "é", "\u{feff}é\n");
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16 = |text: &str| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
        assert_eq!(
            edit_bytes(&utf16("\u{feff}a\r\nb\r\n"), "a\n", "😀\n", None),
            Ok(utf16("\u{feff}😀\r\nb\r\n"))
        );
    }
    assert_eq!(edit_bytes(b"\xe9 x", "x", "y", None).unwrap(), b"\xe9 y");
    assert_eq!(
        edit_bytes(b"\xe9 x", "é", "€", Some(WINDOWS_1252)).unwrap(),
        b"\x80 x"
    );
}

#[test]
fn an_encoding_is_never_guessed_or_broken() {
    for (file, new, encoding, why) in [
        (&b"\xe9 x"[..], "é", None, "not UTF-8"),
        (b"\xe9 x", "日", Some(WINDOWS_1252), "lacks"),
        (b"x \x81", "y", Some(SHIFT_JIS), "other bytes"),
        (b"x\0\n\0", "y", None, "NUL"),
    ] {
        let error = edit_bytes(file, "x", new, encoding)
            .unwrap_err()
            .to_string();
        assert!(error.contains(why), "{error}");
    }
}

/// Every short file with every slice of it as the old text.
#[test]
fn an_exact_edit_is_a_plain_replacement_under_any_line_end() {
    let symbols = ['a', 'b', ' ', '\n'];
    for seed in 0..4_usize.pow(5) {
        let file: String = (0..5)
            .map(|digit| symbols[seed >> (2 * digit) & 3])
            .chain(['\n'])
            .collect();
        for (start, end) in (0..6).flat_map(|start| (start + 1..=6).map(move |end| (start, end))) {
            let old = &file[start..end];
            if file.find(old) != file.rfind(old) {
                refused(&file, old, "x", "more than once");
                continue;
            }
            for (new, line_end) in [("", "\n"), (" b\n\na", "\r\n"), ("\n", "\r")] {
                let stored = |text: &str| text.replace('\n', line_end);
                check(
                    &stored(&file),
                    old,
                    new,
                    &stored(&file.replacen(old, new, 1)),
                );
            }
        }
    }
}
