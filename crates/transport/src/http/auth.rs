//! Who is calling. Every request gets its caller here, and nowhere else.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cubby_config::Config;
use cubby_gate::tokens::{self, Hash, Tokens};
use cubby_model::Caller;
use cubby_protocol::RpcError;
use cubby_store::Store;
use http::StatusCode;
use http::header::{AUTHORIZATION, HeaderMap};

use super::oauth::{self, Endpoints, Resource, SignIn};
use super::response::{Rejection, Result};
use super::token_cache::TokenCache;

/// How long the store's word on a token is taken, and so how long one outlives its end.
const CACHE_TTL: Duration = Duration::from_secs(1);

/// With no verifier, it lets anyone in.
pub struct Auth(Option<Verifier>);

struct Verifier {
    /// Stands in for `http.url`.
    own_origin: String,
    tokens: Tokens,
    cache: TokenCache,
    sign_in: SignIn,
}

/// A request's caller, and what proved it.
#[derive(Clone)]
pub(super) struct Identity {
    pub caller: Caller,
    credential: Option<Credential>,
}

#[derive(Clone)]
enum Credential {
    Named(Hash),
    Signed(Arc<[u8]>),
}

impl Auth {
    pub fn none() -> Self {
        Self(None)
    }

    /// Takes cubby's own tokens, and those of the provider under `[oauth]`.
    pub fn new(store: Arc<dyn Store>, own_origin: String) -> Self {
        Self(Some(Verifier {
            own_origin,
            tokens: Tokens::new(store.clone()),
            cache: TokenCache::default(),
            sign_in: SignIn::new(store),
        }))
    }

    pub(super) async fn admit(&self, headers: &HeaderMap, config: &Config) -> Result<Identity> {
        let Some(verifier) = &self.0 else {
            if config.oauth.is_some() {
                let why = "cubby.toml now asks callers to sign in. The server's owner has to start it again, without --no-auth.";
                return Err(Rejection::new(StatusCode::SERVICE_UNAVAILABLE, why));
            }
            let (caller, credential) = (Caller::Anonymous, None);
            return Ok(Identity { caller, credential });
        };
        let resource = self.resource(config);
        let Some(token) = bearer(headers) else {
            let why = match resource {
                Some(_) => "Sign in, and send `Authorization: Bearer TOKEN`.",
                None => {
                    "Send `Authorization: Bearer TOKEN`. To make a token, the server's owner can run: cubby token create NAME"
                }
            };
            return Err(oauth::no_token(resource, why));
        };
        let credential = if resource.is_none() || token.starts_with(tokens::PREFIX.as_bytes()) {
            Credential::Named(Hash::of(token))
        } else {
            Credential::Signed(token.into())
        };
        let caller = verifier.identify(&credential, resource).await?;
        let credential = Some(credential);
        Ok(Identity { caller, credential })
    }

    /// For a stream, which may last longer than its token.
    pub(super) async fn still_admits(&self, identity: &Identity, config: &Config) -> bool {
        match (&self.0, &identity.credential) {
            // An outage of the store is no revocation, and a call must be able to tell of it.
            (Some(verifier), Some(Credential::Named(hash))) => {
                !matches!(verifier.owner_of(*hash).await, Ok(None))
            }
            (Some(verifier), Some(credential)) => verifier
                .identify(credential, self.resource(config))
                .await
                .is_ok(),
            _ => true,
        }
    }

    /// None unless people can sign in.
    pub(super) fn resource<'a>(&'a self, config: &'a Config) -> Option<Resource<'a>> {
        Resource::new(config, &self.0.as_ref()?.own_origin)
    }

    /// Where a browser signs in. None if there is no provider, or it can't be reached.
    pub async fn endpoints(&self, config: &Config) -> Option<Endpoints> {
        let resource = self.resource(config)?;
        self.0.as_ref()?.sign_in.endpoints(resource).await
    }
}

impl Identity {
    /// For a stream that ends with its reply. A provider's tokens last minutes, and a call that
    /// began in time must not lose its result.
    pub(super) fn until_reply(mut self) -> Self {
        self.credential
            .take_if(|credential| matches!(credential, Credential::Signed(_)));
        self
    }
}

impl Verifier {
    async fn identify(
        &self,
        credential: &Credential,
        resource: Option<Resource<'_>>,
    ) -> Result<Caller> {
        let named = match (credential, resource) {
            (Credential::Signed(token), Some(resource)) => {
                return self.sign_in.identify(token, resource).await;
            }
            (Credential::Signed(_), None) => None,
            (Credential::Named(hash), _) => self.owner_of(*hash).await?,
        };
        named.ok_or_else(|| {
            let why = "The token is unknown, revoked or expired. To make another, the server's owner can run: cubby token create NAME";
            oauth::invalid_token(resource, why)
        })
    }

    async fn owner_of(&self, hash: Hash) -> Result<Option<Caller>> {
        if let Some(caller) = self.cache.get(hash) {
            return Ok(Some(caller));
        }
        let until = Instant::now() + CACHE_TTL;
        // The cause names files, roles and databases, and this may be a stranger.
        let found = self.tokens.find(hash).await.map_err(|_| {
            let why = "The token can't be checked, as the store is unavailable. To see why, the server's owner can run: cubby doctor";
            Rejection::with_error(StatusCode::SERVICE_UNAVAILABLE, &RpcError::internal(why))
        })?;
        let caller = found.map(|token| Caller::Token(token.name));
        Ok(caller.inspect(|caller| self.cache.insert(hash, caller.clone(), until)))
    }
}

pub(super) fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, token) = headers
        .get(AUTHORIZATION)?
        .as_bytes()
        .split_at_checked("Bearer ".len())?;
    scheme
        .eq_ignore_ascii_case(b"Bearer ")
        .then(|| token.trim_ascii())
}
