//! What only a server can do.

use futures::FutureExt;
use tokio::time::timeout;

use super::*;

async fn break_connections(site: &Site) {
    let terminate = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                     WHERE datname = current_database() AND application_name = 'cubby'";
    let db = site.postgres.as_ref().expect("CUBBY_TEST_POSTGRES is set");
    db.batch_execute(terminate).await.unwrap();
}

#[tokio::test]
#[ignore = "the stage `services` runs it, with a server"]
async fn a_lost_lock_is_free_for_others_and_lets_no_commit_through() {
    let site = Site::new().await;
    let (store, other, notes) = (site.open(), site.open(), notes());
    let lost = store.lock("notes", "a").await.unwrap();
    break_connections(&site).await;
    let _taken = other.lock("notes", "a").await.unwrap();
    let held = [&lost];
    let at_once = store.commit_holding(&notes, set("a", "stale"), &held);
    at_once.await.unwrap_err();

    lost.lost().await;
    let fresh = store.lock("notes", "b").await.unwrap();
    let both = [&fresh, &lost];
    let later = store.commit_holding(&notes, set("a", "stale"), &both);
    assert!(
        later
            .await
            .unwrap_err()
            .to_string()
            .contains("lock was lost")
    );
    assert_eq!(value(&*other, &notes, "a").await, None);
}

#[tokio::test]
#[ignore = "the stage `services` runs it, with a server"]
async fn notices_reach_the_others_and_a_gap_is_owned_up_to() {
    let site = Site::new().await;
    let (store, other) = (site.open(), site.open());
    let [mut own, mut heard] = [&store, &other].map(|store| store.listen().unwrap());
    for notices in [&mut own, &mut heard] {
        assert_eq!(notices.recv().await, Ok(Notice::Missed));
    }
    store.tell(Notice::ResourceList);
    assert_eq!(heard.recv().await, Ok(Notice::ResourceList));
    other.tell(Notice::Task("a".into()));
    assert_eq!(own.recv().await, Ok(Notice::Task("a".into())));
    break_connections(&site).await;
    assert_eq!(heard.recv().await, Ok(Notice::Missed));
}

#[tokio::test]
#[ignore = "the stage `services` runs it, with a server"]
async fn one_plugin_can_not_take_all_of_the_servers_locks() {
    let site = Site::new().await;
    let (store, mut held) = (site.open(), Vec::new());
    for n in 0..256 {
        held.push(store.lock("notes", &n.to_string()).await.unwrap());
    }
    let mut more = store.lock("notes", "more");
    assert!((&mut more).now_or_never().is_none());
    store.lock("todo", "a").await.unwrap();
    assert!(timeout(Duration::from_millis(50), &mut more).await.is_err());
    held.pop();
    more.await.unwrap();
}

#[tokio::test]
#[ignore = "the stage `services` runs it, with a server"]
async fn a_server_that_does_not_answer_is_given_up_on_and_a_slow_one_costs_no_lock() {
    let site = Site::new().await;
    let (store, notes) = (site.open(), notes());
    let lock = store.lock("notes", "a").await.unwrap();
    let db = site.postgres.as_ref().unwrap();
    let stall = "BEGIN; LOCK TABLE cubby.spaces";
    db.batch_execute(stall).await.unwrap();

    let mute = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgres://cubby@{}/cubby", mute.local_addr().unwrap());
    let mut config = Config::default();
    config.store.url = Some(url.parse().unwrap());
    let (unreachable, held) = (open(&site.home, &config), [&lock]);
    let (connecting, committing) = tokio::join!(
        unreachable.commit(&notes, set("a", "1")),
        store.commit_holding(&notes, set("a", "1"), &held),
    );
    for outcome in [connecting, committing] {
        let error = outcome.unwrap_err().to_string();
        assert!(error.ends_with("did not answer in 5 s"), "{error}");
    }

    db.batch_execute("ROLLBACK").await.unwrap();
    let commit = store.commit_holding(&notes, set("a", "2"), &held);
    commit.await.unwrap();
    assert_eq!(value(&*store, &notes, "a").await.unwrap(), "2");
}
