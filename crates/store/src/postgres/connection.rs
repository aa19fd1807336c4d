//! One connection, ready for use, and how long it is waited for.

use std::sync::Arc;
use std::time::Duration;

use cubby_config::{Home, Template};
use deadpool::managed::{Manager, Metrics, RecycleError, RecycleResult};
use futures::{StreamExt, stream};
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, Client, Statement};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::address::Address;
use super::schema;
use crate::{Error, Result};

/// How long a caller waits for a connection, and then for an answer.
pub const TIMEOUT: Duration = Duration::from_secs(5);
/// How long a connection that kept its caller waiting has to show that it is alive.
const HEALTH_CHECK_TIMEOUT: Duration = Duration::from_secs(30);

const SETTINGS: &str = "
    -- The functions count on seeing what was committed while they waited for a row.
    SET default_transaction_isolation = 'read committed';
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
    -- The locks of a machine that has vanished are freed in 20 s, and no others.
    SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 20000; SET idle_session_timeout = 0;
    -- Plans are kept, and one that was made for a small table must do for a large one.
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
";

pub struct Connection {
    pub client: Client,
    pub statements: Statements,
    pub closed: CancellationToken,
    _closes: DropGuard,
}

pub struct Statements {
    pub get: Statement,
    pub scan: Statement,
    pub commit: Statement,
    pub charge: Statement,
    pub try_lock: Statement,
    pub unlock: Statement,
    pub notify: Statement,
}

#[derive(Clone)]
pub struct Connector {
    pub url: Template,
    pub home: Home,
}

impl Connector {
    /// `on_notice` gets the payload of each notification. The URL is resolved anew each time, so a
    /// changed password needs no restart.
    pub async fn connect(
        &self,
        on_notice: impl Fn(&str) + Send + 'static,
    ) -> Result<Arc<Connection>> {
        let Self { url, home } = self.clone();
        let read = tokio::task::spawn_blocking(move || {
            let url = url.resolve(&home).map_err(Error::of)?;
            let address = Address::parse(&url, home.config_folder())?;
            Ok::<_, Error>((address.tls()?, address.config))
        });
        let (tls, config) = read.await.map_err(Error::of)??;
        let (client, mut socket) = config.connect(tls).await?;

        let closed = CancellationToken::new();
        let (ends, closes) = (closed.clone().drop_guard(), closed.clone().drop_guard());
        tokio::spawn(closed.clone().run_until_cancelled_owned(async move {
            let mut messages = stream::poll_fn(move |cx| socket.poll_message(cx));
            while let Some(Ok(message)) = messages.next().await {
                if let AsyncMessage::Notification(notification) = message {
                    on_notice(notification.payload());
                }
            }
            drop(ends);
        }));
        client.batch_execute(SETTINGS).await?;
        schema::migrate(&client).await?;
        Ok(Arc::new(Connection {
            statements: Statements::prepare(&client).await?,
            client,
            closed,
            _closes: closes,
        }))
    }
}

impl Manager for Connector {
    type Type = Arc<Connection>;
    type Error = Error;

    async fn create(&self) -> Result<Arc<Connection>> {
        self.connect(|_| ()).await
    }

    async fn recycle(&self, connection: &mut Self::Type, _: &Metrics) -> RecycleResult<Error> {
        if connection.closed.is_cancelled() {
            return Err(RecycleError::message("it is closed"));
        }
        Ok(())
    }
}

impl Statements {
    async fn prepare(client: &Client) -> Result<Self> {
        let (get, scan, commit, charge, try_lock, unlock, notify) = tokio::try_join!(
            client.prepare(
                "SELECT key, value, version FROM cubby.live WHERE space = $1 AND key = $2"
            ),
            client.prepare("SELECT * FROM cubby.scan($1, $2, $3, $4, $5)"),
            client.prepare("SELECT cubby.commit($1, $2, $3, $4, $5, $6, $7, $8, $9)"),
            client.prepare("SELECT cubby.charge($1, $2, $3)"),
            client.prepare("SELECT pg_try_advisory_lock($1)"),
            client.prepare("SELECT pg_advisory_unlock($1)"),
            client.prepare("SELECT pg_notify($1, $2)"),
        )?;
        Ok(Self {
            get,
            scan,
            commit,
            charge,
            try_lock,
            unlock,
            notify,
        })
    }
}

impl Connection {
    /// The answer to `request`, unless it takes longer than `limit`.
    pub async fn wait<T>(
        self: &Arc<Self>,
        limit: Duration,
        request: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
    ) -> Result<T> {
        let Ok(answer) = timeout(limit, request).await else {
            // Not closed at once: a server that is merely slow should cost no one their locks.
            let connection = self.clone();
            tokio::spawn(async move {
                let check = timeout(HEALTH_CHECK_TIMEOUT, connection.client.check_connection());
                if check.await.is_err() {
                    connection.closed.cancel();
                }
            });
            return Err(timed_out(limit));
        };
        Ok(answer?)
    }
}

/// For getting a connection.
pub async fn with_timeout<T>(connecting: impl Future<Output = Result<T>>) -> Result<T> {
    let connected = timeout(TIMEOUT, connecting).await;
    connected.map_err(|_| timed_out(TIMEOUT))?
}

fn timed_out(limit: Duration) -> Error {
    let seconds = limit.as_secs();
    Error::Unavailable(format!("PostgreSQL did not answer in {seconds} s"))
}

impl From<tokio_postgres::Error> for Error {
    fn from(error: tokio_postgres::Error) -> Self {
        // Without the server's details, which can quote a row.
        let why = match error.as_db_error() {
            Some(refusal) => refusal.message().to_owned(),
            None => format!("{:#}", anyhow::Error::new(error)),
        };
        Self::Unavailable(format!("PostgreSQL: {why}"))
    }
}
