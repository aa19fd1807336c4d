//! Commands that change files. Their plugins' code is cached: `features` times compiling.

use std::fs;

use anyhow::{Result, ensure};

use super::growth::{Case, Trial, trial};
use super::home::{Home, names};
use crate::lab::{put, read, remove_dir};

const ADD: &str = "add --yes ./puppet.wasm";
const REMOVE: &str = "remove --yes puppet";

pub const CASES: &[Case] = &[
    ("`add`, # plugins", 10, |home, count| {
        toggle(home.crowd(count)?, [ADD, REMOVE], "list", "puppet ")
    }),
    ("`remove`, # plugins", 10, |home, count| {
        home.crowd(count)?.cubby(ADD)?;
        toggle(&home, [REMOVE, ADD], "list", "puppet ")
    }),
    ("`sync`, # plugins missing", 10, |home, count| {
        let wasm = home.crowd(count)?.wasm("puppet")?;
        trial(move || {
            remove_dir(&home.path("cubby/plugins"))?;
            let (time, _) = home.cubby("sync --yes")?;
            for name in names(count) {
                ensure!(read(&home.plugin_file(&name))? == wasm, "{name} differs");
            }
            Ok(time)
        })
    }),
    ("`allow`, # plugins", 10, |home, count| {
        let words = [
            "allow p00000 --net new.example.com",
            "revoke p00000 --net new.example.com",
        ];
        toggle(
            home.crowd(count)?,
            words,
            "inspect p00000",
            "new.example.com",
        )
    }),
    ("`token create`, # tokens", 10, |home, count| {
        for name in names(count) {
            home.cubby(&format!("token create {name}"))?;
        }
        toggle(
            &home,
            ["token create extra", "token revoke extra"],
            "token list",
            "extra",
        )
    }),
    ("`key sign`, # MB", 1, sign),
];

/// Times `words` and then runs `undo`. Each must change whether `look` prints `mark`.
fn toggle(home: &Home, [words, undo]: [&str; 2], look: &str, mark: &'static str) -> Result<Trial> {
    let [words, undo, look] = [words, undo, look].map(|words| home.command(words));
    trial(move || {
        let before = look.run("")?.1.contains(mark);
        let (time, _) = words.run("")?;
        let (_, after) = look.run("")?;
        ensure!(after.contains(mark) != before, "nothing changed: {after}");
        undo.run("").and(Ok(time))
    })
}

/// `add --key` is the check, so the file is a plugin with padding in a custom section.
fn sign(home: Home, megabytes: usize) -> Result<Trial> {
    let (mut wasm, length) = (home.wasm("plain")?, megabytes * 1_000_000);
    let leb128 = [0, 7, 14, 21].map(|shift| (length >> shift) as u8 | 0x80);
    wasm.extend([&[0][..], &leb128, &[0], &vec![0; length]].concat());
    put(&home.path("padded.wasm"), wasm)?;
    home.cubby("key create --no-password")?;
    let (_, key) = home.cubby("key show")?;
    trial(move || {
        let (time, _) = home.cubby("key sign padded.wasm")?;
        home.cubby(&format!("add --yes ./padded.wasm --key {}", key.trim()))?;
        fs::remove_file(home.path("padded.wasm.minisig"))?;
        Ok(time)
    })
}
