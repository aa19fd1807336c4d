use std::fs;

use super::*;

#[tokio::test]
async fn reading_an_empty_store_creates_nothing() {
    let site = Site::on_sqlite();
    let store = site.open();
    assert_eq!(store.get(&notes(), "a").await.unwrap(), None);
    store.erase("notes").await.unwrap();
    assert!(!site.home.data.exists());
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let site = Site::on_sqlite();
    let store = site.open();
    store.commit(&notes(), set("a", "")).await.unwrap();
    site.sqlite()
        .pragma_update(None, "user_version", 2)
        .unwrap();
    let error = site
        .open()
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

    let site = Site::on_sqlite();
    let store = site.open();
    store.commit(&notes(), set("a", "")).await.unwrap();
    let files = fs::read_dir(&site.home.data)
        .unwrap()
        .map(|file| file.unwrap().path());
    for path in files.chain([site.home.data.clone()]) {
        assert_eq!(
            path.metadata().unwrap().permissions().mode() & 0o077,
            0,
            "{path:?}"
        );
    }
}

#[tokio::test]
async fn a_file_that_was_emptied_does_not_pass_for_a_new_one() {
    for left in [Some(0), Some(1), None] {
        let site = Site::on_sqlite();
        let first = site.open();
        first.commit(&notes(), set("a", "1")).await.unwrap();
        let file = site.home.data.join("store.sqlite");
        let log = file.with_extension("sqlite-wal");
        let logged = fs::read(&log).unwrap();
        fs::remove_file(&file).unwrap();
        left.inspect(|bytes| fs::write(&file, vec![b'S'; *bytes]).unwrap());

        let store = site.open();
        let read = store.get(&notes(), "a").await.unwrap_err();
        let written = store.commit(&notes(), set("a", "2")).await.unwrap_err();
        for error in [read, written].map(|error| error.to_string()) {
            assert!(
                error.contains("store.sqlite has lost its content"),
                "{error}"
            );
        }
        assert_eq!(fs::read(&log).unwrap(), logged);
    }
}
