//! The network: `wasi:http`, `wasi:sockets` and `wasi:tls`, held to a plugin's `net` entries.

mod grants;
pub mod http;
mod resolver;
mod rules;
mod sockets;
mod tls;

use std::sync::Arc;

use cubby_accounts::Account;
use cubby_model::{CallLog, Refusal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::component::{Linker, ResourceTable};
use wasmtime_wasi::sockets::WasiSocketsCtx;
use wasmtime_wasi_http::WasiHttpCtx;
use wasmtime_wasi_tls::WasiTlsCtx;

pub use rules::NetRules;

const SLOTS_PER_CALL: usize = 32;
const SLOTS_PER_PLUGIN: usize = 256;

/// One call's network. The default reaches nothing. What is optional here is made at first use.
#[derive(Default)]
pub struct Net {
    access: Access,
    http: WasiHttpCtx,
    sockets: Option<WasiSocketsCtx>,
    resolved: Option<Arc<sockets::Resolved>>,
    tls: Option<WasiTlsCtx>,
}

pub struct NetView<'a> {
    pub net: &'a mut Net,
    pub table: &'a mut ResourceTable,
}

/// The data of a store that has a network.
pub trait HasNet: Send + 'static {
    fn net(&mut self) -> NetView<'_>;
}

/// What a call may reach, and where it notes what it did.
#[derive(Clone, Default)]
struct Access {
    rules: Arc<NetRules>,
    account: Option<Account>,
    body_limit: u64,
    only_reads: bool,
    call_log: CallLog,
    slots: Option<Arc<Semaphore>>,
}

/// Held by each request, socket, TLS session and lookup while it lasts, so that a plugin can't use
/// up the process's file descriptors.
struct Slot {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Net {
    pub fn new(rules: Arc<NetRules>, body_limit: u64, only_reads: bool, call_log: CallLog) -> Self {
        Self {
            access: Access {
                rules,
                account: None,
                body_limit,
                only_reads,
                call_log,
                slots: None,
            },
            http: WasiHttpCtx::new(),
            sockets: None,
            resolved: None,
            tls: None,
        }
    }

    pub fn with_account(mut self, account: Option<Account>) -> Self {
        self.access.account = account;
        self
    }
}

impl Access {
    fn own_slots(&mut self) -> Arc<Semaphore> {
        let new = || Arc::new(Semaphore::new(SLOTS_PER_CALL));
        Arc::clone(self.slots.get_or_insert_with(new))
    }

    /// A copy that takes its slots from the same call's.
    fn share(&mut self) -> Self {
        Self {
            slots: Some(self.own_slots()),
            ..self.clone()
        }
    }

    /// Refuses instead of waiting: only the plugin could free a slot, and it would be waiting too.
    fn take_slot(&mut self) -> Option<Slot> {
        match [self.own_slots(), Arc::clone(&self.rules.slots)].map(Semaphore::try_acquire_owned) {
            [Ok(call), Ok(plugin)] => Some(Slot {
                _permits: [call, plugin],
            }),
            _ => {
                self.call_log.refused(Refusal::never(
                    "open another request or socket".to_owned(),
                    format!(
                        "A call may have {SLOTS_PER_CALL} open at once, \
                         and all calls of a plugin {SLOTS_PER_PLUGIN}."
                    ),
                ));
                None
            }
        }
    }
}

/// Adds all of `wasi:http`, `wasi:sockets` and `wasi:tls`.
pub fn link<T: HasNet>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    http::link(linker)?;
    sockets::link(linker)
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    #[test]
    fn the_calls_of_a_plugin_share_its_slots() {
        let rules = Arc::<NetRules>::default();
        let call = || Net::new(Arc::clone(&rules), 0, false, CallLog::default()).access;
        let mut slots: Vec<_> = iter::from_fn(|| call().take_slot()).take(1000).collect();
        assert_eq!(slots.len(), SLOTS_PER_PLUGIN);
        slots.pop();
        assert!(call().take_slot().is_some());
    }
}
