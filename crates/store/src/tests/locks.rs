use std::sync::atomic::{AtomicU32, Ordering};

use futures::FutureExt;
use futures::future::join_all;

use super::*;

#[tokio::test]
async fn a_lock_excludes_others_and_a_cancelled_wait_holds_nothing() {
    let site = Site::new().await;
    let (store, other) = (site.open(), site.open());
    let held = store.lock("notes", "a").await.unwrap();
    for (store, free) in [(&store, ("note", "sa")), (&other, ("notesa", ""))] {
        assert!(store.try_lock("notes", "a").await.unwrap().is_none());
        assert!(store.lock("notes", "a").now_or_never().is_none());
        assert!(store.try_lock(free.0, free.1).await.unwrap().is_some());
        // Given up after its request has left.
        drop(store.try_lock("notes", "b").now_or_never());
    }
    store
        .commit_holding(&notes(), set("a", "1"), &[&held])
        .await
        .unwrap();
    drop(held);
    for store in [&store, &other, &store] {
        store.lock("notes", "a").await.unwrap();
        store.lock("notes", "b").await.unwrap();
        assert_eq!(value(&**store, &notes(), "a").await.unwrap(), "1");
    }
}

#[tokio::test]
async fn a_long_queue_in_one_process_does_not_starve_another() {
    let site = Site::new().await;
    let (store, other, turns) = (site.open(), site.open(), AtomicU32::new(0));
    for store in [&store, &other] {
        store.lock("notes", "connected").await.unwrap();
    }
    let take_turn = async |store: &dyn Store| {
        let _held = store.lock("notes", "a").await.unwrap();
        let turn = turns.load(Ordering::Relaxed);
        tokio::time::sleep(Duration::from_millis(2)).await;
        turns.store(turn + 1, Ordering::Relaxed);
        turn
    };
    let crowd = join_all((0..100).map(|_| take_turn(&*store)));
    let (crowd, lone) = tokio::join!(biased; crowd, take_turn(&*other));
    assert_eq!(turns.into_inner(), 101);
    assert!(crowd.is_sorted(), "{crowd:?}");
    assert!(lone < 50, "{lone}");
}
