//! Accounts as they are stored: a byte for the format, and then the sealed record.
//!
//! They belong to their plugin, in a scope that it can't name, and so are erased with its state.

use std::time::SystemTime;

use cubby_model::Caller;
use cubby_store::{Commit, Lock, Space};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Accounts, Error, Result, Tokens};

const FORMAT: u8 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// None once the service has said that they are void.
    pub tokens: Option<Tokens>,
    /// When the tokens were got, if it was because the service refused those before them.
    pub replaced: Option<SystemTime>,
    /// What the service has asked this caller for, beyond the table's `scopes`.
    #[serde(default)]
    pub more_scopes: Vec<String>,
}

impl Accounts {
    /// Everyone who has connected one.
    pub async fn callers(&self) -> Result<Vec<String>> {
        let space = self.space();
        let entries = self.store.scan(&space, "", None, u32::MAX, u64::MAX);
        Ok(entries.await?.into_iter().map(|entry| entry.key).collect())
    }

    /// Forgets every caller's tokens, without telling the service.
    pub async fn erase(&self) -> Result<()> {
        for caller in self.callers().await? {
            let _lock = self.lock(&caller).await?;
            self.write(&caller, None, None).await?;
        }
        Ok(())
    }

    /// Changes whenever the caller's account does.
    pub async fn version(&self, caller: &Caller) -> Result<Option<u64>> {
        let entry = self.store.get(&self.space(), &caller.to_string()).await?;
        Ok(entry.map(|entry| entry.version))
    }

    /// The record, and the version of its key.
    pub(super) async fn read(&self, caller: &str) -> Result<(Record, u64)> {
        let entry = self.store.get(&self.space(), caller).await?;
        let entry = entry.ok_or(Error::NotConnected)?;
        let Some((&FORMAT, sealed)) = entry.value.split_first() else {
            let why = "the account is from another version of cubby".to_owned();
            return Err(cubby_store::Error::Unavailable(why).into());
        };
        let record = self.key()?.open(sealed, &self.binding(caller));
        Ok((record.ok_or(Error::Sealed)?, entry.version))
    }

    /// With no record, deletes. With a version, fails unless that is still the key's.
    pub(super) async fn write(
        &self,
        caller: &str,
        record: Option<&Record>,
        version: Option<u64>,
    ) -> Result<()> {
        let seal = |record| {
            let sealed = self.key()?.seal(record, &self.binding(caller));
            let sealed = sealed.expect("a record is JSON");
            Ok::<_, Error>([&[FORMAT], &sealed[..]].concat())
        };
        let commit = Commit {
            checks: Vec::from_iter(version.map(|it| (caller.to_owned(), Some(it)))),
            writes: vec![(caller.to_owned(), record.map(seal).transpose()?)],
            ..Commit::default()
        };
        Ok(self.store.commit(&self.space(), commit).await?)
    }

    /// Held for every change, in any process. It is not among the locks that a plugin can take.
    pub(super) async fn lock(&self, caller: &str) -> Result<Lock> {
        let name = format!("{} {caller}", self.plugin);
        Ok(self.store.lock("cubby/accounts", &name).await?)
    }

    fn space(&self) -> Space {
        Space {
            owner: self.plugin.to_string(),
            scope: "accounts".to_owned(),
        }
    }

    /// A record is of no use under another caller's key, nor once the settings would send its
    /// tokens to another place than the person agreed to.
    fn binding(&self, caller: &str) -> String {
        let (net, service) = (self.rule.net.to_string(), &self.rule.service);
        let hosts = service.origins();
        json!([
            "account",
            FORMAT,
            self.plugin,
            caller,
            net,
            hosts,
            service.scopes
        ])
        .to_string()
    }
}
