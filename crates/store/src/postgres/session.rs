//! The one connection of a process that holds its locks and hears the other replicas.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, broadcast};

use super::connection::{Connection, Connector, TIMEOUT, with_timeout};
use crate::{Notice, Result};

const CHANNEL: &str = "cubby";
/// PostgreSQL's own limit. No URI that can be subscribed to comes near it.
const MAX_PAYLOAD_BYTES: usize = 7999;

pub struct Session {
    connector: Connector,
    /// Marks this process's notices, which come back to it too.
    sender: u64,
    current: Mutex<Option<Arc<Connection>>>,
    pub notices: broadcast::Sender<Notice>,
}

impl Session {
    pub fn new(connector: Connector) -> Self {
        Self {
            connector,
            sender: u64::from_le_bytes(cubby_support::random::bytes()),
            current: Mutex::default(),
            notices: broadcast::Sender::new(1024),
        }
    }

    /// The same connection until that is closed.
    pub async fn connection(&self) -> Result<Arc<Connection>> {
        with_timeout(async {
            let mut current = self.current.lock().await;
            match current.as_ref().filter(|it| !it.closed.is_cancelled()) {
                Some(open) => Ok(open.clone()),
                None => Ok(current.insert(Box::pin(self.connect()).await?).clone()),
            }
        })
        .await
    }

    /// Tells every other replica, by way of any connection.
    pub async fn tell(&self, db: &Arc<Connection>, notice: &Notice) -> Result<()> {
        let payload = serde_json::to_string(&(self.sender, notice)).expect("a notice is JSON");
        if payload.len() <= MAX_PAYLOAD_BYTES {
            let notify = &db.statements.notify;
            let sent = async { db.client.execute(notify, &[&CHANNEL, &payload]).await };
            db.wait(TIMEOUT, sent).await?;
        }
        Ok(())
    }

    /// Stays connected for ever, and logs each outage once.
    pub async fn keep_listening(self: Arc<Self>) {
        let (mut is_first, mut was_logged) = (true, false);
        loop {
            match self.connection().await {
                Ok(connection) => {
                    if std::mem::take(&mut was_logged) {
                        tracing::warn!("the store is available again");
                    }
                    drop(self.notices.send(Notice::Missed));
                    if !is_first {
                        // What this process had to tell meanwhile is lost as well.
                        drop(self.tell(&connection, &Notice::Missed).await);
                    }
                    connection.closed.cancelled().await;
                }
                Err(_) if was_logged => {}
                Err(error) => {
                    tracing::warn!("{error}");
                    was_logged = true;
                }
            }
            is_first = false;
            tokio::time::sleep(Duration::from_millis(fastrand::u64(250..750))).await;
        }
    }

    async fn connect(&self) -> Result<Arc<Connection>> {
        let (own, notices) = (self.sender, self.notices.clone());
        let on_notice = move |payload: &str| {
            if let Ok((sender, notice)) = serde_json::from_str::<(u64, Notice)>(payload)
                && sender != own
            {
                drop(notices.send(notice));
            }
        };
        let connection = self.connector.connect(on_notice).await?;
        let listen = format!("LISTEN {CHANNEL}");
        connection.client.batch_execute(&listen).await?;
        Ok(connection)
    }
}
