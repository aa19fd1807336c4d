//! Who is calling. Every request gets its caller here, and nowhere else.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use http::StatusCode;
use http::header::{AUTHORIZATION, HeaderMap, WWW_AUTHENTICATE};
use parking_lot::RwLock;

use super::response::{Refusal, Result};
use super::tokens::{Hash, Tokens};
use crate::model::Caller;

/// How long the store's word on a token is taken, and so how long one outlives its end.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

pub struct Auth {
    /// None lets anyone in.
    tokens: Option<Tokens>,
    /// Only tokens that were found valid, so a stranger can't fill it.
    recent: RwLock<HashMap<Hash, (Caller, Instant)>>,
}

/// A request's caller, and what proved it.
#[derive(Clone)]
pub(super) struct Pass {
    pub caller: Caller,
    token: Option<Hash>,
}

impl Auth {
    pub fn none() -> Self {
        Self {
            tokens: None,
            recent: RwLock::default(),
        }
    }

    pub fn by(tokens: Tokens) -> Self {
        Self {
            tokens: Some(tokens),
            ..Self::none()
        }
    }

    pub(super) async fn admit(&self, headers: &HeaderMap) -> Result<Pass> {
        let token = bearer(headers)
            .filter(|_| self.tokens.is_some())
            .map(Hash::of);
        let caller = self.identify(token).await?;
        Ok(Pass { caller, token })
    }

    /// For a stream, which may last longer than its token.
    pub(super) async fn still_admits(&self, pass: &Pass) -> bool {
        self.identify(pass.token).await.is_ok()
    }

    async fn identify(&self, token: Option<Hash>) -> Result<Caller> {
        let Some(tokens) = &self.tokens else {
            return Ok(Caller::Anonymous);
        };
        let hash = token.ok_or_else(|| {
            let why = "Send `Authorization: Bearer TOKEN`. To make a token, the server's owner can run: cubby token create NAME";
            Refusal::new(StatusCode::UNAUTHORIZED, why).header(WWW_AUTHENTICATE, r#"Bearer realm="cubby""#)
        })?;
        let now = Instant::now();
        if let Some((caller, until)) = self.recent.read().get(&hash)
            && now < *until
        {
            return Ok(caller.clone());
        }
        let found = tokens
            .find(hash)
            .await
            .map_err(|error| Refusal::with_error(StatusCode::SERVICE_UNAVAILABLE, &error.into()))?;
        let token = found.ok_or_else(|| {
            let why = "The token is unknown, revoked or expired. To make another, the server's owner can run: cubby token create NAME";
            Refusal::new(StatusCode::UNAUTHORIZED, why).header(WWW_AUTHENTICATE, r#"Bearer realm="cubby", error="invalid_token""#)
        })?;
        let caller = Caller::Token(token.name);
        let mut recent = self.recent.write();
        if recent.len() == recent.capacity() {
            recent.retain(|_, (_, until)| now < *until);
        }
        recent.insert(hash, (caller.clone(), now + TRUSTED_FOR));
        Ok(caller)
    }
}

fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers
        .get(AUTHORIZATION)?
        .as_bytes()
        .split_at_checked("Bearer ".len())?;
    scheme
        .eq_ignore_ascii_case(b"Bearer ")
        .then(|| token.trim_ascii())
}
