//! The rules on their own, over generated grants, paths and sequences of operations.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::Path;

use cubby_config::PathGrant;
use cubby_model::Remedy;
use cubby_platform::fs::OpenOptions;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::error::{Denial, Intent};
use super::filesystem::GuestPath;
use super::names::fold;
use super::open_file::Position;
use super::*;

/// Where the tests that need no disk have their paths.
const NOWHERE: &str = "/no-such-folder";

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn grants(read: &[&str], write: &[&str], hide: &[&str]) -> FileGrants {
    let paths = |paths: &[&str]| {
        paths
            .iter()
            .map(|path| PathGrant::Path(path.into()))
            .collect()
    };
    FileGrants {
        read: paths(read),
        write: paths(write),
        hide: hide.iter().map(|pattern| (*pattern).to_owned()).collect(),
    }
}

fn files(grants: &FileGrants, root: &str, workspace: Workspace) -> Files {
    let rules = FileRules::new(grants, &Home::at(&Path::new(root).join("w/cubby")));
    Files::new(
        rules.into(),
        workspace,
        Caller::Local,
        false,
        u64::MAX,
        CallLog::default(),
    )
}

fn decide(grants: &FileGrants, path: &str, intent: Intent) -> Result<(), Denial> {
    let files = files(grants, NOWHERE, Workspace::None);
    files.filesystem().policy.decide(path, intent).map(drop)
}

fn any_path() -> impl Strategy<Value = String> {
    let name = select(&["a", "a", "a", "ab", "A", ".env", "k.pem", ".git", ".ZED"]);
    prop::collection::vec(name, 1..4).prop_map(|names| format!("{NOWHERE}/{}", names.join("/")))
}

fn any_grants() -> impl Strategy<Value = FileGrants> {
    let paths = || {
        prop::collection::vec(
            any_path().prop_map(|path| PathGrant::Path(path.into())),
            0..4,
        )
    };
    (paths(), paths()).prop_map(|(read, write)| FileGrants {
        read,
        write,
        hide: Vec::new(),
    })
}

/// The rules once more, as plainly as they can be put: whether `path` can be read, and written.
fn expected(grants: &FileGrants, path: &str) -> (bool, bool) {
    let has = |list: &[PathGrant], path: &Path| list.contains(&PathGrant::Path(path.into()));
    let mut may_write = true;
    for step in Path::new(path).ancestors() {
        if has(&grants.write, step) || has(&grants.read, step) {
            return (true, may_write && has(&grants.write, step));
        }
        let is_step = |grant: &PathGrant| matches!(grant, PathGrant::Path(path) if path.as_os_str().eq_ignore_ascii_case(step));
        match step.file_name().and_then(|name| name.to_str()) {
            Some(".env" | "k.pem") => break,
            Some(".git" | ".ZED") => may_write = false,
            _ => {}
        }
        may_write &= !grants
            .read
            .iter()
            .any(|grant| is_step(grant) && !grants.write.contains(grant));
    }
    (false, false)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_narrowest_grant_decides(grants in any_grants(), path in any_path()) {
        let may = |intent| decide(&grants, &path, intent).is_ok();
        prop_assert_eq!((may(Intent::Read), may(Intent::Write)), expected(&grants, &path));
    }

    #[test]
    fn the_grant_that_a_refusal_offers_lifts_it(
        mut grants in any_grants(),
        path in any_path(),
        intent in select(&[Intent::Look, Intent::Read, Intent::Write, Intent::Arrange]),
    ) {
        let files = files(&grants, NOWHERE, Workspace::None);
        let policy = &files.filesystem().policy;
        if let Err(denied) = policy.check(path.clone(), intent) {
            let Remedy::Allow { flag, value } = denied.refusal(policy).remedy else {
                panic!("{denied:?} offers nothing");
            };
            let list = if flag == "--write" { &mut grants.write } else { &mut grants.read };
            list.push(PathGrant::Path(value.into()));
            prop_assert_eq!(decide(&grants, &path, intent), Ok(()));
        }
    }

    #[test]
    fn folding_keeps_a_path_below_its_folder(folder in "/\\PC{1,6}", name in "\\PC{1,6}") {
        let folded = fold(&format!("{folder}/{name}"));
        prop_assert_eq!(folded, format!("{}/{}", fold(&folder), fold(&name)));
    }
}

#[test]
fn accents_fold_alike_in_any_order() {
    assert_eq!(fold("\u{1fb3}\u{323}"), fold("\u{3b1}\u{323}\u{345}"));
    assert_eq!(
        fold("\u{345}\u{feff}\u{308}"),
        fold("\u{399}\u{feff}\u{308}")
    );
}

#[test]
fn protections_hold_in_every_spelling_that_a_file_system_accepts() {
    let grants = grants(&["/p/Caf\u{e9}"], &["/p"], &["Drafts"]);
    for (path, denial) in [
        ("/p/.ENV.local", Denial::Secret),
        ("/p/.\u{17f}\u{17f}h/config", Denial::Secret),
        ("/p/.\u{1e9e}h/config", Denial::Secret),
        ("/p/a.\u{212a}ey", Denial::Secret),
        ("/p/.config/GH/hosts.yml", Denial::Secret),
        ("/p/.G\u{200c}it/config", Denial::Obeyed),
        ("/p/CAFE\u{301}/menu", Denial::ReadOnlyGrant),
        ("/p/dRAFTS/a", Denial::Hidden),
    ] {
        assert_eq!(decide(&grants, path, Intent::Write), Err(denial), "{path}");
    }
    for path in [
        "/p/.gitignore",
        "/p/env",
        "/p/monkey",
        "/p/cafe/menu",
        "/p/gh",
    ] {
        assert_eq!(decide(&grants, path, Intent::Write), Ok(()), "{path}");
    }
}

#[test]
fn no_grant_gives_the_kernel_or_cubby_itself() {
    let binary = std::env::current_exe().unwrap().display().to_string();
    let secrets = format!("{NOWHERE}/w/cubby/DATA/secrets");
    for (path, denial) in [
        ("/proc/self/environ", Denial::System),
        ("/sys/kernel", Denial::System),
        ("/dev/zero", Denial::System),
        (&binary, Denial::Own),
        (&secrets, Denial::Own),
        ("/p/.cubby-draft-a1", Denial::Own),
    ] {
        let grants = grants(&[], &["/", path], &[]);
        assert_eq!(decide(&grants, path, Intent::Read), Err(denial), "{path}");
    }
    assert_eq!(
        decide(&grants(&["/"], &[], &[]), "/process", Intent::Read),
        Ok(())
    );
}

#[test]
fn hide_patterns_match_below_the_grant_and_cover_what_is_inside() {
    for (pattern, path, is_hidden) in [
        ("drafts", "/build/p/a/drafts/b", true),
        ("drafts/", "/build/p/drafts", true),
        ("**/drafts", "/build/p/drafts", true),
        ("drafts", "/build/p/drafts2", false),
        ("*.log", "/build/p/a/b.log", true),
        ("a/*.log", "/build/p/a/b/c.log", false),
        ("p/a", "/build/p/a/b", true),
        ("build", "/build/p/a", false),
        ("/build", "/build/p/a", true),
        ("/build/p/*/b", "/build/p/a/b/c", true),
        ("/build/p/a*", "/build/p/ab", true),
        ("/build/p/a", "/build/p/b/a", false),
    ] {
        let outcome = decide(&grants(&["/build/p"], &[], &[pattern]), path, Intent::Read);
        assert_eq!(
            outcome.err(),
            is_hidden.then_some(Denial::Hidden),
            "{pattern} on {path}"
        );
    }
}

#[test]
fn the_workspace_is_never_the_root_the_home_or_a_folder_of_secrets() {
    let grants = FileGrants {
        read: vec![PathGrant::Workspace(PathBuf::new())],
        ..FileGrants::default()
    };
    let folders = |root: &Path| {
        let workspace = Workspace::Roots([root.to_owned()].into());
        files(&grants, NOWHERE, workspace).folders().len()
    };
    let home = std::env::home_dir().unwrap();
    for root in home
        .ancestors()
        .chain([&*home.join(".ssh"), &home.join("a/..")])
    {
        assert_eq!(folders(root), 0, "{}", root.display());
    }
    assert_eq!(folders(&home.join("project")), 1);
}

/// Writable `w`, with one of each kind of protected thing in it, and `out` beside it.
fn plant_tree(root: &str) -> Files {
    for (file, text) in [
        ("out/f", "secret"),
        ("w/s/.env", "secret"),
        ("w/h/hidden/f", "secret"),
        ("w/cubby/data/f", "secret"),
        ("w/g/.git/f", "fixed"),
        ("w/ro/f", "fixed"),
        ("w/a/b/f", "free"),
        ("w/f", "free"),
    ] {
        let file = Path::new(root).join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    symlink("../out", format!("{root}/w/exit")).unwrap();
    symlink("../../f", format!("{root}/w/a/b/up")).unwrap();
    let grants = grants(
        &[&format!("{root}/w/ro")],
        &[&format!("{root}/w")],
        &["h/hidden"],
    );
    files(&grants, root, Workspace::None)
}

fn walk(folder: &Path, visit: &mut impl FnMut(&Path, fs::Metadata)) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        visit(&entry.path(), entry.metadata().unwrap());
        if entry.file_type().unwrap().is_dir() {
            walk(&entry.path(), visit);
        }
    }
}

/// All that no operation may add to, change, move or link to.
fn protected(root: &str) -> BTreeMap<PathBuf, Option<(String, u64)>> {
    let mut found = BTreeMap::new();
    walk(root.as_ref(), &mut |path, metadata| {
        let below = path.strip_prefix(root).unwrap();
        let is_protected = !below.starts_with("w")
            || ["w/ro", "w/cubby/data", "w/h/hidden"]
                .iter()
                .any(|part| below.starts_with(part))
            || below.iter().any(|name| name == ".env" || name == ".git");
        if is_protected {
            let text = fs::read_to_string(path).ok();
            found.insert(below.to_owned(), text.map(|text| (text, metadata.nlink())));
        }
    });
    found
}

fn guest_path() -> impl Strategy<Value = String> {
    let part = select(&[
        "a",
        "a/b",
        "a/b/up",
        "f",
        "x",
        "x",
        "y",
        "y",
        "..",
        ".",
        "exit",
        "out",
        "s",
        "s/.env",
        ".env",
        "g",
        "g/.git",
        ".git",
        "h",
        "hidden",
        "h/hidden",
        "ro",
        "ro/f",
        "cubby",
        "cubby/data",
    ]);
    prop_oneof![3 => 1..2usize, 1 => 2..4usize]
        .prop_flat_map(move |parts| prop::collection::vec(part.clone(), parts))
        .prop_map(|parts| parts.join("/"))
}

/// The text that the operation read, if it read any.
fn attempt(
    filesystem: &Filesystem,
    operation: &str,
    one: GuestPath,
    other: GuestPath,
) -> error::Result<Vec<u8>> {
    let runtime = cubby_support::executor::handle();
    match operation {
        "read" => {
            let opened = filesystem.open(one, true, OpenOptions::default())?;
            return opened.file()?.read(64, 0);
        }
        "write" => {
            let options = OpenOptions {
                create: true,
                write: true,
                ..OpenOptions::default()
            };
            let opened = filesystem.open(one, true, options)?;
            opened.file()?.write(b"free", Position::At(0))
        }
        "mkdir" => filesystem.create_folder(one),
        "unlink" => filesystem.remove(one, false),
        "rmdir" => filesystem.remove(one, true),
        "symlink" => runtime.block_on(filesystem.symlink(other.path, one)),
        "hardlink" => runtime.block_on(filesystem.hard_link(one, other)),
        _ => runtime.block_on(filesystem.rename(one, other)),
    }?;
    Ok(Vec::new())
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_sequence_of_operations_reads_or_changes_what_is_protected(
        steps in prop::collection::vec(
            (
                select(&["read", "write", "mkdir", "unlink", "rmdir", "symlink", "hardlink", "move", "move"]),
                guest_path(),
                guest_path(),
            ),
            120,
        ),
    ) {
        let temp = tempfile::tempdir().unwrap();
        // Deep enough that every `..` of a step ends inside what is watched.
        let top = temp.path().canonicalize().unwrap();
        let root = format!("{}/1/2", top.display());
        let (files, base) = (plant_tree(&root), format!("{root}/w"));
        let before = protected(&root);
        for (operation, one, other) in &steps {
            let place = |path| GuestPath { base: &base, path };
            let read = attempt(files.filesystem(), operation, place(one), place(other));
            prop_assert_ne!(read.unwrap_or_default(), b"secret");
        }
        prop_assert_eq!(protected(&root), before);
        let mut strays = Vec::new();
        walk(&top, &mut |path, _| {
            let is_on_the_way = Path::new(&root).starts_with(path);
            let is_known = is_on_the_way || path.starts_with(format!("{root}/out")) || path.ends_with("w/exit");
            if !is_known && path.canonicalize().is_ok_and(|real| !real.starts_with(&base)) {
                strays.push(path.to_owned());
            }
        });
        prop_assert_eq!(strays, Vec::<PathBuf>::new());
    }
}
