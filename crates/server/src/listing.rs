//! Asks a server what it offers: when it is described, and again when it says that this has changed.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use cubby_model::{CallLog, Caller, Exceeded, Object, Question, Request, Workspace};
use cubby_support::executor;
use futures::FutureExt;
use serde_json::json;
use serde_json::value::to_raw_value;
use tokio::time::{sleep, timeout};

use crate::connection::{Connection, Ending};
use crate::instance::Instance;
use crate::lists::Lists;
use crate::remote;
use crate::server::Server;

/// Between two listings of a running server, however often it announces a change.
const RELIST_PAUSE: Duration = Duration::from_millis(500);
/// A server runs for this long at most to be listed again, with no call open.
const RELIST_LIMIT: Duration = Duration::from_secs(10);

/// Starts the server for the local caller, lists, and ends it.
pub async fn list_once(server: Arc<Server>, call_log: &CallLog) -> Result<Lists, Ending> {
    let everything = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {"listChanged": true}});
    let request = Request {
        capabilities: to_raw_value(&everything).ok().map(Arc::from),
        ..Request::new(Caller::Local, Workspace::None)
    };
    let (time, _) = server.grants.time_limit(&request);
    let (instance, _demand) = Instance::start(server, &request);
    let connection = &instance.connection;
    let _running = connection.activity.open(call_log, None);
    let lists = async {
        let lists = Lists::fetch(connection).await?;
        // Some servers add tools once they know what the client offers.
        match connection.lists_changed.notified().now_or_never() {
            Some(()) => Lists::fetch(connection).await,
            None => Ok(lists),
        }
    };
    let late = Ending::Failed(Exceeded::ListingTime(time).into());
    tokio::select! {
        lists = timeout(time, lists) => lists.unwrap_or(Err(late)),
        never = answer_for_no_client(connection) => match never {},
    }
}

/// `reason`, and below it each thing that the server was refused.
pub fn with_refusals(mut reason: String, server: &Server, call_log: &CallLog) -> String {
    call_log.read(|log| {
        for refusal in log.refusals.iter().chain(&log.refused_lookups) {
            reason = format!("{reason}\n{}", refusal.explain(&server.grants.plugin));
        }
    });
    reason
}

async fn answer_for_no_client(connection: &Connection) -> Infallible {
    loop {
        let asked = connection.inbox.next().await;
        if let (Question::Roots, Ok(none)) = (asked.question, to_raw_value(&json!({"roots": []}))) {
            drop(asked.answer.send(none));
        }
    }
}

/// Passes on a running server's lists whenever it says that they have changed.
pub async fn follow_changes(connection: Arc<Connection>) {
    let following = async {
        // What made a handshake fail belongs in the log of the call, and not of a listing.
        if connection.peer().await.is_err() {
            return;
        }
        let wanted = json!({"notifications": {
            "toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true,
        }});
        let _listening = match connection.is_stateless().await {
            true => connection
                .send("subscriptions/listen", wanted, Object::new())
                .await
                .ok(),
            false => None,
        };
        loop {
            connection.lists_changed.notified().await;
            let (activity, call_log) = (&connection.activity, CallLog::default());
            let running = activity.open(&call_log, None);
            let mut further_calls = activity.further_calls();
            let lists = timeout(RELIST_LIMIT, Lists::fetch(&connection)).await;
            drop(running);
            let (server, lists) = (connection.server.clone(), lists.ok().and_then(Result::ok));
            executor::unblock(move || publish(&server, lists, &call_log)).await;
            sleep(RELIST_PAUSE).await;
            // Else a server could keep itself running, by announcing a change during each listing.
            if !connection.server.is_remote() && !activity.has_open_call() {
                drop(further_calls.changed().await);
            }
        }
    };
    tokio::select! {
        () = following => {}
        _ = connection.ended() => {}
    }
}

fn publish(server: &Server, lists: Option<Lists>, call_log: &CallLog) {
    let grants = &server.grants;
    let listing = lists.map(|lists| match server.is_remote() {
        true => remote::take_in(lists, server, call_log),
        false => lists.listing(),
    });
    grants.announcer.record_listing(call_log);
    if let Some(listing) = listing {
        *server.listing.lock() = Arc::new(listing.clone());
        grants.announcer.relisted(listing);
    }
}
