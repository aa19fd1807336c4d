//! One caller's account for one plugin.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use cubby_config::Origin;
use cubby_model::text::shell_word;
use cubby_model::{Caller, Refusal};
use cubby_store::Lock;
use cubby_support::executor;
use serde::Serialize;

use super::storage::Record;
use super::{Accounts, Client, Error, Flow, PAGE, Result, Tokens};

/// A plugin can provoke refusals, and must not have tokens renewed without end.
const BETWEEN_REPLACEMENTS: Duration = Duration::from_secs(60);
const MAX_MORE_SCOPES: usize = 64;

#[derive(Clone)]
pub struct Account {
    pub(super) all: Arc<Accounts>,
    pub(super) caller: Arc<str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Connected,
    NotConnected,
    /// It has to be connected again.
    Lapsed,
}

pub enum Disconnected {
    WasNotConnected,
    /// The service has voided the tokens too.
    Revoked,
    Forgotten,
}

impl Account {
    /// Where its token goes.
    pub fn origin(&self) -> &Origin {
        &self.all.rule.net
    }

    /// As far as is known without asking the service.
    pub async fn status(&self) -> Result<Status> {
        match self.tokens().await {
            Ok(tokens) if tokens.refresh.is_some() || !is_stale(&tokens) => Ok(Status::Connected),
            Ok(_) | Err(Error::Lapsed | Error::Sealed) => Ok(Status::Lapsed),
            Err(Error::NotConnected) => Ok(Status::NotConnected),
            Err(error) => Err(error),
        }
    }

    /// For a sign-in, which asks for all the scopes that this caller has come to need.
    pub async fn client(&self) -> Result<Client> {
        Ok(self.all.client()?.asking_also(self.more_scopes().await?))
    }

    /// Ends a flow that [`Self::client`] began. The caller of this knows whose it is.
    pub async fn connect(&self, flow: &Flow, query: &str) -> Result<()> {
        self.keep(self.all.client()?.finish(flow, query).await?)
            .await
    }

    pub async fn keep(&self, tokens: Tokens) -> Result<()> {
        let _lock = self.all.lock(&self.caller).await?;
        let record = Record {
            tokens: Some(tokens),
            replaced: None,
            more_scopes: self.more_scopes().await?,
        };
        self.all.write(&self.caller, Some(&record), None).await
    }

    /// Has the next sign-in ask for `scopes` too. The tokens stay good for what they allow.
    pub async fn need_scopes(&self, scopes: &[String]) -> Result<()> {
        let _lock = self.all.lock(&self.caller).await?;
        let (mut record, version) = self.all.read(&self.caller).await?;
        for scope in scopes {
            let mut known = self
                .all
                .rule
                .service
                .scopes
                .iter()
                .chain(&record.more_scopes);
            if record.more_scopes.len() < MAX_MORE_SCOPES && !known.any(|it| it == scope) {
                record.more_scopes.push(scope.clone());
            }
        }
        (self.all.write(&self.caller, Some(&record), Some(version))).await
    }

    async fn more_scopes(&self) -> Result<Vec<String>> {
        match self.all.read(&self.caller).await {
            Ok((record, _)) => Ok(record.more_scopes),
            Err(error) if error.needs_connecting() => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    pub async fn disconnect(&self) -> Result<Disconnected> {
        let lock = self.all.lock(&self.caller).await?;
        let tokens = match self.tokens().await {
            Err(Error::NotConnected) => return Ok(Disconnected::WasNotConnected),
            Err(error @ Error::Store(_)) => return Err(error),
            tokens => tokens,
        };
        self.all.write(&self.caller, None, None).await?;
        drop(lock);
        Ok(match (tokens, self.all.client()) {
            (Ok(tokens), Ok(client)) if client.revoke(&tokens).await => Disconnected::Revoked,
            _ => Disconnected::Forgotten,
        })
    }

    /// With an access token that is good now.
    pub async fn fresh_tokens(&self) -> Result<Tokens> {
        let tokens = self.tokens().await?;
        if is_stale(&tokens) {
            self.renew(&tokens.access, false).await
        } else {
            Ok(tokens)
        }
    }

    /// For a token that the service refused before its time: the next request gets another.
    pub async fn replace(&self, refused: &str) -> Result<()> {
        self.renew(refused, true).await.map(drop)
    }

    /// What the model is told.
    pub fn refusal(&self, error: &Error) -> Refusal {
        let action = format!("connect to {} without the user's account", self.origin());
        if !error.needs_connecting() {
            return Refusal::never(action, error.to_string());
        }
        let command = format!("cubby account connect {}", self.all.plugin);
        let how = match &self.all.settings.public_url {
            _ if *self.caller == Caller::Local.to_string() => {
                format!("the user can run: {command}")
            }
            Some(url) if *self.caller != Caller::Anonymous.to_string() => {
                format!("the user can open {url}{PAGE} in a browser.")
            }
            _ => format!(
                "the server's owner can run: {command} --caller {}",
                shell_word(&self.caller).as_deref().unwrap_or("CALLER")
            ),
        };
        Refusal::never(action, format!("{error} To connect it, {how}"))
    }

    async fn tokens(&self) -> Result<Tokens> {
        let (record, _) = self.all.read(&self.caller).await?;
        record.tokens.ok_or(Error::Lapsed)
    }

    /// Of all who find that `old` is no good, in any process, one asks the service. A service that
    /// rotates refresh tokens takes a second use of one for theft, and voids the account.
    async fn renew(&self, old: &str, was_refused: bool) -> Result<Tokens> {
        let lock = self.all.lock(&self.caller).await?;
        let (record, version) = self.all.read(&self.caller).await?;
        let tokens = record.tokens.ok_or(Error::Lapsed)?;
        if tokens.access != old || !(was_refused || is_stale(&tokens)) {
            return Ok(tokens);
        }
        let is_recent = |time| SystemTime::now() < time + BETWEEN_REPLACEMENTS;
        if was_refused && record.replaced.is_some_and(is_recent) {
            return Err(Error::Rejected);
        }
        let refresh_token = tokens.refresh.ok_or(Error::Lapsed)?;
        // It outlasts a cancelled call, or the only copy of the next refresh token would be lost.
        let refresh =
            self.clone()
                .refresh(refresh_token, tokens.access, version, was_refused, lock);
        let refreshed = executor::handle().spawn(refresh).await;
        refreshed.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }

    async fn refresh(
        self,
        token: String,
        previous: String,
        version: u64,
        was_refused: bool,
        _lock: Lock,
    ) -> Result<Tokens> {
        let more_scopes = self.more_scopes().await?;
        let record = Record {
            tokens: match self.all.client()?.refresh(token).await {
                Err(Error::Lapsed) => None,
                tokens => Some(Tokens {
                    previous: Some(previous),
                    ..tokens?
                }),
            },
            replaced: was_refused.then(SystemTime::now),
            more_scopes,
        };
        (self.all.write(&self.caller, Some(&record), Some(version))).await?;
        record.tokens.ok_or(Error::Lapsed)
    }
}

fn is_stale(tokens: &Tokens) -> bool {
    (tokens.stale_at).is_some_and(|time| time <= SystemTime::now())
}

impl Status {
    pub fn words(self) -> &'static str {
        match self {
            Self::Connected => "connected",
            Self::NotConnected => "not connected",
            Self::Lapsed => "has to be connected again",
        }
    }
}

impl Disconnected {
    pub fn sentence(&self) -> &'static str {
        match self {
            Self::WasNotConnected => "No account was connected.",
            Self::Revoked => "The account is disconnected, and the service has voided its tokens.",
            Self::Forgotten => {
                "The account is disconnected. The service did not void its tokens: to do that, \
                 remove cubby's access in the account's own settings."
            }
        }
    }
}
