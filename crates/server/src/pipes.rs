//! MCP's stdio transport, on a command's pipes.

use std::future::ready;
use std::sync::Arc;

use cubby_model::{CallLog, Listing};
use cubby_sandbox::Pipes;
use cubby_support::executor;
use futures::{Sink, SinkExt, Stream, StreamExt};
use rmcp::model::{
    ClientJsonRpcMessage, CustomResult, RequestId, ServerJsonRpcMessage, ServerResult,
};
use serde_json::{Value, json};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead, FramedWrite};

use crate::connection::Connection;

/// A line that is not MCP goes to the plugin's log. One that is too long ends the server.
pub fn transport(
    pipes: Pipes,
    connection: Arc<Connection>,
) -> (
    impl Sink<ClientJsonRpcMessage, Error = AnyDelimiterCodecError> + Send + Unpin,
    impl Stream<Item = ServerJsonRpcMessage> + Send + Unpin,
) {
    let limit = connection.grants.limits.result_size.max(Listing::MAX_BYTES);
    let lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), b"\n".into(), limit as usize);
    let sink = FramedWrite::new(pipes.stdin, lines.clone())
        .with(|message| ready(Ok(json!(message).to_string())));

    let stream = FramedRead::new(pipes.stdout, lines).filter_map(move |line| {
        let connection = connection.clone();
        async move {
            let Ok(line) = line else {
                connection.stop_for_long_line();
                return None;
            };
            let log = connection.activity.log.clone();
            let message =
                executor::unblock_if_long(line.len(), move || parse_or_log(&line, &log)).await;
            connection.unless_notice(message?)
        }
    });
    (sink, stream.boxed())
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
