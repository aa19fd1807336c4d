use cubby_sdk::{Error, Result, state};

#[test]
fn values_last_until_deleted() -> Result<()> {
    state::set("a", &[1, 2])?;
    assert_eq!(state::get("a")?, Some(vec![1, 2]));
    assert_eq!(state::get_bytes("a")?, Some(b"[1,2]".to_vec()));
    assert!(
        state::get::<String>("a")
            .unwrap_err()
            .to_string()
            .contains("under `a`")
    );
    state::delete("a")?;
    assert_eq!(state::get_bytes("a")?, None);
    Ok(())
}

#[test]
fn a_scan_crosses_pages_and_keeps_to_its_prefix() -> Result<()> {
    for n in 0..1000 {
        state::set(&format!("n/{n:03}"), &n)?;
    }
    state::set("m", &0)?;
    state::set("o", &0)?;
    let values = |scan: state::Scan| {
        scan.map(|entry| entry?.json())
            .collect::<Result<Vec<u32>>>()
    };
    assert_eq!(values(state::scan("n/"))?, Vec::from_iter(0..1000));
    assert_eq!(values(state::scan("n/").after("n/997"))?, [998, 999]);
    Ok(())
}

#[test]
fn a_transaction_runs_again_after_another_write() -> Result<()> {
    let mut rival = Some(10);
    state::transaction(|tx| {
        let count: u32 = tx.get("count")?.unwrap_or(0);
        rival
            .take()
            .map(|value| state::set("count", &value))
            .transpose()?;
        tx.set("count", &(count + 1))?;
        assert_eq!(tx.get("count")?, Some(count + 1));
        Ok(())
    })?;
    assert_eq!(state::get("count")?, Some(11));
    Ok(())
}

#[test]
fn a_failure_on_a_stale_view_is_retried() {
    let result = state::transaction(|tx| {
        let seen: Option<u32> = tx.get("key")?;
        if seen.is_none() {
            state::set("key", &1)?;
        }
        seen.ok_or(Error::not_found("absent"))
    });
    assert_eq!(result, Ok(1));
}

#[test]
fn a_failed_transaction_writes_nothing() {
    let result: Result<()> = state::transaction(|tx| {
        tx.set("key", &1)?;
        Err(Error::failed("no"))
    });
    assert_eq!(result, Err(Error::failed("no")));
    assert_eq!(state::get_bytes("key"), Ok(None));
}
