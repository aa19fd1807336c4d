//! The network, held to a plugin's `net` entries: HTTP, TCP and TLS. Only `p2` knows WASI.

mod grants;
pub mod http;
pub mod p2;
mod resolver;
mod rules;
mod tcp;
mod tls;

use std::sync::Arc;

use cubby_accounts::Account;
use cubby_model::{CallLog, Refusal};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use rules::NetRules;

const MAX_OPEN_PER_CALL: usize = 32;
const MAX_OPEN_PER_PLUGIN: usize = 256;

/// One call's network, which its clones share. The default reaches nothing.
#[derive(Clone)]
pub struct Net {
    rules: Arc<NetRules>,
    account: Option<Account>,
    body_limit: u64,
    only_reads: bool,
    call_log: CallLog,
    permits: Arc<Semaphore>,
    resolved: Arc<tcp::Resolved>,
}

/// Held by each request, socket, TLS session and lookup while it lasts, so that a plugin can't use
/// up the process's file descriptors.
struct Permit {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Default for Net {
    fn default() -> Self {
        Self::new(Arc::default(), 0, false, CallLog::default())
    }
}

impl Net {
    pub fn new(rules: Arc<NetRules>, body_limit: u64, only_reads: bool, call_log: CallLog) -> Self {
        Self {
            rules,
            account: None,
            body_limit,
            only_reads,
            call_log,
            permits: Arc::new(Semaphore::new(MAX_OPEN_PER_CALL)),
            resolved: Arc::default(),
        }
    }

    pub fn with_account(self, account: Option<Account>) -> Self {
        Self { account, ..self }
    }

    /// Refuses instead of waiting: only the plugin could free a permit, and it would be waiting too.
    fn take_permit(&self) -> Option<Permit> {
        match [&self.permits, &self.rules.permits]
            .map(|permits| Arc::clone(permits).try_acquire_owned())
        {
            [Ok(call), Ok(plugin)] => Some(Permit {
                _permits: [call, plugin],
            }),
            _ => {
                self.call_log.refused(Refusal::never(
                    "open another request or socket".to_owned(),
                    format!(
                        "A call may have {MAX_OPEN_PER_CALL} open at once, \
                         and all calls of a plugin {MAX_OPEN_PER_PLUGIN}."
                    ),
                ));
                None
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    #[test]
    fn the_calls_of_a_plugin_share_its_slots() {
        let rules = Arc::<NetRules>::default();
        let call = || Net::new(Arc::clone(&rules), 0, false, CallLog::default());
        let mut permits: Vec<_> = iter::from_fn(|| call().take_permit()).take(1000).collect();
        assert_eq!(permits.len(), MAX_OPEN_PER_PLUGIN);
        permits.pop();
        assert!(call().take_permit().is_some());
    }
}
