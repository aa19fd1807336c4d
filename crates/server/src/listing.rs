//! Asks a server what it offers.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use cubby_backend::LoadError;
use cubby_model::{
    CallLog, Caller, Exceeded, Listing, Manifest, Object, Question, Request, Workspace,
};
use cubby_sandbox::{Command, RunError};
use cubby_support::executor;
use futures::FutureExt;
use serde::de::DeserializeOwned;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::connection::{Connection, Ending};
use crate::instance::Instance;
use crate::messages::{WrittenLink, WrittenPrompt, WrittenTool};
use crate::request::RequestError;

/// Between two listings of a running server, however often it announces a change.
const RELIST_PAUSE: Duration = Duration::from_millis(500);

/// Starts the server for the local caller, lists, and ends it. Any failure may be one of its
/// settings or of a service, so none is final.
pub async fn describe(command: Command, call_log: &CallLog) -> Result<Listing, LoadError> {
    let grants = command.grants().clone();
    let everything = json!({"elicitation": {"form": {}, "url": {}}, "sampling": {}, "roots": {"listChanged": true}});
    let request = Request {
        capabilities: to_raw_value(&everything).ok().map(Arc::from),
        ..Request::new(Caller::Local, Workspace::None)
    };
    let instance = Instance::start(Arc::new(command), &request);
    let (connection, (time, _)) = (&instance.connection, grants.time_limit(&request));
    let guard = connection.activity.open(call_log, None);
    let listing = async {
        let listing = list(connection).await?;
        // Some servers add tools once they know what the client offers.
        match connection.lists_changed.notified().now_or_never() {
            Some(()) => list(connection).await,
            None => Ok(listing),
        }
    };
    let listing = tokio::select! {
        listing = timeout(time, listing) => listing.unwrap_or(Err(Exceeded::ListingTime(time).into())),
        never = answer_for_no_client(connection) => match never {},
    };
    drop(guard);
    listing.map_err(|error| {
        let mut reason = format!("cubby started it as an MCP server, but {error}");
        call_log.read(|log| {
            for refusal in log.refusals.iter().chain(&log.refused_lookups) {
                reason = format!("{reason}\n{}", refusal.explain(&grants.plugin));
            }
        });
        LoadError::Transient(reason)
    })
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
        let wanted = json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
        let _listening = match connection.is_stateless().await {
            true => (connection
                .send(
                    "subscriptions/listen",
                    json!({"notifications": wanted}),
                    Object::new(),
                )
                .await)
                .ok(),
            false => None,
        };
        loop {
            connection.lists_changed.notified().await;
            let running = connection.activity.demand();
            let grants = &connection.grants;
            let time = grants.config.time_limit(&grants.limits);
            if let Ok(Ok(listing)) = timeout(time, list(&connection)).await {
                let grants = grants.clone();
                executor::unblock(move || grants.announcer.relisted(listing)).await;
            }
            drop(running);
            sleep(RELIST_PAUSE).await;
        }
    };
    tokio::select! {
        () = following => {}
        _ = connection.ended() => {}
    }
}

async fn list(connection: &Arc<Connection>) -> Result<Listing, RunError> {
    let peer = connection.peer().await.map_err(failure)?;
    let info = json!(peer.peer_info());
    let offers = |pointer| {
        info["capabilities"]
            .pointer(pointer)
            .is_some_and(|it| *it != false)
    };
    let text = |value: &Value| value.as_str().map(str::to_owned);
    let mut lister = Lister {
        connection,
        bytes_left: Listing::MAX_BYTES,
        unserved: Vec::new(),
    };
    let mut listing = Listing {
        manifest: Manifest {
            version: text(&info["serverInfo"]["version"]).unwrap_or_default(),
            description: text(&info["serverInfo"]["description"]).unwrap_or_default(),
            instructions: text(&info["instructions"]),
            needs: Vec::new(),
        },
        is_server: true,
        has_completions: offers("/completions"),
        takes_subscriptions: offers("/resources/subscribe"),
        ..Listing::default()
    };
    if offers("/tools") {
        listing.tools = lister.all::<WrittenTool, _>("tools/list", "tools").await?;
    }
    if offers("/prompts") {
        listing.prompts = lister
            .all::<WrittenPrompt, _>("prompts/list", "prompts")
            .await?;
    }
    if offers("/resources") {
        let templates =
            lister.all::<WrittenLink, _>("resources/templates/list", "resourceTemplates");
        listing.templates = templates.await?;
        // They may be too many, or need a service that is down. Then each list asks the server.
        listing.resources = lister
            .all::<WrittenLink, _>("resources/list", "resources")
            .await
            .ok();
        listing.has_resources = true;
    }
    listing.unserved = lister.unserved;
    Ok(listing)
}

struct Lister<'a> {
    connection: &'a Arc<Connection>,
    bytes_left: u64,
    unserved: Vec<String>,
}

impl Lister<'_> {
    /// The entries on all pages, less those that are not of MCP's form `W`.
    async fn all<W, T>(&mut self, method: &str, field: &str) -> Result<Vec<T>, RunError>
    where
        W: DeserializeOwned + Into<T>,
    {
        let (mut entries, mut params) = (Vec::new(), json!({}));
        loop {
            let mut page = match self.connection.request(method, params).await {
                Ok(Value::Object(page)) => page,
                Ok(_) => return Err(RunError::Malformed(format!("its {method} is no object"))),
                // Servers declare more than they implement.
                Err(error) if error.is_unknown_method() => return Ok(entries),
                Err(RequestError::Refused(error)) => {
                    return Err(RunError::Rejected(format!(
                        "its {method} failed: {:.500}",
                        error.message
                    )));
                }
                Err(RequestError::Ended(ending)) => return Err(failure(ending)),
            };
            let bytes = json!(page).to_string().len() as u64;
            self.bytes_left = (self.bytes_left.checked_sub(bytes))
                .ok_or_else(|| RunError::Rejected("its lists are longer than 4 MiB".into()))?;
            for entry in page
                .get_mut(field)
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                match W::deserialize(&*entry) {
                    Ok(written) => entries.push(written.into()),
                    Err(why) => self.unserved.push(format!(
                        "{:.100} in {method}: {:.200}",
                        entry["name"].to_string(),
                        why.to_string()
                    )),
                }
            }
            match page.remove("nextCursor") {
                Some(Value::String(cursor)) if !cursor.is_empty() => {
                    params = json!({"cursor": cursor})
                }
                _ => return Ok(entries),
            }
        }
    }
}

fn failure(ending: Ending) -> RunError {
    match ending {
        Ending::Failed(error) => error,
        other => RunError::Host(other.to_string()),
    }
}
