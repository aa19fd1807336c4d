use std::collections::BTreeSet;

use futures::future::join_all;

use super::*;

#[tokio::test]
async fn spaces_are_apart_and_erased_by_owner() {
    let site = Site::new().await;
    let store = site.open();
    let spaces = [notes(), space("notes", "token:a"), space("todo", "local")];
    for (space, text) in spaces.iter().zip(["1", "2", "3"]) {
        store.commit(space, set("a", text)).await.unwrap();
    }
    let other = site.open();
    assert_eq!(value(&*other, &spaces[1], "a").await.unwrap(), "2");
    assert!(other.has_entries("notes").await.unwrap());
    store.erase("notes").await.unwrap();
    assert!(!other.has_entries("notes").await.unwrap());
    let left = join_all(spaces.iter().map(|space| value(&*other, space, "a"))).await;
    assert_eq!(left, [None, None, Some("3".to_owned())]);
}

#[tokio::test]
async fn a_failed_check_undoes_its_own_commit_alone() {
    let site = Site::new().await;
    let store = site.open();
    let space = notes();
    store.commit(&space, set("a", "first")).await.unwrap();
    let commits = [
        checked("a", None, set("b", "second")),
        checked("c", None, set("c", "third")),
    ];
    let outcomes = join_all(commits.map(|commit| store.commit(&space, commit))).await;
    assert!(matches!(outcomes[..], [Err(Error::Conflict), Ok(())]));
    assert_eq!(value(&*store, &space, "b").await, None);
    assert_eq!(value(&*store, &space, "c").await.unwrap(), "third");
}

#[tokio::test]
async fn versions_never_repeat() {
    let site = Site::new().await;
    let mut versions = BTreeSet::new();
    for _ in 0..3 {
        let store = site.open();
        store.commit(&notes(), set("a", "")).await.unwrap();
        assert!(versions.insert(store.get(&notes(), "a").await.unwrap().unwrap().version));
        store.erase("notes").await.unwrap();
    }
}

#[tokio::test]
async fn a_scan_keeps_to_its_prefix_order_and_limits() {
    let site = Site::new().await;
    let store = site.open();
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
    let site = Site::new().await;
    let store = site.open();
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
    let site = Site::new().await;
    let store = site.open();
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
    assert_eq!(site.rows().await, 0);
}

#[tokio::test]
async fn stores_that_start_at_once_lose_no_update() {
    let site = Site::new().await;
    let store = site.open();
    let increment = async |store: Arc<dyn Store>| loop {
        let old = store.get(&notes(), "n").await.unwrap();
        let more = "x".repeat(old.as_ref().map_or(0, |old| old.value.len()) + 1);
        let commit = checked("n", old.map(|old| old.version), set("n", &more));
        match store.commit(&notes(), commit).await {
            Err(Error::Conflict) => {}
            other => break other.unwrap(),
        }
    };
    join_all((0..8).map(|_| increment(site.open()))).await;
    assert_eq!(value(&*store, &notes(), "n").await.unwrap().len(), 8);
}

#[tokio::test]
async fn any_text_and_any_bytes_come_back() {
    let site = Site::new().await;
    let (store, mut random) = (site.open(), fastrand::Rng::with_seed(1));
    let mut text = |chars| -> String { (0..chars).map(|_| random.char(..)).collect() };
    let (space, key) = (space("notes", &format!("'\0{}", text(4000))), text(256));
    let bytes: Vec<u8> = (0..=255).cycle().take(1 << 20).collect();
    let commit = Commit {
        writes: vec![(key.clone(), None), (key.clone(), Some(bytes.clone()))],
        ..Commit::default()
    };
    store.commit(&space, commit).await.unwrap();
    assert!(store.get(&space, &key).await.unwrap().unwrap().value == bytes);
}

#[tokio::test]
async fn a_commit_whose_precondition_fails_writes_nothing() {
    let site = Site::new().await;
    let store = site.open();
    for (holds, expected) in [(false, None), (true, Some("1"))] {
        let commit = Commit {
            precondition: Some(Arc::new(move || holds)),
            ..set("a", "1")
        };
        assert_eq!(store.commit(&notes(), commit).await.is_ok(), holds);
        assert_eq!(value(&*store, &notes(), "a").await.as_deref(), expected);
    }
}
