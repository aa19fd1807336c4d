//! The streams that a client opens with `GET`, on which a server speaks unasked.

use std::sync::Arc;

use bytes::Bytes;
use http::header::ACCEPT;
use http::{HeaderValue, Method};
use rmcp::model::RequestId;
use serde_json::Value;
use tokio::time::sleep;

use super::Session;
use super::post::Rejection;
use crate::remote::Failure;
use crate::remote::events::{self, Cursor, Events, LONGEST_PAUSE};

impl Session {
    /// Keeps such a stream open for each session that there is in turn, if the server has one.
    pub(super) async fn listen(self: Arc<Self>) -> Result<(), Failure> {
        let mut sessions = self.id.subscribe();
        loop {
            let session = sessions.borrow_and_update().clone();
            let is_lost = tokio::select! {
                is_lost = self.listen_to_session() => is_lost,
                _ = sessions.changed() => continue,
            };
            // Without a subscription, the next call is soon enough for a new session.
            if is_lost && self.connection.activity.has_open_call() {
                self.renew(session).await?;
            }
            drop(sessions.changed().await);
        }
    }

    /// Gives whether it ended because the server has lost the session.
    async fn listen_to_session(&self) -> bool {
        let mut cursor = Cursor::default();
        let (mut pause, mut was_open) = (cursor.pause, false);
        loop {
            let failure = match self.open_stream(&cursor).await {
                Ok(Ok(mut events)) => {
                    drop(self.relay(&mut events, &mut cursor, None).await);
                    (pause, was_open) = (cursor.pause, true);
                    Failure::Broken
                }
                Ok(Err(rejection)) if was_open && rejection.means_no_session() => return true,
                Ok(Err(rejection)) => rejection.into(),
                Err(failure) => failure,
            };
            if !failure.may_pass() {
                return false;
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// HTTP+SSE, for a server that has refused the `POST` of `initialize`. Its session lasts as long
    /// as its one stream.
    pub(super) async fn serve_over_sse(
        &self,
        initialize: &Value,
        refusal: Rejection,
    ) -> Result<(), Failure> {
        let mut cursor = Cursor::default();
        let mut events = match self.open_stream(&cursor).await {
            Ok(Ok(events)) => events,
            Ok(Err(_)) | Err(Failure::NotMcp(_)) => return Err(refusal.into()),
            Err(failure) => return Err(failure),
        };
        let first = events.next(&mut cursor).await?;
        let endpoint = first.filter(|event| event.event.as_deref() == Some("endpoint"));
        let Some(endpoint) = endpoint.and_then(|event| event.data) else {
            return Err(refusal.into());
        };
        drop(self.post_url.set(self.client.resolve(&endpoint)?));
        let greeting = async {
            let response = self.post(initialize, None).await?;
            match response.status().is_success() {
                true => Ok(()),
                false => Err(Failure::from(Rejection::of(response).await)),
            }
        };
        let relaying = async {
            self.relay(&mut events, &mut cursor, None).await?;
            Err::<(), _>(Failure::Broken)
        };
        tokio::try_join!(greeting, relaying).map(drop)
    }

    pub(super) async fn open_stream(
        &self,
        cursor: &Cursor,
    ) -> Result<Result<Events, Rejection>, Failure> {
        let session = self.id.borrow().clone();
        let mut headers = self.headers(session.as_ref());
        headers.insert(ACCEPT, HeaderValue::from_static(events::MEDIA_TYPE));
        if let Some(id) = &cursor.last_id {
            headers.insert("last-event-id", id.clone());
        }
        let response = self
            .client
            .send(Method::GET, None, headers, Bytes::new())
            .await?;
        if !response.status().is_success() {
            return Ok(Err(Rejection::of(response).await));
        }
        Events::of(response, self.connection.max_message_bytes()).map(Ok)
    }

    /// Passes on a stream's messages. Gives true once one answers `id`, and false at the stream's end.
    pub(super) async fn relay(
        &self,
        events: &mut Events,
        cursor: &mut Cursor,
        id: Option<&RequestId>,
    ) -> Result<bool, Failure> {
        while let Some(event) = events.next(cursor).await? {
            let is_message = event.event.is_none_or(|name| name == "message");
            if is_message
                && self
                    .deliver(event.data.unwrap_or_default().into(), id)
                    .await
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
