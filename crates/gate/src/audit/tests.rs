use std::{fs, iter, thread};

use tempfile::TempDir;

use super::*;

/// With the local caller's series.
fn fresh() -> (TempDir, Log, Series) {
    let folder = TempDir::new().unwrap();
    let log = Log::calls(&Home::at(folder.path()));
    let series = log.series_of("local");
    (folder, log, series)
}

fn small_files(files: u32) -> AuditConfig {
    AuditConfig {
        file_size: 100,
        files,
        ..AuditConfig::default()
    }
}

fn append(writer: &Arc<Writer>, numbers: impl IntoIterator<Item = u32>, settings: &AuditConfig) {
    for number in numbers {
        writer.write("local", &number, settings);
        cubby_support::executor::handle().block_on(writer.clone().flush());
    }
}

fn new_lines(reader: &mut Reader) -> Vec<String> {
    let lines = iter::from_fn(|| reader.next_line().unwrap());
    lines.map(|line| String::from_utf8(line).unwrap()).collect()
}

#[test]
fn writers_that_rotate_at_once_lose_no_line_and_a_follower_sees_each_once() {
    let (_folder, log, series) = fresh();
    let (mut reader, mut lines) = (Reader::new(log.clone()), Vec::new());
    thread::scope(|scope| {
        let writers = [1000, 1250, 1500, 1750].map(|first| {
            let writer = Writer::new(log.clone());
            scope.spawn(move || append(&writer, first..first + 250, &small_files(1000)))
        });
        while !writers.iter().all(|writer| writer.is_finished()) {
            lines.extend(new_lines(&mut reader));
        }
    });
    lines.extend(new_lines(&mut reader));
    lines.sort();
    assert_eq!(
        lines,
        (1000..2000).map(|n| n.to_string()).collect::<Vec<_>>()
    );
    assert!(series.numbers().unwrap().len() > 20);
}

#[test]
fn only_the_newest_files_are_kept_and_an_idle_writer_finds_them() {
    let (_folder, log, series) = fresh();
    let [idle, busy] = [(); 2].map(|()| Writer::new(log.clone()));
    append(&idle, [1000], &small_files(2));
    append(&busy, 1001..1090, &small_files(2));
    append(&idle, [9999], &small_files(2));
    assert_eq!(series.numbers().unwrap(), [4, 5]);
    assert_eq!(new_lines(&mut Reader::new(log)).last().unwrap(), "9999");
}

#[test]
fn a_torn_line_does_not_spoil_the_next() {
    let (_folder, log, series) = fresh();
    fs::create_dir_all(&series.folder).unwrap();
    fs::write(series.path(1), "1\n{\"for").unwrap();
    let mut reader = Reader::new(log.clone());
    assert_eq!(new_lines(&mut reader), ["1"]);
    append(&Writer::new(log), [2], &small_files(2));
    assert_eq!(new_lines(&mut reader), ["{\"for", "2"]);
}

#[test]
fn a_look_back_gives_whole_lines_newest_first_and_a_follower_goes_on_from_there() {
    let (_folder, log, series) = fresh();
    let long = "x".repeat(50_000);
    fs::create_dir_all(&series.folder).unwrap();
    fs::write(series.path(1), format!("1\n\n{long}\n2\n")).unwrap();
    fs::write(series.path(2), "").unwrap();
    fs::write(series.path(3), "\n3\n4\nhal").unwrap();
    let mut reader = Reader::new(log.clone());
    let lines = reader.look_back().unwrap();
    let lines = Vec::from_iter(lines.map(|line| String::from_utf8(line.unwrap()).unwrap()));
    assert_eq!(lines, ["4", "3", "2", &long, "1"]);
    fs::write(series.path(3), "\n3\n4\nhalf\n5\n").unwrap();
    assert_eq!(new_lines(&mut reader), ["half", "5"]);
}

#[cfg(unix)]
#[test]
fn a_deleted_log_starts_again() {
    let (_folder, log, series) = fresh();
    let writer = Writer::new(log.clone());
    append(&writer, [1], &small_files(2));
    fs::remove_dir_all(&series.folder).unwrap();
    append(&writer, [2], &small_files(2));
    assert_eq!(new_lines(&mut Reader::new(log)), ["2"]);
}

#[test]
fn callers_rotate_apart_and_are_read_in_the_order_of_time() {
    let (_folder, log, _) = fresh();
    let writer = Writer::new(log.clone());
    let write = |caller: &str, second: u32| {
        let time = format!("2026-07-28T09:00:{second:02}Z");
        writer.write(caller, &serde_json::json!({"time": time}), &small_files(1));
        cubby_support::executor::handle().block_on(writer.clone().flush());
    };
    write("user:a/b", 1);
    write("local", 2);
    write("user:a/b", 58);
    (3..=59)
        .filter(|it| *it != 58)
        .for_each(|second| write("token:flood", second));
    let seconds = |lines: Vec<String>| Vec::from_iter(lines.iter().map(|it| it[26..28].to_owned()));
    let mut expected = ["01", "02", "55", "56", "57", "58", "59"];
    assert_eq!(seconds(new_lines(&mut Reader::new(log.clone()))), expected);

    let mut reader = Reader::new(log);
    let back = reader.look_back().unwrap();
    let back = back.map(|line| String::from_utf8(line.unwrap()).unwrap());
    expected.reverse();
    assert_eq!(seconds(back.collect()), expected);
    write("token:new", 0);
    assert_eq!(seconds(new_lines(&mut reader)), ["00"]);
}
