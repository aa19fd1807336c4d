//! Named bearer tokens. Only their hashes are stored.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cubby_store::{Commit, Error, Record, Records, Result, Store};
use cubby_support::random;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// What tells one from a provider's token.
pub const PREFIX: &str = "cubby_";
pub const DEFAULT_LIFETIME: Duration = Duration::from_hours(90 * 24);

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    /// The caller that it stands for.
    pub name: SmolStr,
    pub created: SystemTime,
    pub expires: SystemTime,
}

impl Record for Token {
    const OWNER: &str = "cubby/tokens";
    const VERSION: u32 = 1;
}

/// A token has 256 random bits, so a slow hash would add nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Hash([u8; 32]);

impl Hash {
    pub fn of(secret: &[u8]) -> Self {
        let mut hash = [0; 32];
        hash.copy_from_slice(digest(&SHA256, secret).as_ref());
        Self(hash)
    }

    fn key(self) -> String {
        hex::encode(self.0)
    }
}

/// The tokens that work, by their hash.
const VALID: &str = "valid";
/// Holds the first token's record, for good.
const HISTORY: &str = "history";

pub struct Tokens(Records<Token>);

impl Tokens {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self(Records::new(store))
    }

    /// Gives the secret too, which can't be had again.
    pub async fn create(&self, name: &str, lifetime: Duration) -> Result<(String, Token)> {
        let token = Token::new(name, lifetime);
        self.claim_first(&token).await?;
        self.issue(token).await
    }

    /// As [`Self::create`], but only in a home that has never had a token.
    pub async fn create_first(
        &self,
        name: &str,
        lifetime: Duration,
    ) -> Result<Option<(String, Token)>> {
        let token = Token::new(name, lifetime);
        if !self.claim_first(&token).await? {
            return Ok(None);
        }
        self.issue(token).await.map(Some)
    }

    async fn claim_first(&self, token: &Token) -> Result<bool> {
        let commit = Commit {
            checks: vec![("first".into(), None)],
            writes: vec![token.put("first")],
            ..Commit::default()
        };
        match self.0.commit(HISTORY, commit).await {
            Err(Error::Conflict) => Ok(false),
            claimed => claimed.map(|()| true),
        }
    }

    async fn issue(&self, token: Token) -> Result<(String, Token)> {
        let secret = format!(
            "{PREFIX}{}",
            BASE64_URL_SAFE_NO_PAD.encode(random::bytes::<32>())
        );
        let commit = Commit {
            writes: vec![token.put(Hash::of(secret.as_bytes()).key())],
            expires: Some(token.expires),
            ..Commit::default()
        };
        self.0.commit(VALID, commit).await?;
        Ok((secret, token))
    }

    pub async fn find(&self, hash: Hash) -> Result<Option<Token>> {
        Ok(self
            .0
            .get(VALID, &hash.key())
            .await?
            .map(|(token, _)| token))
    }

    /// By name, and then by age.
    pub async fn list(&self) -> Result<Vec<Token>> {
        let mut tokens: Vec<_> = self
            .0
            .under(VALID, "")
            .await?
            .into_iter()
            .map(|(_, token)| token)
            .collect();
        tokens.sort_by_key(|token| (token.name.clone(), token.created));
        Ok(tokens)
    }

    /// Gives how many tokens had this name.
    pub async fn revoke(&self, name: &str) -> Result<usize> {
        let all = self.0.under(VALID, "").await?.into_iter();
        let writes: Vec<_> = all
            .filter(|(_, token)| *token.name == *name)
            .map(|(key, _)| (key, None))
            .collect();
        let count = writes.len();
        self.0
            .commit(
                VALID,
                Commit {
                    writes,
                    ..Commit::default()
                },
            )
            .await?;
        Ok(count)
    }
}

impl Token {
    fn new(name: &str, lifetime: Duration) -> Self {
        let created = SystemTime::now();
        Self {
            name: name.into(),
            created,
            expires: created + lifetime,
        }
    }
}
