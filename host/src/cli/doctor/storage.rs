//! Whether the store and the cache can keep what they are given.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use cubby_catalog::Snapshot;
use cubby_config::Home;
use cubby_platform::disk;
use cubby_store::{Commit, Space, Store};

use super::finding::Finding;
use crate::cli::output;

const TIMEOUT: Duration = Duration::from_mins(1);

pub async fn store(store: &dyn Store) -> Finding {
    const SUBJECT: &str = "store";
    let tried = tokio::time::timeout(TIMEOUT, write_and_read(store)).await;
    match tried.context("it does not answer").flatten() {
        Ok(()) => Finding::ok(SUBJECT, "it can be written and read"),
        Err(error) => Finding::problem(SUBJECT, format_args!("{error:#}")).fix(
            "see that cubby may reach and write it, and that it has room. If it is damaged, stop \
             cubby and restore a backup",
        ),
    }
}

async fn write_and_read(store: &dyn Store) -> anyhow::Result<()> {
    const KEY: &str = "probe";
    store.verify().await?;
    let space = Space {
        owner: "cubby/doctor".to_owned(),
        scope: String::new(),
    };
    let commit = Commit {
        writes: vec![(KEY.to_owned(), Some(Vec::new()))],
        expires: Some(SystemTime::now() + TIMEOUT),
        ..Commit::default()
    };
    store.commit(&space, commit).await?;
    ensure!(store.get(&space, KEY).await?.is_some(), "it lost a write");
    Ok(())
}

pub fn cache(home: &Home, snapshot: &Snapshot) -> Finding {
    const SUBJECT: &str = "cache";
    let (code, folder) = (home.cache.join("code"), home.cache.display());
    if let Err(error) = disk::create_private_dir(&code).and_then(|()| tempfile::tempfile_in(&code))
    {
        let message = format_args!("{folder} can't be written, so every start compiles: {error}");
        return Finding::problem(SUBJECT, message).fix("delete it, or let cubby write there");
    }
    let cached = cubby_catalog::cached_code(home);
    let size = ByteSize(cached.iter().map(|code| code.size).sum());
    let limit = ByteSize(snapshot.config.limits.cache_size);
    let digests: HashSet<_> = cached.iter().map(|code| &code.digest).collect();
    let plugins = snapshot.plugins.values();
    let uncached = plugins.filter(|plugin| !digests.contains(&plugin.digest));
    let uncached = output::list(uncached.map(|plugin| &plugin.name));
    if uncached.is_empty() {
        return Finding::ok(SUBJECT, format_args!("{size} of {limit} in {folder}"));
    }
    let message = format_args!("it lacks the code of {uncached}, so a first call has to compile");
    Finding::warning(SUBJECT, message).fix(format_args!(
        "if that goes on, raise `limits.cache_size` in cubby.toml from {limit}"
    ))
}
