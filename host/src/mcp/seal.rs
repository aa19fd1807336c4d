//! `requestState`: what one round hands to the next by way of the client, which can neither read
//! it, nor alter it, nor use it for another request.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::OnceCell;

use super::RpcError;
use super::error::Result;
use super::questions::Kind;
use super::work::Work;
use crate::model::{Caller, Round};
use crate::random;
use crate::store::{self, Commit, Record, Records, Store};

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
    key: OnceCell<LessSafeKey>,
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
        let nonce = random::bytes::<NONCE_LEN>();
        let mut sealed = serde_json::to_vec(&(SystemTime::now() + lifetime, state))
            .map_err(RpcError::internal)?;
        key.seal_in_place_append_tag(
            Nonce::assume_unique_for_key(nonce),
            binding(caller, work),
            &mut sealed,
        )
        .map_err(RpcError::internal)?;
        sealed.extend(nonce);
        Ok(BASE64_URL_SAFE_NO_PAD.encode(sealed))
    }

    pub async fn open(&self, sealed: &str, caller: &Caller, work: &Work) -> Result<Suspended> {
        let key = self.key().await?;
        let open = || {
            let mut sealed = BASE64_URL_SAFE_NO_PAD.decode(sealed).ok()?;
            let (sealed, nonce) = sealed.split_last_chunk_mut()?;
            let json = key
                .open_in_place(
                    Nonce::assume_unique_for_key(*nonce),
                    binding(caller, work),
                    sealed,
                )
                .ok()?;
            serde_json::from_slice::<(SystemTime, Suspended)>(json).ok()
        };
        let why = match open() {
            Some((expires, state)) if SystemTime::now() < expires => return Ok(state),
            Some(_) => "is older than limits.approval_lifetime",
            None => "was not made for this request",
        };
        Err(RpcError::invalid_params(format_args!(
            "`requestState` {why}. Start again without it."
        )))
    }

    async fn key(&self) -> Result<&LessSafeKey> {
        self.key.get_or_try_init(|| self.load_key()).await
    }

    async fn load_key(&self) -> Result<LessSafeKey> {
        const NAME: &str = "key";
        loop {
            if let Some((Key(bytes), _)) = self.keys.get("", NAME).await? {
                let key =
                    UnboundKey::new(&CHACHA20_POLY1305, &bytes).map_err(RpcError::internal)?;
                return Ok(LessSafeKey::new(key));
            }
            let first = Commit {
                checks: vec![(NAME.into(), None)],
                writes: vec![Key(random::bytes()).put(NAME)],
                ..Commit::default()
            };
            match self.keys.commit("", first).await {
                Ok(()) | Err(store::Error::Conflict) => {}
                Err(error) => return Err(error.into()),
            }
        }
    }
}

fn binding(caller: &Caller, work: &Work) -> Aad<String> {
    Aad::from(json!([FORMAT, caller.to_string(), work.identity()]).to_string())
}
