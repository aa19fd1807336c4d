//! Sends one message, and reads its answer. A request that may have run is never sent again.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use cubby_support::executor;
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method, StatusCode};
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, RequestId};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::{SESSION, Session, UNWATCHED_LIMIT};
use crate::connection::Ending;
use crate::remote::client::{Response, media_type, whole};
use crate::remote::events::{Cursor, Events};
use crate::remote::{Failure, headers};

const JSON: &str = "application/json";
const MAX_ERROR_BYTES: usize = 64 << 10;
/// How often in a row an answer's stream is taken up again in vain.
const MAX_RESUMPTIONS: usize = 3;
/// A stream that is read to its end leaves its connection for the next request.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);
const RELISTEN_PAUSE: Duration = Duration::from_secs(5);

/// An answer with an HTTP status of failure.
pub struct Rejection {
    pub status: StatusCode,
    body: Bytes,
}

#[derive(Deserialize)]
struct ErrorReply {
    error: ErrorData,
}

impl Rejection {
    pub async fn of(response: Response) -> Self {
        let status = response.status();
        let is_page = media_type(&response) == "text/html";
        let body = whole(response, MAX_ERROR_BYTES).await.ok();
        let body = body.filter(|_| !is_page).unwrap_or_default();
        Self { status, body }
    }

    fn error(&self) -> Option<ErrorData> {
        let reply = serde_json::from_slice::<ErrorReply>(&self.body);
        reply.ok().map(|reply| reply.error)
    }

    /// MCP says 404, but servers that follow its SDKs' examples say 400.
    pub fn means_no_session(&self) -> bool {
        let says_so = || {
            String::from_utf8_lossy(&self.body)
                .to_lowercase()
                .contains("session")
        };
        let is_of_method = |error: ErrorData| error.code == ErrorCode::METHOD_NOT_FOUND;
        match self.status {
            StatusCode::NOT_FOUND => !self.error().is_some_and(is_of_method),
            status => status == StatusCode::BAD_REQUEST && says_so(),
        }
    }
}

impl From<Rejection> for Failure {
    fn from(Rejection { status, body }: Rejection) -> Self {
        let text = format!("{:.300}", String::from_utf8_lossy(&body).trim());
        Self::Status { status, text }
    }
}

impl Session {
    /// An error ends the session. Any other failure is this request's alone.
    pub(super) async fn request(self: Arc<Self>, message: Value) -> Result<(), Failure> {
        let Ok(id) = RequestId::deserialize(&message["id"]) else {
            return Ok(());
        };
        let method = message["method"].as_str().unwrap_or_default();
        let failure = loop {
            match self.exchange(&message, &id).await {
                Ok(()) => return Ok(()),
                // Listening changes nothing, so it can be asked for again.
                Err(failure) if method == "subscriptions/listen" && failure.may_pass() => {
                    sleep(RELISTEN_PAUSE).await;
                }
                Err(failure) => break failure,
            }
        };
        let is_final = match (method, &failure) {
            // An older server takes `server/discover` for anything at all.
            ("server/discover", Failure::Status { .. } | Failure::NotMcp(_) | Failure::Broken) => {
                false
            }
            ("server/discover" | "initialize", _) => true,
            _ => self.is_probe && failure.challenge().is_some(),
        };
        if is_final {
            return Err(failure);
        }
        let text = format!("{} {failure}", self.connection.grants.plugin);
        self.fail(id, ErrorData::internal_error(text, None)).await;
        Ok(())
    }

    /// For a notification, or the reply to a server's request. Nothing waits to hear how it went.
    pub(super) async fn notify(&self, message: &Value) {
        let session = self.id.borrow().clone();
        let sent =
            async { whole(self.post(message, session.as_ref()).await?, MAX_ERROR_BYTES).await };
        drop(timeout(UNWATCHED_LIMIT, sent).await);
    }

    async fn exchange(&self, message: &Value, id: &RequestId) -> Result<(), Failure> {
        let mut may_renew = true;
        let rejection = loop {
            let session = self.settled_id().await;
            let response = self.post(message, session.as_ref()).await?;
            if response.status().is_success() {
                return self.read_answer(message, response, id).await;
            }
            let rejection = Rejection::of(response).await;
            if !(may_renew && session.is_some() && rejection.means_no_session()) {
                break rejection;
            }
            may_renew = false;
            self.renew(session).await?;
        };
        // The stream of such a session may be dead without a sign of it.
        if self.post_url.get().is_some() && rejection.means_no_session() {
            let ending = Ending::Remote(Failure::SessionLost);
            self.connection.stop(ending);
            return Err(Failure::SessionLost);
        }
        let is_refused_post = matches!(rejection.status.as_u16(), 400 | 404 | 405);
        match rejection.error() {
            Some(error) => self.fail(id.clone(), error).await,
            None if message["method"] == "initialize" && is_refused_post => {
                return self.serve_over_sse(message, rejection).await;
            }
            None => return Err(rejection.into()),
        }
        Ok(())
    }

    pub(super) async fn post(
        &self,
        message: &Value,
        session: Option<&HeaderValue>,
    ) -> Result<Response, Failure> {
        let mut headers = self.headers(session);
        headers.extend(headers::mirroring(
            message,
            &self.connection.server.listing(),
        ));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static(JSON));
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        let body = message.to_string().into();
        self.client
            .send(Method::POST, self.post_url.get(), headers, body)
            .await
    }

    async fn read_answer(
        &self,
        request: &Value,
        response: Response,
        id: &RequestId,
    ) -> Result<(), Failure> {
        if self.post_url.get().is_some() {
            // The answer comes on the session's one stream.
            return whole(response, MAX_ERROR_BYTES).await.map(drop);
        }
        if request["method"] == "initialize" {
            self.id
                .send_replace(response.headers().get(SESSION).cloned());
        }
        let max_bytes = self.connection.max_message_bytes();
        if media_type(&response) == JSON {
            return match self
                .deliver(whole(response, max_bytes).await?, Some(id))
                .await
            {
                true => Ok(()),
                false => Err(Failure::NotMcp(
                    "JSON that is no answer to the request".into(),
                )),
            };
        }
        let (mut events, mut cursor) = (Events::of(response, max_bytes)?, Cursor::default());
        let mut in_vain = 0;
        loop {
            let before = cursor.last_id.clone();
            if self.relay(&mut events, &mut cursor, Some(id)).await? {
                let rest = async move { while let Ok(Some(_)) = events.next(&mut cursor).await {} };
                executor::handle().spawn(timeout(DRAIN_LIMIT, rest));
                return Ok(());
            }
            if cursor.last_id != before {
                in_vain = 0;
            }
            events = loop {
                if cursor.last_id.is_none() || in_vain == MAX_RESUMPTIONS {
                    return Err(Failure::Broken);
                }
                in_vain += 1;
                sleep(cursor.pause).await;
                if let Ok(Ok(events)) = self.open_stream(&cursor).await {
                    break events;
                }
            };
        }
    }

    /// The session's id, once no renewal is under way.
    async fn settled_id(&self) -> Option<HeaderValue> {
        let _settled = self.renewal.lock().await;
        self.id.borrow().clone()
    }

    /// Sets up a new session in place of `lost`, unless another request has done so.
    pub(super) async fn renew(&self, lost: Option<HeaderValue>) -> Result<(), Failure> {
        let _renewing = self.renewal.lock().await;
        if *self.id.borrow() != lost {
            return Ok(());
        }
        // Half a session is of no use, so the next call has to start from the beginning.
        let connection = scopeguard::guard(&self.connection, |connection| {
            connection.stop(Ending::Remote(Failure::SessionLost));
        });
        let (setup, mut session) = (self.setup.lock().clone(), None);
        for (index, mut message) in setup.into_iter().enumerate() {
            if message.get("id").is_none() {
                self.notify(&message).await;
                continue;
            }
            // An id that rmcp never uses, so that it passes over the answer.
            let id = RequestId::String(format!("again-{index}").into());
            message["id"] = serde_json::json!(id);
            let response = self.post(&message, session.as_ref()).await?;
            if !response.status().is_success() {
                return Err(Rejection::of(response).await.into());
            }
            self.read_answer(&message, response, &id).await?;
            session = self.id.borrow().clone();
        }
        let connection = scopeguard::ScopeGuard::into_inner(connection);
        connection.activity.log.lost_memory(format!(
            "{} had ended its session, so cubby began a new one. What it held for the old one is lost.",
            connection.grants.plugin
        ));
        Ok(())
    }
}
