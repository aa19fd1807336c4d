//! One set of tests for both stores. It runs on SQLite, and on PostgreSQL if `CUBBY_TEST_POSTGRES`
//! is a superuser's URL, as in `tests/services/test_store.py`.

mod buckets;
mod entries;
mod locks;
mod postgres;
mod sqlite;

use tempfile::TempDir;
use tokio_postgres::{Client, NoTls};

use super::*;

/// An empty store. Those opened on it share nothing else, as two processes don't.
struct Site {
    _folder: TempDir,
    home: Home,
    config: Config,
    postgres: Option<Client>,
}

impl Site {
    async fn new() -> Self {
        let mut site = Self::on_sqlite();
        if let Ok(superuser) = std::env::var("CUBBY_TEST_POSTGRES") {
            let name = format!("store_{}", cubby_support::random::id());
            let create = format!("CREATE DATABASE {name}");
            connect(&superuser)
                .await
                .batch_execute(&create)
                .await
                .unwrap();
            let url = format!("{superuser}?dbname={name}");
            site.postgres = Some(connect(&url).await);
            site.config.store.url = Some(url.parse().unwrap());
        }
        site
    }

    fn on_sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self {
            home: Home::at(folder.path()),
            _folder: folder,
            config: Config::default(),
            postgres: None,
        }
    }

    fn open(&self) -> Arc<dyn Store> {
        open(&self.home, &self.config)
    }

    fn sqlite(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home.data.join("store.sqlite")).unwrap()
    }

    fn rates(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home.data.join("rates.sqlite")).unwrap()
    }

    /// Those of entries, expired ones too, and of their spaces.
    async fn rows(&self) -> i64 {
        let count = |entries, spaces| {
            format!("SELECT (SELECT count(*) FROM {entries}) + (SELECT count(*) FROM {spaces})")
        };
        match &self.postgres {
            Some(db) => {
                let count = count("cubby.entries", "cubby.spaces");
                db.query_one_scalar(&count, &[]).await.unwrap()
            }
            None => {
                let count = count("entries", "usage");
                self.sqlite()
                    .query_one(&count, [], |row| row.get(0))
                    .unwrap()
            }
        }
    }
}

async fn connect(url: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

fn space(owner: &str, scope: &str) -> Space {
    let (owner, scope) = (owner.to_owned(), scope.to_owned());
    Space { owner, scope }
}

fn notes() -> Space {
    space("notes", "local")
}

fn set(key: &str, value: &str) -> Commit {
    Commit {
        writes: vec![(key.to_owned(), Some(value.into()))],
        ..Commit::default()
    }
}

fn delete(key: &str) -> Commit {
    Commit {
        writes: vec![(key.to_owned(), None)],
        ..Commit::default()
    }
}

fn checked(key: &str, version: Option<u64>, commit: Commit) -> Commit {
    let checks = vec![(key.to_owned(), version)];
    Commit { checks, ..commit }
}

async fn value(store: &dyn Store, space: &Space, key: &str) -> Option<String> {
    let entry = store.get(space, key).await.unwrap()?;
    Some(String::from_utf8(entry.value).unwrap())
}
