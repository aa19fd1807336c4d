//! Reads one message from a server, however it came, and acts on what the server says unasked.

use std::sync::atomic::Ordering;

use bytes::Bytes;
use cubby_model::{CallLog, Level, ListKind, Listing, MAX_NOTICE_BYTES, Progress};
use cubby_sandbox::RunError;
use cubby_support::executor;
use rmcp::model::{
    CustomResult, JsonRpcMessage, RequestId, ServerJsonRpcMessage, ServerNotification, ServerResult,
};
use serde_json::Value;

use crate::connection::{Connection, Ending};

/// The replies to a server's own requests wait in the host's memory until it reads them.
const MAX_UNANSWERED: usize = 1024;
/// Each of those replies repeats an id.
const MAX_ID_BYTES: usize = 256;

impl Connection {
    pub fn max_message_bytes(&self) -> usize {
        self.grants.limits.result_size.max(Listing::MAX_BYTES) as usize
    }

    /// What is not MCP goes to the plugin's log, and a notification is acted on at once.
    pub async fn receive(&self, text: Bytes) -> Option<ServerJsonRpcMessage> {
        let log = self.activity.log.clone();
        let parsed = executor::unblock_if_long(text.len(), move || parse_or_log(&text, &log));
        self.unless_notice(parsed.await?)
    }

    /// Acts on a notification here, as rmcp would let the result that follows it overtake it.
    fn unless_notice(&self, message: ServerJsonRpcMessage) -> Option<ServerJsonRpcMessage> {
        if matches!(message, JsonRpcMessage::Request(_))
            && self.unanswered.fetch_add(1, Ordering::Relaxed) >= MAX_UNANSWERED
        {
            let why = "it sends requests and does not read the answers";
            self.stop(Ending::Failed(RunError::Malformed(why.into())));
            return None;
        }
        let JsonRpcMessage::Notification(notice) = &message else {
            return Some(message);
        };
        let (announcer, plugin) = (&self.grants.announcer, &self.grants.plugin);
        match &notice.notification {
            ServerNotification::ProgressNotification(notice) => {
                let progress = Progress {
                    done: notice.params.progress,
                    total: notice.params.total,
                    message: notice.params.message.clone(),
                };
                self.activity
                    .progress(&notice.params.progress_token, progress);
            }
            #[expect(deprecated)]
            ServerNotification::LoggingMessageNotification(notice) => {
                use rmcp::model::LoggingLevel;
                let level = match notice.params.level {
                    LoggingLevel::Debug => Level::Debug,
                    LoggingLevel::Info => Level::Info,
                    LoggingLevel::Notice => Level::Notice,
                    LoggingLevel::Warning => Level::Warning,
                    LoggingLevel::Critical => Level::Critical,
                    LoggingLevel::Alert => Level::Alert,
                    LoggingLevel::Emergency => Level::Emergency,
                    _ => Level::Error,
                };
                match &notice.params.data {
                    Value::String(text) => self.activity.logged(plugin, level, text),
                    data => self.activity.logged(plugin, level, &data.to_string()),
                }
            }
            ServerNotification::ResourceUpdatedNotification(notice)
                if notice.params.uri.len() <= MAX_NOTICE_BYTES =>
            {
                announcer.resource_updated(&self.caller, &notice.params.uri);
            }
            ServerNotification::ResourceListChangedNotification(_) => {
                announcer.list_changed(ListKind::Resources);
            }
            ServerNotification::ToolListChangedNotification(_)
            | ServerNotification::PromptListChangedNotification(_) => {
                self.lists_changed.notify_one();
            }
            // A change that came before the subscription began is announced to nobody.
            ServerNotification::SubscriptionsAcknowledgedNotification(notice)
                if notice.params.notifications.tools_list_changed == Some(true) =>
            {
                self.lists_changed.notify_one();
            }
            ServerNotification::CancelledNotification(_) => return Some(message),
            _ => {}
        }
        None
    }
}

fn parse_or_log(line: &[u8], log: &CallLog) -> Option<ServerJsonRpcMessage> {
    let message = parse(line);
    if message.is_none() {
        log.printed(line);
        log.printed(b"\n");
    }
    message
}

fn parse(line: &[u8]) -> Option<ServerJsonRpcMessage> {
    let json = serde_json::from_slice(line).ok()?;
    let mut message = match cubby_schema::parse(json) {
        Ok(message) => message,
        Err(why) => return unreadable(line, &why),
    };
    if message["id"]
        .as_str()
        .is_some_and(|id| id.len() > MAX_ID_BYTES)
    {
        return None;
    }
    let is_handshake = |result: &Value| {
        (result
            .get("protocolVersion")
            .or(result.get("supportedVersions")))
        .is_some()
    };
    // rmcp would guess a result's type from its fields, and drop those that it doesn't know.
    if let Some(result) = message.get_mut("result").filter(|it| !is_handshake(it)) {
        let result = ServerResult::CustomResult(CustomResult(result.take()));
        let id = serde_json::from_value(message["id"].take()).ok()?;
        return Some(ServerJsonRpcMessage::response(result, id));
    }
    serde_json::from_value(message).ok()
}

/// Fails the request that `line` answers, which would else wait until its time is over.
fn unreadable(line: &[u8], why: &cubby_schema::ValueError) -> Option<ServerJsonRpcMessage> {
    #[derive(serde::Deserialize)]
    struct Response {
        id: RequestId,
        #[serde(rename = "result")]
        _result: serde::de::IgnoredAny,
    }
    let Response { id, .. } = serde_json::from_slice(line).ok()?;
    let message = format!("The server's result can't be read: {why}");
    let error = rmcp::ErrorData::internal_error(message, None);
    Some(ServerJsonRpcMessage::error(error, Some(id)))
}
