//! `cubby:plugin/state`: a plugin's own space in the store.

use std::collections::HashMap;
use std::sync::Arc;

use cubby_config::StateScope;
use cubby_model::Refusal;
use cubby_store::{Commit, Space};
use wasmtime::component::{HasSelf, Linker};

use super::bindings::cubby::plugin::state::{self, Check, Entry, Error, Write};
use super::{Capabilities, HasCapabilities, Served, files};

/// Every store can index a key of this length.
const MAX_KEY_BYTES: usize = 1024;
const MAX_LOCKS: usize = 64;
/// Room for any path.
const MAX_LOCK_NAME_BYTES: usize = 8192;
/// What one `scan` may hold in the host's memory.
const MAX_SCAN_BYTES: u64 = 16 << 20;

/// The locks that a call holds until it ends, by name.
pub(super) type Locks = HashMap<String, cubby_store::Lock>;

/// The outer error traps; the inner one goes to the plugin.
type HostResult<T> = wasmtime::Result<Result<T, Error>>;

pub(super) fn link<T: HasCapabilities>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    state::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)
}

impl Capabilities {
    /// A command has no state, as it runs with its grants before it is even installed.
    fn stateful(&self) -> Option<&Served> {
        self.call.served.as_ref().filter(|_| self.command.is_none())
    }

    /// Locks guard files too, and by now another call may be at them.
    pub(super) fn drop_files_if_a_lock_is_lost(&mut self) {
        if check_held(&self.call.locks).is_err() {
            self.call.files = Some(Box::default());
            let why = "It held a lock that was lost with the connection to cubby's store.";
            self.call
                .log
                .refused(Refusal::never("go on using files".into(), why));
        }
    }
}

impl state::Host for Capabilities {
    async fn get(&mut self, key: String) -> HostResult<Option<Entry>> {
        let (served, locks) = (self.stateful(), &self.call.locks);
        Ok(async {
            let (served, space) = space_of(served)?;
            let entry = served.grants.store.get(&space, &key).await?;
            check_held(locks)?;
            Ok(entry.map(Entry::from))
        }
        .await)
    }

    async fn scan(
        &mut self,
        prefix: String,
        after: Option<String>,
        limit: u32,
    ) -> HostResult<Vec<Entry>> {
        let (served, locks) = (self.stateful(), &self.call.locks);
        Ok(async {
            let (served, space) = space_of(served)?;
            let store = &served.grants.store;
            let entries = store
                .scan(&space, &prefix, after.as_deref(), limit, MAX_SCAN_BYTES)
                .await?;
            check_held(locks)?;
            Ok(entries.into_iter().map(Entry::from).collect())
        }
        .await)
    }

    async fn commit(&mut self, checks: Vec<Check>, writes: Vec<Write>) -> HostResult<()> {
        // Noted ahead, as a commit may be made though its call is stopped while it waits.
        let was_changed = self.call.log.changed_state(!writes.is_empty());
        let committed = commit(self.stateful(), &self.call.locks, checks, writes).await;
        if matches!(
            committed,
            Err(Error::Conflict | Error::ReadOnly | Error::OverQuota)
        ) && !was_changed
        {
            self.call.log.unchanged_state();
        }
        let why = match committed {
            Err(Error::ReadOnly) => "This call may only read.",
            Err(Error::OverQuota) => {
                "Its state is full. The limit is `limits.state_size` in cubby.toml."
            }
            _ => return Ok(committed),
        };
        self.call
            .log
            .refused(Refusal::never("change its state".into(), why));
        Ok(committed)
    }

    async fn lock(&mut self, name: String) -> HostResult<()> {
        let super::CallState { served, locks, .. } = &mut self.call;
        Ok(lock(
            served.as_ref().filter(|_| self.command.is_none()),
            locks,
            name,
        )
        .await)
    }
}

async fn commit(
    served: Option<&Served>,
    locks: &Locks,
    checks: Vec<Check>,
    writes: Vec<Write>,
) -> Result<(), Error> {
    let (served, space) = space_of(served)?;
    if served.read_only && !writes.is_empty() {
        return Err(Error::ReadOnly);
    }
    writes
        .iter()
        .try_for_each(|write| check_length("a key", &write.key, MAX_KEY_BYTES))?;
    let grants = served.grants.clone();
    let commit = Commit {
        checks: checks
            .into_iter()
            .map(|check| (check.key, check.version))
            .collect(),
        writes: writes
            .into_iter()
            .map(|write| (write.key, write.value))
            .collect(),
        expires: None,
        quota: Some(served.grants.limits.state_size),
        precondition: Some(Arc::new(move || !grants.installation.has_ended())),
    };
    let (store, held) = (&served.grants.store, Vec::from_iter(locks.values()));
    Ok(store.commit_holding(&space, commit, &held).await?)
}

async fn lock(served: Option<&Served>, locks: &mut Locks, name: String) -> Result<(), Error> {
    let grants = &served.ok_or_else(stateless)?.grants;
    if locks.contains_key(&name) {
        return check_held(locks);
    }
    check_length("a lock's name", &name, MAX_LOCK_NAME_BYTES)?;
    if locks.len() == MAX_LOCKS {
        return Err(Error::Unavailable(format!(
            "a call can hold {MAX_LOCKS} locks at most"
        )));
    }
    let lock = grants.store.lock(grants.plugin.as_str(), &name).await?;
    locks.insert(name, lock);
    check_held(locks)
}

/// A call that has lost a lock gets nothing more from its state.
fn check_held(locks: &Locks) -> Result<(), Error> {
    Ok(locks.values().try_for_each(cubby_store::Lock::check)?)
}

/// The scope's text is part of the stored format.
fn space_of(served: Option<&Served>) -> Result<(&Served, Space), Error> {
    let served = served.ok_or_else(stateless)?;
    let scope = match served.grants.config.state {
        StateScope::Caller => served.request.caller.to_string(),
        StateScope::Shared => "shared".to_owned(),
        StateScope::Workspace => {
            let mut roots = files::workspace_paths(&served.request.workspace).map_err(|why| {
                let remedy = match why {
                    files::NoWorkspace::Unknown { .. } => format!(". {}", why.remedy()),
                    _ => String::new(),
                };
                Error::Unavailable(format!(
                    "its state is kept by workspace, and there is none: {why}{remedy}"
                ))
            })?;
            roots.sort();
            format!("workspace:{}", serde_json::Value::from(roots))
        }
    };
    let owner = served.grants.plugin.to_string();
    Ok((served, Space { owner, scope }))
}

fn stateless() -> Error {
    Error::Unavailable(
        "a plugin has no state while it describes itself, and a server has none".into(),
    )
}

fn check_length(what: &str, text: &str, limit: usize) -> Result<(), Error> {
    if text.len() > limit {
        return Err(Error::Unavailable(format!(
            "{what} can have {limit} bytes at most"
        )));
    }
    Ok(())
}

impl From<cubby_store::Entry> for Entry {
    fn from(
        cubby_store::Entry {
            key,
            value,
            version,
        }: cubby_store::Entry,
    ) -> Self {
        Self {
            key,
            value,
            version,
        }
    }
}

impl From<cubby_store::Error> for Error {
    fn from(error: cubby_store::Error) -> Self {
        match error {
            cubby_store::Error::Conflict => Self::Conflict,
            cubby_store::Error::OverQuota => Self::OverQuota,
            cubby_store::Error::Unavailable(why) => Self::Unavailable(why),
        }
    }
}
