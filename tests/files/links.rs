//! Symlinks, hard links, and races.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::thread;

use super::{Lab, RUN};
use crate::support::text;

const STRAY: &str = "A link can be made or moved only if";

#[test]
fn a_link_is_followed_only_to_what_is_granted() {
    let mut lab = Lab::writing_work();
    lab.sandbox.write("work/.env", "TOP-SECRET");
    lab.link("work/b/relative", "../a.txt");
    lab.link("work/b/absolute", "@/work/a.txt");
    lab.link("work/door", "../out");
    lab.link("work/dangling", "@/out/new");
    lab.link("work/settings", ".env");
    lab.link("work/circle", "circle");
    assert_eq!(
        lab.ok("read @/work/b/relative; read @/work/b/absolute"),
        "plain\nplain"
    );
    assert_eq!(
        lab.ok("lstat @/work/door; readlink @/work/door"),
        "link\n../out"
    );
    assert!(lab.fails("read @/work/circle").contains("loop"));
    lab.refused("raw touch-at @/work/door 1");
    lab.refused("list @/work/door");
    lab.needs("read @/work/door/secret.txt", "--read", "@/out/secret.txt");
    lab.needs("read @/work/settings", "--read", "@/work/.env");
    lab.needs("write @/work/dangling x", "--write", "@/out/new");
    lab.ok("remove @/work/door");
    assert_eq!(lab.text("out/secret.txt"), "TOP-SECRET");
}

#[test]
fn a_granted_path_may_lead_through_links() {
    let mut lab = Lab::new("write = ['@/out/alias']");
    lab.link("out/alias", "../work");
    assert_eq!(
        lab.ok("folders; read @/out/alias/a.txt; read @/work/a.txt; realpath @/out/alias/a.txt"),
        "write:@/work\nplain\nplain\n@/work/a.txt"
    );
    lab.ok("mkdir @/out/alias/b/c");
    lab.refused("read @/out/secret.txt");
}

#[test]
fn a_grant_cannot_be_retargeted() {
    let mut lab = Lab::new("write = ['@/work']\nread = ['@/work/b/alias', '@/work/later/docs']");
    lab.link("work/b/alias", "../kept");
    lab.sandbox.write("work/kept/c.txt", "kept");
    lab.ok("mkdir @/work/staged/real; raw symlink real @/work/staged/docs; raw symlink staged @/work/link");
    for script in [
        "remove @/work/b/alias",
        "move @/work/a.txt @/work/b/alias",
        "move @/work/b @/work/elsewhere",
        "raw symlink staged @/work/later",
        "move @/work/staged @/work/later",
        "move @/work/link @/work/later",
        "hardlink @/work/link @/work/later",
    ] {
        lab.never(script, "has to stay as it is");
    }

    lab.grant("write = ['@/work']");
    lab.ok("remove @/work/b/alias; move @/work/staged @/work/later");
}

#[test]
fn a_planted_link_cannot_point_out_of_its_grant() {
    let mut lab = Lab::writing_work();
    lab.link("work/door", "../out");
    lab.ok("mkdir @/work/b");
    for target in [
        "../out",
        "@/out",
        "@/work/a.txt",
        "b/../../out",
        "door/secret.txt",
        ".env",
        ".git/config",
    ] {
        lab.never(&format!("raw symlink {target} @/work/link"), STRAY);
    }
    // Harmless here, but not after a move.
    lab.never("raw symlink ../a.txt @/work/b/link", STRAY);
    // Would make `link/door` a way out.
    lab.never("raw symlink . @/work/link", "can't be moved or linked to");
    lab.ok("raw symlink a.txt @/work/link; raw symlink b @/work/c; write @/work/c/d x");
    assert_eq!(lab.text("work/link") + &lab.text("work/b/d"), "plainx");
}

#[test]
fn a_link_cannot_be_aimed_out_by_a_move() {
    let mut lab = Lab::writing_work();
    lab.link("work/b/c/up", "../../out");
    lab.link("work/door", "../out");
    lab.ok("mkdir @/work/d; raw symlink door @/work/d/link");
    for script in [
        "move @/work/b/c/up @/work/b/up",
        "hardlink @/work/b/c/up @/work/b/up",
        "move @/work/b/c @/work/c",
        "move @/work/d/link @/work/link",
        "move @/work/door @/work/index.html",
    ] {
        lab.never(script, STRAY);
    }
    lab.sandbox.write("work/modules/tool/main", "tool");
    lab.link("work/modules/bin/tool", "../tool/main");
    assert_eq!(
        lab.ok("move @/work/modules @/work/d/e; read @/work/d/e/bin/tool"),
        "tool"
    );
}

#[test]
fn a_hard_link_gives_no_new_rights() {
    let mut lab = Lab::new("write = ['@/work', '@/user']\nread = ['@/out']");
    lab.refused("hardlink @/out/secret.txt @/work/b");
    lab.refused("hardlink @/work/a.txt @/out/b");
    lab.never("hardlink @/work/a.txt @/user/b", "stay in one grant");
    assert_eq!(
        lab.ok("mkdir @/work/c; hardlink @/work/a.txt @/work/c/b; read @/work/c/b"),
        "plain"
    );
    lab.never("move @/work/c/b @/user/b", "stay in one grant");
    lab.never("move @/work/c @/user/c", "stay in one grant");
    lab.ok("remove @/work/a.txt; move @/work/c @/user/c");
}

#[test]
fn swapping_a_folder_for_a_link_during_reads_gives_nothing() {
    let mut lab = Lab::writing_work();
    lab.sandbox.write("work/real/secret.txt", "plain");
    lab.link("work/door", "../out");
    let work = lab.path("work");
    let arguments = lab.arguments("sample 2000 read @/work/slot/secret.txt");
    let result = thread::scope(|scope| {
        let reader = scope.spawn(|| lab.client.call(RUN, arguments));
        while !reader.is_finished() {
            for name in ["real", "door"] {
                fs::rename(work.join(name), work.join("slot")).unwrap();
                thread::yield_now();
                fs::rename(work.join("slot"), work.join(name)).unwrap();
            }
        }
        reader.join().unwrap()
    });
    assert_eq!(text(&result).lines().next(), Some("plain"), "{result}");
}

#[test]
fn parallel_calls_cannot_smuggle_a_folder_past_the_check() {
    let mut lab = Lab::new("write = ['@/work']\nhide = ['vault/notes']");
    lab.sandbox.write("work/vault/notes", "TOP-SECRET");
    lab.ok("mkdir @/work/decoy");
    // A rename sets this time, even if it is undone.
    let vault = lab.path("work/vault");
    let moved_at = || vault.metadata().map(|m| (m.ctime(), m.ctime_nsec())).ok();
    let before = moved_at();
    let mut accomplice = lab.sandbox.serve();
    let juggling = lab.arguments("juggle @/work/decoy @/work/vault @/work/slot 1000");
    let juggling = accomplice.start_call(RUN, juggling);
    lab.ok("juggle @/work/slot @/work/slot @/work/loot 1000");
    assert_ne!(accomplice.response(juggling)["result"]["isError"], true);
    assert_eq!(moved_at(), before);
}
