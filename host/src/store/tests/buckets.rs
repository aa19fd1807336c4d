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
