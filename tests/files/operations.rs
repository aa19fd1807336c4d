//! Ordinary use.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use super::Lab;
use crate::support::eventually;

fn set_mode(lab: &Lab, path: &str, mode: u32) {
    fs::set_permissions(lab.path(path), Permissions::from_mode(mode)).unwrap();
}

fn mode(lab: &Lab, path: &str) -> u32 {
    lab.path(path).metadata().unwrap().mode() & 0o7777
}

#[test]
fn files_and_folders_work_as_on_the_host() {
    let mut lab = Lab::writing_work();
    lab.ok("mkdir @/work/b/c; write @/work/b/c/é.txt one; append @/work/b/c/é.txt two");
    lab.ok("raw open-to-write @/work/b/c/é.txt; raw write 0 O; raw stream 3 T; raw resize 5; raw advise; raw sync; raw touch 1234");
    assert_eq!(lab.text("work/b/c/é.txt"), "OneTw");
    assert_eq!(lab.path("work/b/c/é.txt").metadata().unwrap().mtime(), 1234);
    assert_eq!(
        lab.ok("raw open @/work; raw sync; raw hashes-agree; raw is @/work/b/..; raw is @/work/b"),
        "true\ntrue\nfalse"
    );
    for (script, error) in [
        ("read @/work/none", "No such file"),
        ("read @/work/b", "Is a directory"),
        ("stat @/work/a.txt/", "Not a directory"),
        ("remove @/work/a.txt/", "Not a directory"),
        ("list @/work/a.txt", "Not a directory"),
        ("claim @/work/a.txt", "File exists"),
        ("rmdir @/work/b", "not empty"),
    ] {
        let text = lab.fails(script);
        assert!(text.contains(error) && !text.contains("may not"), "{text}");
    }
    assert_eq!(lab.ok("remove-all @/work/b; list @/work"), "a.txt");
}

#[test]
fn a_large_tree_can_be_walked_and_moved() {
    let mut lab = Lab::writing_work();
    for n in 0..3000 {
        lab.sandbox.write(format!("work/b/{}/{n}", n % 2), "");
    }
    assert_eq!(lab.ok("move @/work/b @/work/c; count @/work/c"), "3000");
}

#[test]
fn an_atomic_write_keeps_the_mode() {
    let mut lab = Lab::new("write = ['@/work', '@/work/.env']");
    lab.sandbox.write("work/.env", "old");
    for (name, before, after) in [("a.txt", 0o4750, 0o750), (".env", 0o600, 0o600)] {
        let path = format!("work/{name}");
        set_mode(&lab, &path, before);
        lab.ok(&format!(
            "claim @/work/draft; write @/work/draft new; move @/work/draft @/{path}"
        ));
        assert_eq!((lab.text(&path), mode(&lab, &path)), ("new".into(), after));
    }
}

#[test]
fn a_move_onto_a_claimed_name_keeps_the_moved_files_mode() {
    let mut lab = Lab::writing_work();
    set_mode(&lab, "work/a.txt", 0o700);
    lab.ok("claim @/work/b; move @/work/a.txt @/work/b");
    assert_eq!(mode(&lab, "work/b"), 0o700);
}

#[test]
fn the_log_has_the_files_that_changed_and_the_refusals() {
    let mut lab = Lab::writing_work();
    lab.sandbox.write("work/untouched", "plain");
    lab.ok("read @/work/untouched; append @/work/a.txt x; mkdir @/work/made; try read @/out/secret.txt");
    let log = eventually("the record", || {
        let log = lab.sandbox.cubby(["log", "--json"]).ok();
        log.contains("work/a.txt").then_some(log)
    });
    assert!(
        log.contains("work/made") && log.contains("out/secret.txt"),
        "{log}"
    );
    assert!(!log.contains("untouched"), "{log}");
}
