//! Ends a running call once what it runs on is taken away, or the server has to stop.

use std::collections::HashSet;
use std::future;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cubby_catalog::Plugin;
use cubby_model::{CallLog, Caller, Tool};
use cubby_store::Store;
use smol_str::SmolStr;
use tokio::sync::Mutex;
use tokio::task::coop::unconstrained;
use tokio_util::sync::CancellationToken;

use super::Gate;
use super::tokens::Tokens;

/// Access that is taken away is promised to end within a second.
const PAUSE: Duration = Duration::from_millis(200);

pub struct Watchdog {
    stopping: CancellationToken,
    tokens: Tokens,
    /// The names that have a token, and when that was asked. All running calls share one question.
    names: Mutex<Option<(HashSet<SmolStr>, Instant)>>,
}

impl Watchdog {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            stopping: CancellationToken::new(),
            tokens: Tokens::new(store),
            names: Mutex::default(),
        }
    }

    async fn token_revoked(&self, caller: &Caller) {
        let Caller::Token(name) = caller else {
            return future::pending().await;
        };
        loop {
            let since = Instant::now();
            pause().await;
            let mut names = self.names.lock().await;
            if names.as_ref().is_none_or(|(_, asked)| *asked < since) {
                let asked = Instant::now();
                // An outage of the store is no revocation.
                let tokens = self.tokens.list().await.ok();
                *names = tokens.map(|all| (all.into_iter().map(|it| it.name).collect(), asked));
            }
            if names.as_ref().is_some_and(|(all, _)| !all.contains(name)) {
                return;
            }
        }
    }
}

impl Gate {
    /// Cancelled once the server can wait no longer for its calls.
    pub fn stopping(&self) -> &CancellationToken {
        &self.watchdog.stopping
    }

    /// Waits until a call has to end, and says why. Goes on from "`plugin` was stopped: ".
    pub(super) async fn reason_to_stop(
        &self,
        plugin: &Plugin,
        tool: Option<&Tool>,
        caller: &Caller,
        call_log: &CallLog,
    ) -> String {
        let revoked = async {
            loop {
                pause().await;
                if let Some(revocation) = self.catalog.revocation(plugin, tool, caller) {
                    return revocation.to_string();
                }
            }
        };
        // A call that has nothing to report ends with its request.
        let has_to_report = async {
            self.stopping().cancelled().await;
            while call_log.read(|log| log.effects.is_empty()) {
                pause().await;
            }
        };
        tokio::select! {
            why = revoked => why,
            () = self.watchdog.token_revoked(caller) => "its caller's token has ended".to_owned(),
            () = has_to_report => "cubby had to stop before it ended".to_owned(),
        }
    }
}

/// Unconstrained, or a plugin that uses up the task's budget at every poll would never be stopped.
async fn pause() {
    unconstrained(tokio::time::sleep(PAUSE)).await;
}
