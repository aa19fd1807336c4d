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
