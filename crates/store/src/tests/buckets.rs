use futures::future::join_all;

use super::*;

const HOUR: i64 = 3_600_000_000_000;

fn charge(bucket: &str, price: i64, max_debt: i64) -> Charge {
    Charge {
        bucket: bucket.to_owned(),
        price,
        max_debt,
    }
}

#[tokio::test]
async fn a_refused_charge_says_how_long_to_wait_and_draws_on_no_bucket() {
    let site = Site::new().await;
    let store = site.open();
    let (two, three) = (charge("a", HOUR, 2 * HOUR), charge("b", HOUR, 3 * HOUR));
    let hours = async |charges: &[&Charge]| -> Vec<u64> {
        let waits = store
            .charge(charges.iter().copied().cloned().collect())
            .await;
        let waits = waits.unwrap().into_iter();
        waits.map(|wait| wait.as_secs().div_ceil(3600)).collect()
    };
    assert_eq!(hours(&[&two, &three]).await, [0, 0]);
    assert_eq!(hours(&[&three, &two]).await, [0, 0]);
    assert_eq!(hours(&[&three, &two]).await, [0, 1]);
    assert_eq!(hours(&[&three]).await, [0]);
    assert_eq!(hours(&[&three]).await, [1]);
    assert_eq!(hours(&[&charge("b", -HOUR, 3 * HOUR)]).await, [0]);
    assert_eq!(hours(&[&three]).await, [0]);
}

#[tokio::test]
async fn time_pays_a_debt_off() {
    let site = Site::new().await;
    let (store, one) = (site.open(), vec![charge("a", 100_000_000, 100_000_000)]);
    store.charge(one.clone()).await.unwrap();
    tokio::time::sleep(Duration::from_millis(110)).await;
    assert_eq!(store.charge(one).await.unwrap(), [Duration::ZERO]);
}

#[tokio::test]
async fn stores_that_race_let_exactly_the_limit_through() {
    let site = Site::new().await;
    let stores = [site.open(), site.open()];
    let race = (0..40).map(|n| {
        let mut both = ["a", "b"].map(|name| charge(name, HOUR, 7 * HOUR));
        both.rotate_left(n % 2);
        stores[n % 2].charge(both.into())
    });
    let waits = join_all(race).await.into_iter().map(Result::unwrap);
    assert_eq!(waits.filter(|waits| waits[0].is_zero()).count(), 7);
}

/// Makes it as if every charge so far had been made with the clock an hour fast.
async fn set_clock_back(site: &Site) {
    let shift = format!("buckets SET paid_at = paid_at + {HOUR}, charged_at = charged_at + {HOUR}");
    match &site.postgres {
        Some(db) => db
            .batch_execute(&format!("UPDATE cubby.{shift}"))
            .await
            .unwrap(),
        None => site
            .rates()
            .execute_batch(&format!("UPDATE {shift}"))
            .unwrap(),
    }
}

#[tokio::test]
async fn a_clock_that_was_set_back_neither_locks_a_bucket_nor_refills_it() {
    const MINUTE: i64 = HOUR / 60;
    let site = Site::new().await;
    let store = site.open();
    let wait = async |bucket, price, max_debt| {
        store
            .charge(vec![charge(bucket, price, max_debt)])
            .await
            .unwrap()[0]
    };
    let brief = 200_000_000;
    wait("a", 10 * MINUTE, 20 * MINUTE).await;
    wait("b", brief, brief).await;
    set_clock_back(&site).await;
    assert_eq!(wait("a", 10 * MINUTE, 20 * MINUTE).await, Duration::ZERO);
    assert_eq!(
        wait("a", 10 * MINUTE, 20 * MINUTE)
            .await
            .as_secs()
            .div_ceil(600),
        1
    );

    let told = wait("b", brief, brief).await;
    assert_eq!(told, Duration::from_nanos(brief as u64));
    tokio::time::sleep(told + Duration::from_millis(10)).await;
    assert_eq!(wait("b", brief, brief).await, Duration::ZERO);
}

#[tokio::test]
async fn debts_from_before_buckets_knew_their_time_are_kept() {
    let site = Site::new().await;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as i64;
    // One bucket is half full, and one was charged while the clock was a day fast.
    let rows = format!(
        "buckets VALUES ('a', {}), ('b', {})",
        now + HOUR,
        now + 24 * HOUR
    );
    match &site.postgres {
        Some(db) => {
            let released = [
                "CREATE SCHEMA cubby; CREATE TABLE cubby.format AS SELECT 2 AS version;",
                include_str!("../postgres/migrations/1-entries.sql"),
                include_str!("../postgres/migrations/2-buckets.sql"),
                &format!("INSERT INTO cubby.{rows}"),
            ];
            db.batch_execute(&released.concat()).await.unwrap();
        }
        None => {
            cubby_platform::disk::create_private_dir(&site.home.data).unwrap();
            let released = format!(
                "PRAGMA journal_mode = WAL; PRAGMA user_version = 1;
                 CREATE TABLE buckets (name TEXT PRIMARY KEY, paid_at INTEGER NOT NULL) STRICT, WITHOUT ROWID;
                 INSERT INTO {rows}"
            );
            site.rates().execute_batch(&released).unwrap();
        }
    }
    let store = site.open();
    for (bucket, hours) in [("a", 0), ("a", 1), ("b", 1)] {
        let waits = store.charge(vec![charge(bucket, HOUR, 2 * HOUR)]).await;
        assert_eq!(
            waits.unwrap()[0].as_secs().div_ceil(3600),
            hours,
            "{bucket}"
        );
    }
}
