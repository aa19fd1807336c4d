//! MCP's stdio transport, on a command's pipes.

use std::future::ready;
use std::io;
use std::sync::Arc;

use cubby_model::Request;
use cubby_sandbox::{Command, RunError};
use futures::{FutureExt, SinkExt, StreamExt};
use serde_json::json;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead, FramedWrite};

use crate::connection::{Connection, Ending};
use crate::server::Transport;

/// Starts an instance of `command`. A line that is too long ends it.
pub async fn start(
    command: &Command,
    request: &Request,
    connection: Arc<Connection>,
) -> Result<Transport, RunError> {
    let (pipes, running) = command
        .start(request, connection.activity.controls())
        .await?;
    let limit = connection.max_message_bytes();
    let lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), b"\n".into(), limit);
    let sink = FramedWrite::new(pipes.stdin, lines.clone());
    let sink = SinkExt::<String>::sink_map_err(sink, io::Error::other)
        .with(|message| ready(Ok(json!(message).to_string())));

    let stream = FramedRead::new(pipes.stdout, lines).filter_map(move |line| {
        let connection = connection.clone();
        async move {
            let line = line.inspect_err(|_| connection.stop_for_long_line()).ok()?;
            connection.receive(line).await
        }
    });
    Ok(Transport {
        sink: Box::pin(sink),
        stream: stream.boxed(),
        running: running.map(Ending::Failed).boxed(),
    })
}
