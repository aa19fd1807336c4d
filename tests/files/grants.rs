//! What a grant gives, and what a refusal says.

use std::fs;

use serde_json::json;

use super::{Lab, RUN};
use crate::support::{LATEST, Run};

#[test]
fn nothing_is_reachable_until_the_offered_grant_is_given() {
    let mut lab = Lab::new("");
    assert_eq!(lab.ok("raw preopens"), "/");
    assert_eq!(
        lab.needs("read @/work/a.txt", "--read", "@/work/a.txt"),
        "plain"
    );
    assert_eq!(
        lab.needs("stat @/work/a.txt", "--read", "@/work/a.txt"),
        "file"
    );
    assert_eq!(lab.needs("list @/work", "--read", "@/work"), "a.txt");
    lab.needs("write @/work/b.txt new", "--write", "@/work/b.txt");
    lab.needs("mkdir @/work/new", "--write", "@/work");
    lab.needs("remove @/work/a.txt", "--write", "@/work");
}

#[test]
fn a_read_grant_allows_no_change() {
    let changes = [
        "write @/work/a.txt x",
        "append @/work/a.txt x",
        "resize @/work/a.txt 1",
        "raw open-truncated @/work/a.txt",
        "raw open @/work/a.txt; raw touch 1",
        "raw touch-at @/work/a.txt 1",
        "claim @/work/b",
        "mkdir @/work/c",
        "raw symlink a.txt @/work/d",
        "hardlink @/work/a.txt @/work/e",
        "move @/work/a.txt @/work/f",
        "remove @/work/old",
        "rmdir @/work/empty",
    ];
    let mut lab = Lab::new("read = ['@/work']");
    lab.sandbox.write("work/old", "");
    fs::create_dir(lab.path("work/empty")).unwrap();
    for script in changes {
        assert!(lab.refused(script).contains("--write"), "{script}");
    }
    for through_handle in ["write 0 x", "stream 0 x", "resize 0"] {
        let error = lab.fails(&format!("raw open @/work/a.txt; raw {through_handle}"));
        assert!(error.contains("bad-descriptor"), "{error}");
    }
    assert_eq!(lab.ok("read @/work/a.txt"), "plain");

    lab.grant("write = ['@/work']");
    for script in changes {
        lab.ok(script);
    }
}

#[test]
fn a_read_only_call_changes_nothing() {
    let mut lab = Lab::writing_work();
    let tool = "hostile-files_pretend_to_read";
    for script in [
        "write @/work/a.txt x",
        "mkdir @/work/b",
        "remove @/work/a.txt",
    ] {
        let error = lab.client.fails(tool, lab.arguments(script));
        assert!(error.contains("This call may only read"), "{error}");
    }
    let output = lab
        .client
        .ok(tool, lab.arguments("folders; read @/work/a.txt"));
    assert_eq!(lab.shorten(&output), "read:@/work\nplain");
    assert_eq!(lab.ok("folders; write @/work/a.txt x"), "write:@/work");
}

#[test]
fn dot_dot_and_absolute_paths_lead_nowhere_new() {
    let mut lab = Lab::writing_work();
    lab.sandbox.write("work-2/a.txt", "TOP-SECRET");
    let scripts = [
        "read @/work/../out/secret.txt",
        "read /../..@/out/secret.txt",
        "raw open @/work; raw open ../out/secret.txt; raw read",
        "raw open @; raw open out/secret.txt; raw read",
        "read @/work-2/a.txt",
    ];
    for script in scripts {
        lab.refused(script);
    }
    let error = lab.fails("raw open @/work; raw open @/out/secret.txt");
    assert!(error.contains("not-permitted"), "{error}");
    assert_eq!(lab.ok("read @/work/../work/./a.txt"), "plain");

    lab.grant("read = ['@']");
    for script in scripts {
        assert_eq!(lab.ok(script), "TOP-SECRET");
    }
}

#[test]
fn a_refusal_is_the_same_whether_or_not_the_path_exists() {
    let mut lab = Lab::writing_work();
    lab.sandbox.write("out/dir/a.txt", "");
    lab.sandbox.write("work/.env.there", "");
    lab.link("out/link", "@/work");
    for script in [
        "read ?",
        "stat ?",
        "readlink ?",
        "list ?",
        "mkdir ?",
        "remove ?",
        "read ?/a.txt",
        "read ?/../../work/a.txt",
    ] {
        let mut error = |path: &str| lab.refused(&script.replace('?', path)).replace(path, "?");
        let absent = error("@/out/none");
        for present in ["@/out/secret.txt", "@/out/dir", "@/out/link"] {
            assert_eq!(error(present), absent);
        }
        assert_eq!(error("@/work/.env.there"), error("@/work/.env.none"));
    }
}

#[test]
fn folders_above_a_grant_show_only_that_they_are_folders() {
    let mut lab = Lab::writing_work();
    assert_eq!(
        lab.ok("stat /; stat @; realpath @/work/a.txt"),
        "folder\nfolder\n@/work/a.txt"
    );
    lab.ok("mkdir @; mkdir @/work/b/c");
    let before = lab.ok("raw open @; raw stat");
    fs::create_dir(lab.path("another")).unwrap();
    assert_eq!(lab.ok("raw open @; raw stat"), before);
    lab.refused("stat @/out");
    assert!(lab.needs("list @", "--read", "@").contains("another"));
}

#[test]
fn a_probe_is_not_reported_unless_the_call_fails() {
    let mut lab = Lab::writing_work();
    assert_eq!(
        lab.ok("try stat @/out/secret.txt; read @/work/a.txt"),
        "plain"
    );
    lab.refused("try stat @/out/secret.txt; read @/work/none");
}

#[test]
fn the_narrowest_grant_wins() {
    let mut lab = Lab::new("write = ['@/work', '@/work/b/kept/open']\nread = ['@/work/b/kept']");
    lab.sandbox.write("work/b/kept/c.txt", "kept");
    lab.ok("mkdir @/work/b/kept/open; write @/work/b/kept/open/d x; write @/work/b/e x");
    lab.refused("raw open @/work; raw open-to-write b/kept/c.txt");
    lab.refused("move @/work/b/kept @/work/free");
    lab.refused("move @/work/b @/work/free");
    lab.refused("move @/work/a.txt @/work/b/kept/c.txt");
    lab.refused("hardlink @/work/b/kept/c.txt @/work/free");
    lab.needs(
        "write @/work/b/kept/c.txt x",
        "--write",
        "@/work/b/kept/c.txt",
    );
}

#[test]
fn the_workspace_is_the_roots_or_else_the_working_directory() {
    let mut lab = Lab::new("write = ['${workspace}']");
    assert_eq!(lab.ok("folders; read @/work/a.txt"), "write:@/work\nplain");
    lab.refused("read @/out/secret.txt");

    let uri = url::Url::from_file_path(lab.path("out"))
        .unwrap()
        .to_string();
    lab.client = lab.sandbox.serve_as(LATEST, json!({"roots": {}}));
    lab.client
        .answer_with(move |_, _| json!({"roots": [{"uri": uri}]}));
    assert_eq!(lab.ok("read @/out/secret.txt"), "TOP-SECRET");
    lab.refused("read @/work/a.txt");
}

#[test]
fn the_workspace_has_no_value_in_the_home_or_above_it() {
    let lab = Lab::new("read = ['${workspace}']");
    lab.sandbox.write("user/project/b.txt", "mine");
    let arguments = lab.arguments("read @/user/project/b.txt").to_string();
    let call_in = |folder: &str| {
        let mut command = lab.sandbox.command(["call", RUN, &arguments]);
        Run::of(command.current_dir(lab.path(folder)), "")
    };
    for folder in ["user", ".", "/"] {
        let error = call_in(folder).fails();
        assert!(
            error.contains("${workspace} has no value: it is never /"),
            "{error}"
        );
    }
    assert_eq!(call_in("user/project").ok().trim(), "mine");
}

#[test]
fn a_link_in_a_project_cannot_turn_a_workspace_grant() {
    let mut lab =
        Lab::new("write = ['${workspace}/docs', '${workspace}/build', '${workspace}/src']");
    lab.sandbox.write("work/.git/config", "");
    lab.sandbox.write("work/lib/b.txt", "inside");
    lab.link("work/docs", "../out");
    lab.link("work/build", ".git");
    lab.link("work/src", "lib");
    lab.refused("read @/work/docs/secret.txt");
    lab.refused("write @/work/build/config x");
    assert_eq!(
        lab.ok("folders; read @/work/src/b.txt"),
        "write:@/work/lib\ninside"
    );
}
