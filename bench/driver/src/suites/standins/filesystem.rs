//! The filesystem server, on generated files and trees.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde_json::json;

use super::side::{Race, Side};
use super::{RIVAL, Stage};
use crate::lab::{put, remove_dir};
use crate::pace::{median, micros, repeat};
use crate::process::Program;
use crate::table::{Table, Target};
use crate::text::{KB, MIB, grouped, prose};

/// The column for what the disk takes with no server.
pub const DISK: &str = "bare disk";

const SIZES: [(&str, usize); 2] = [("3 kB", 3 * KB), ("1 MiB", MIB)];

pub fn original(stage: &Stage) -> Result<Program> {
    Ok(stage
        .npm_server("server-filesystem", "2026.8.31")?
        .arg(&stage.files))
}

pub fn greet(stage: &Stage, side: &mut Side) -> Result<()> {
    let path = stage.files.join("greeting.txt");
    put(&path, "Hello")?;
    side.call("read_text_file", json!({"path": path}), |text| {
        text == "Hello"
    })
}

pub fn compare(stage: &Stage, table: &mut Table) -> Result<()> {
    let scratch = stage.files.join("scratch");
    remove_dir(&scratch)?;
    fs::create_dir(&scratch)?;
    for (_, size) in SIZES {
        bare_disk(stage, table, &scratch.join("bare.txt"), size)?;
    }

    let mut race = Race {
        sides: stage.start(original)?,
        pace: stage.lab.pace,
        table,
    };
    for (input, size) in SIZES {
        let text = prose(size);
        reads(&mut race, input, &scratch, &text)?;
        writes(&mut race, input, &scratch.join("written.txt"), &text)?;
    }
    entries(&mut race, &scratch)?;
    for count in [100, 10_000] {
        listings(&mut race, &tree(stage, count, count)?, count)?;
    }
    for count in [100, 10_000, 100_000] {
        if count < 100_000 || stage.lab.pace.largest_inputs {
            walks(&mut race, &tree(stage, count, 20)?, count)?;
        }
    }
    Ok(())
}

/// What `fsync` alone took after a write of `size` bytes.
pub fn fsync_micros(table: &Table, size: usize) -> Result<f64> {
    table
        .median(&fsync_label(size), DISK)
        .context("the disk has not been timed")
}

fn fsync_label(size: usize) -> String {
    format!("the fsync of {} bytes alone, µs", grouped(size))
}

fn bare_disk(stage: &Stage, table: &mut Table, path: &Path, size: usize) -> Result<()> {
    let text = prose(size);
    let samples = repeat(stage.lab.pace.slice, || {
        let started = Instant::now();
        let mut file = File::create_new(path)?;
        file.write_all(text.as_bytes())?;
        let written = started.elapsed();
        file.sync_all()?;
        let whole = started.elapsed();
        fs::remove_file(path)?;
        Ok((whole, whole - written))
    })?;
    let (whole, fsync) = samples.into_iter().unzip();
    table
        .row(&format!("write and fsync {} bytes, µs", grouped(size)))
        .record(DISK, micros(median(whole)));
    table
        .row(&fsync_label(size))
        .record(DISK, micros(median(fsync)));
    Ok(())
}

fn reads(race: &mut Race, input: &str, scratch: &Path, content: &str) -> Result<()> {
    let path = scratch.join("read.txt");
    put(&path, content)?;
    race.run(input, |side| {
        side.call("read_text_file", json!({"path": path}), |text| {
            text == content
        })
    })?;

    let lines: Vec<_> = content.lines().collect();
    for (end, wanted) in [("head", &lines[..10]), ("tail", &lines[lines.len() - 10..])] {
        race.run(&format!("{end} of {input}"), |side| {
            side.call("read_text_file", json!({"path": path, end: 10}), |text| {
                text.lines().eq(wanted.iter().copied())
            })
        })?;
    }

    let part = prose(content.len() / 10);
    let paths: Vec<_> = (0..10)
        .map(|number| scratch.join(format!("part-{number}.txt")))
        .collect();
    paths.iter().try_for_each(|path| put(path, &part))?;
    race.run(&format!("{input} in 10 files"), |side| {
        side.call("read_multiple_files", json!({"paths": paths}), |text| {
            text.matches(&part).count() == 10
        })
    })
}

fn writes(race: &mut Race, input: &str, path: &Path, text: &str) -> Result<()> {
    let (first, second) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let [draft, edited] =
        ["draft", "final"].map(|status| format!("{first}\nStatus: {status}\n{second}"));
    let holds = |wanted: &str| fs::read_to_string(path).is_ok_and(|found| found == wanted);
    race.run(input, |side| {
        side.call(
            "write_file",
            json!({"path": path, "content": draft}),
            |_| holds(&draft),
        )?;
        let edits = json!([{"oldText": "Status: draft", "newText": "Status: final"}]);
        side.call("edit_file", json!({"path": path, "edits": edits}), |diff| {
            diff.contains("+Status: final") && holds(&edited)
        })
    })?;
    let fsync = fsync_micros(race.table, text.len())?;
    for tool in ["write_file", "edit_file"] {
        race.aim(tool, input, Target::TimesLessFsync(2.0, RIVAL, fsync));
    }
    Ok(())
}

fn entries(race: &mut Race, scratch: &Path) -> Result<()> {
    let (file, folder) = (scratch.join("entry.txt"), scratch.join("folder"));
    let moved = folder.join("entry.txt");
    put(&file, "12345")?;
    race.run("one entry", |side| {
        side.call("get_file_info", json!({"path": file}), |text| {
            text.contains("size: 5\n")
        })?;
        side.call("create_directory", json!({"path": folder}), |_| {
            folder.is_dir()
        })?;
        side.call(
            "move_file",
            json!({"source": file, "destination": moved}),
            |_| moved.exists() && !file.exists(),
        )?;
        fs::rename(&moved, &file)?;
        Ok(fs::remove_dir(&folder)?)
    })
}

fn listings(race: &mut Race, root: &Path, count: usize) -> Result<()> {
    let path = folder(root, 0);
    let complete = |text: &str| text.matches("[FILE]").count() == count;
    for tool in ["list_directory", "list_directory_with_sizes"] {
        race.run(&files(count), |side| {
            side.call(tool, json!({"path": path}), complete)
        })?;
    }
    Ok(())
}

fn walks(race: &mut Race, root: &Path, count: usize) -> Result<()> {
    let input = format!("a tree of {}", files(count));
    race.run(&input, |side| {
        let found =
            |text: &str| text.lines().filter(|line| line.ends_with(".md")).count() == count / 100;
        side.call(
            "search_files",
            json!({"path": root, "pattern": "**/*.md"}),
            found,
        )
    })?;
    if count >= 10_000 {
        race.aim("search_files", &input, Target::Times(10.0, RIVAL));
    }
    // All of a larger tree is more than a model can read.
    if count <= 10_000 {
        let complete = |text: &str| text.matches("\"file\"").count() == count;
        race.run(&input, |side| {
            side.call("directory_tree", json!({"path": root}), complete)
        })?;
    }
    Ok(())
}

/// `count` empty files, of which one in a hundred is Markdown. It is made once and kept.
fn tree(stage: &Stage, count: usize, per_folder: usize) -> Result<PathBuf> {
    let root = stage.files.join(format!("tree-{count}-by-{per_folder}"));
    if !root.exists() {
        let unfinished = root.with_extension("unfinished");
        for number in 0..count {
            let extension = if number % 100 == 0 { "md" } else { "rs" };
            put(
                &folder(&unfinished, number / per_folder)
                    .join(format!("file-{number}.{extension}")),
                "",
            )?;
        }
        fs::rename(unfinished, &root)?;
    }
    Ok(root)
}

fn folder(root: &Path, number: usize) -> PathBuf {
    root.join(format!("package-{}/module-{}", number / 50, number % 50))
}

fn files(count: usize) -> String {
    format!("{} files", grouped(count))
}
