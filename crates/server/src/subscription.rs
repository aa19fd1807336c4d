//! A caller's subscriptions to a server's resources. The server runs while there is one.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use cubby_backend::{Call, Subscription};
use cubby_model::{CallError, Object};
use cubby_support::executor;
use serde_json::json;
use tokio::sync::Mutex;

use crate::connection::Connection;
use crate::instance::Instance;
use crate::request::{OpenRequest, RequestError};

/// By URI. The server knows one client, so the caller's sessions share each.
#[derive(Default)]
pub struct Subscriptions(Mutex<HashMap<String, Weak<Subscribed>>>);

/// Dropping it unsubscribes.
enum Subscribed {
    ByUri(Arc<Connection>, String),
    /// In MCP 2026-07-28 a subscription is a request that stays open.
    ByRequest {
        _listening: Box<OpenRequest>,
    },
}

impl Instance {
    pub async fn subscribe(&self, call: Call<'_>, uri: &str) -> Result<Subscription, CallError> {
        let guard = self.connection.activity.open(call.call_log, None);
        let subscribing = async {
            let mut all = self.subscriptions.0.lock().await;
            all.retain(|_, subscribed| subscribed.strong_count() > 0);
            if let Some(subscribed) = all.get(uri).and_then(Weak::upgrade) {
                return Ok(subscribed);
            }
            let subscribed = Subscribed::to(&self.connection, uri).await;
            let subscribed = Arc::new(subscribed.map_err(|error| self.explain(call, error))?);
            all.insert(uri.to_owned(), Arc::downgrade(&subscribed));
            Ok(subscribed)
        };
        let (subscribed, connection) = (
            self.limit(call, subscribing).await?,
            self.connection.clone(),
        );
        Ok(Box::pin(async move {
            let _held = (guard, subscribed);
            connection.ended().await;
        }))
    }
}

impl Subscribed {
    async fn to(connection: &Arc<Connection>, uri: &str) -> Result<Self, RequestError> {
        if connection.is_stateless().await {
            let wanted = json!({"notifications": {"resourceSubscriptions": [uri]}});
            let request = connection
                .send("subscriptions/listen", wanted, Object::new())
                .await?;
            let _listening = Box::new(request);
            return Ok(Self::ByRequest { _listening });
        }
        connection
            .request("resources/subscribe", json!({"uri": uri}))
            .await?;
        Ok(Self::ByUri(connection.clone(), uri.to_owned()))
    }
}

impl Drop for Subscribed {
    fn drop(&mut self) {
        if let Self::ByUri(connection, uri) = self {
            let (connection, params) = (connection.clone(), json!({"uri": uri}));
            // The server reads it when it next runs.
            executor::handle().spawn(async move {
                drop(connection.request("resources/unsubscribe", params).await)
            });
        }
    }
}
