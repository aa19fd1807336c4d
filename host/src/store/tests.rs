//! Two stores on one home share nothing but its files, as two processes do.

use std::collections::BTreeSet;
use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use futures::FutureExt;
use futures::future::join_all;
use tempfile::TempDir;

use super::*;

fn fresh() -> (TempDir, Home, Arc<dyn Store>) {
    let folder = TempDir::new().unwrap();
    let home = Home::at(folder.path());
    let store = open(&home, &Config::default());
    (folder, home, store)
}

fn space(owner: &str, scope: &str) -> Space {
    let (owner, scope) = (owner.to_owned(), scope.to_owned());
    Space { owner, scope }
}

fn notes() -> Space {
    space("notes", "local")
}

fn set(key: &str, value: &str) -> Commit {
    Commit {
        writes: vec![(key.to_owned(), Some(value.into()))],
        ..Commit::default()
    }
}

fn delete(key: &str) -> Commit {
    Commit {
        writes: vec![(key.to_owned(), None)],
        ..Commit::default()
    }
}

fn checked(key: &str, version: Option<u64>, commit: Commit) -> Commit {
    let checks = vec![(key.to_owned(), version)];
    Commit { checks, ..commit }
}

async fn value(store: &dyn Store, space: &Space, key: &str) -> Option<String> {
    let entry = store.get(space, key).await.unwrap()?;
    Some(String::from_utf8(entry.value).unwrap())
}

fn raw(home: &Home) -> rusqlite::Connection {
    rusqlite::Connection::open(home.data.join("store.sqlite")).unwrap()
}

#[tokio::test]
async fn reading_an_empty_store_creates_nothing() {
    let (_folder, home, store) = fresh();
    assert_eq!(store.get(&notes(), "a").await.unwrap(), None);
    store.erase("notes").await.unwrap();
    assert!(!home.data.exists());
}

#[tokio::test]
async fn spaces_are_apart_and_erased_by_owner() {
    let (_folder, home, store) = fresh();
    let spaces = [notes(), space("notes", "token:a"), space("todo", "local")];
    for (space, text) in spaces.iter().zip(["1", "2", "3"]) {
        store.commit(space, set("a", text)).await.unwrap();
    }
    let other = open(&home, &Config::default());
    assert_eq!(value(&*other, &spaces[1], "a").await.unwrap(), "2");
    store.erase("notes").await.unwrap();
    let left = join_all(spaces.iter().map(|space| value(&*other, space, "a"))).await;
    assert_eq!(left, [None, None, Some("3".to_owned())]);
}

#[tokio::test]
async fn a_failed_check_undoes_its_own_commit_alone() {
    let (_folder, _, store) = fresh();
    let space = notes();
    let commits = [
        checked("a", None, set("a", "first")),
        checked("a", None, set("b", "second")),
        set("c", "third"),
    ];
    let outcomes = join_all(commits.map(|commit| store.commit(&space, commit))).await;
    assert!(matches!(
        outcomes[..],
        [Ok(()), Err(Error::Conflict), Ok(())]
    ));
    assert_eq!(value(&*store, &space, "b").await, None);
    assert_eq!(value(&*store, &space, "c").await.unwrap(), "third");
}

#[tokio::test]
async fn versions_never_repeat() {
    let (_folder, home, _) = fresh();
    let mut versions = BTreeSet::new();
    for _ in 0..3 {
        let store = open(&home, &Config::default());
        store.commit(&notes(), set("a", "")).await.unwrap();
        assert!(versions.insert(store.get(&notes(), "a").await.unwrap().unwrap().version));
        store.erase("notes").await.unwrap();
    }
}

#[tokio::test]
async fn a_scan_keeps_to_its_prefix_order_and_limits() {
    let (_folder, _, store) = fresh();
    for key in ["b%", "a", "b", "b\0", "b/é", "b/z", "c"] {
        store.commit(&notes(), set(key, "12345")).await.unwrap();
    }
    let keys = async |prefix, after, limit, bytes| -> Vec<String> {
        let entries = store.scan(&notes(), prefix, after, limit, bytes).await;
        entries.unwrap().into_iter().map(|e| e.key).collect()
    };
    assert_eq!(
        keys("b", None, 9, 999).await,
        ["b", "b\0", "b%", "b/z", "b/é"]
    );
    assert_eq!(keys("b", Some("b"), 2, 999).await, ["b\0", "b%"]);
    assert_eq!(keys("b/", Some("a"), 9, 999).await, ["b/z", "b/é"]);
    assert_eq!(keys("", None, 9, 1).await, ["a"]);
    assert!(keys("b", Some("c"), 9, 999).await.is_empty());
}

#[tokio::test]
async fn a_quota_stops_growth_and_deleting_frees_it() {
    let (_folder, _, store) = fresh();
    let within = async |quota, commit| {
        let quota = Some(quota);
        store.commit(&notes(), Commit { quota, ..commit }).await
    };
    let big = "x".repeat(600);
    within(1000, set("a", &big)).await.unwrap();
    within(1000, set("a", &big)).await.unwrap();
    assert!(matches!(
        within(1000, set("b", &big)).await,
        Err(Error::OverQuota)
    ));
    assert_eq!(value(&*store, &notes(), "b").await, None);
    within(10, set("a", &big[..500])).await.unwrap();
    within(1000, delete("a")).await.unwrap();
    within(1000, set("b", &big)).await.unwrap();
}

#[tokio::test]
async fn an_expired_entry_is_absent_and_is_swept_by_a_later_write() {
    let (_folder, home, store) = fresh();
    let (now, hour) = (SystemTime::now(), Duration::from_hours(1));
    for (key, expires) in [("live", Some(now + hour)), ("old", Some(now - hour))] {
        let commit = Commit {
            expires,
            ..set(key, "x")
        };
        store.commit(&notes(), commit).await.unwrap();
    }
    assert_eq!(value(&*store, &notes(), "old").await, None);
    assert_eq!(
        store.scan(&notes(), "", None, 9, 999).await.unwrap().len(),
        1
    );
    let commit = checked("old", None, delete("live"));
    store.commit(&notes(), commit).await.unwrap();
    let count = "SELECT (SELECT count(*) FROM entries) + (SELECT count(*) FROM usage)";
    assert_eq!(raw(&home).query_one(count, [], |row| row.get(0)), Ok(0));
}

#[tokio::test]
async fn stores_that_start_at_once_lose_no_update() {
    let (_folder, home, store) = fresh();
    let increment = async |store: Arc<dyn Store>| loop {
        let old = store.get(&notes(), "n").await.unwrap();
        let more = "x".repeat(old.as_ref().map_or(0, |old| old.value.len()) + 1);
        let commit = checked("n", old.map(|old| old.version), set("n", &more));
        match store.commit(&notes(), commit).await {
            Err(Error::Conflict) => {}
            other => break other.unwrap(),
        }
    };
    join_all((0..16).map(|_| increment(open(&home, &Config::default())))).await;
    assert_eq!(value(&*store, &notes(), "n").await.unwrap().len(), 16);
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let (_folder, home, store) = fresh();
    store.commit(&notes(), set("a", "")).await.unwrap();
    raw(&home).pragma_update(None, "user_version", 2).unwrap();
    let error = open(&home, &Config::default())
        .get(&notes(), "a")
        .await
        .unwrap_err()
        .to_string();
    assert!(
        error.contains("has format 2") && error.ends_with("upgrade cubby"),
        "{error}"
    );
}

#[cfg(unix)]
#[tokio::test]
async fn only_the_owner_can_read_the_data() {
    use std::os::unix::fs::PermissionsExt;

    let (_folder, home, store) = fresh();
    store.commit(&notes(), set("a", "")).await.unwrap();
    let files = fs::read_dir(&home.data)
        .unwrap()
        .map(|file| file.unwrap().path());
    for path in files.chain([home.data.clone()]) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}

#[tokio::test]
async fn a_lock_excludes_others_and_a_cancelled_wait_holds_nothing() {
    let (_folder, home, store) = fresh();
    let other = open(&home, &Config::default());
    let held = store.lock("notes", "a").await.unwrap();
    for store in [&store, &other] {
        assert!(store.try_lock("notes", "a").await.unwrap().is_none());
        assert!(store.lock("notes", "a").now_or_never().is_none());
        assert!(store.try_lock("note", "sa").await.unwrap().is_some());
    }
    drop(held);
    for store in [&store, &other] {
        assert!(store.lock("notes", "a").now_or_never().unwrap().is_ok());
    }
}

#[tokio::test]
async fn a_long_queue_in_one_process_does_not_starve_another() {
    let (_folder, home, store) = fresh();
    let (other, turns) = (open(&home, &Config::default()), AtomicU32::new(0));
    let take_turn = async |store: &dyn Store| {
        let _held = store.lock("notes", "a").await.unwrap();
        let turn = turns.load(Ordering::Relaxed);
        tokio::task::yield_now().await;
        turns.store(turn + 1, Ordering::Relaxed);
        turn
    };
    let crowd = join_all((0..50).map(|_| take_turn(&*store)));
    let (crowd, lone) = tokio::join!(biased; crowd, take_turn(&*other));
    assert_eq!(turns.into_inner(), 51);
    assert!(crowd.is_sorted(), "{crowd:?}");
    assert!(lone < 3, "{lone}");
}
