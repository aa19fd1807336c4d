//! `requestState`: what one round hands to the next by way of the client, which can neither read
//! it, nor alter it, nor use it for another request.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cubby_model::{Caller, Round};
use cubby_store::{Commit, Record, Records, Store};
use cubby_support::{cipher, random};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OnceCell;

use super::RpcError;
use super::error::Result;
use super::questions::Kind;
use super::work::Work;

/// Sealed in with the rest, so a state of another format does not open.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub enum Suspended {
    Round {
        round: Round,
        asked: BTreeMap<String, Kind>,
        /// The client's roots, once they are known.
        roots: Option<Vec<PathBuf>>,
    },
    /// The questions are those of this task.
    Task(String),
}

/// Kept in the store, so that any process on this home can go on with a request.
#[derive(Serialize, Deserialize)]
struct Key([u8; 32]);

impl Record for Key {
    const OWNER: &str = "cubby/request-state";
    const VERSION: u32 = 1;
}

pub struct Seal {
    keys: Records<Key>,
    key: OnceCell<cipher::Key>,
}

impl Seal {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            keys: Records::new(store),
            key: OnceCell::new(),
        }
    }

    pub async fn close(
        &self,
        state: &Suspended,
        caller: &Caller,
        work: &Work,
        lifetime: Duration,
    ) -> Result<String> {
        let key = self.key().await?;
        let timed = (SystemTime::now() + lifetime, state);
        let sealed = key.seal(&timed, &binding(caller, work));
        Ok(BASE64_URL_SAFE_NO_PAD.encode(sealed.map_err(RpcError::internal)?))
    }

    pub async fn open(&self, sealed: &str, caller: &Caller, work: &Work) -> Result<Suspended> {
        let key = self.key().await?;
        let sealed = BASE64_URL_SAFE_NO_PAD.decode(sealed).unwrap_or_default();
        let why = match key.open::<(SystemTime, Suspended)>(&sealed, &binding(caller, work)) {
            Some((expires, state)) if SystemTime::now() < expires => return Ok(state),
            Some(_) => "is older than limits.approval_lifetime",
            None => "was not made for this request",
        };
        Err(RpcError::invalid_params(format_args!(
            "`requestState` {why}. Start again without it."
        )))
    }

    async fn key(&self) -> Result<&cipher::Key> {
        self.key.get_or_try_init(|| self.load_key()).await
    }

    async fn load_key(&self) -> Result<cipher::Key> {
        const NAME: &str = "key";
        loop {
            if let Some((Key(bytes), _)) = self.keys.get("", NAME).await? {
                return Ok(cipher::Key::new(&bytes));
            }
            let first = Commit {
                checks: vec![(NAME.into(), None)],
                writes: vec![Key(random::bytes()).put(NAME)],
                ..Commit::default()
            };
            match self.keys.commit("", first).await {
                Ok(()) | Err(cubby_store::Error::Conflict) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}

fn binding(caller: &Caller, work: &Work) -> String {
    json!([FORMAT, caller.to_string(), work.identity()]).to_string()
}
