//! cubby as an OAuth 2.1 resource server: it takes the access tokens of one OpenID provider.

mod claims;
mod discovery;
mod issuer;
mod keys;
mod resource;
mod signature;

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwapOption;
use cubby_config::OauthConfig;
use cubby_gate::tokens::Hash;
use cubby_model::Caller;
use cubby_store::Store;
use http::StatusCode;
use tokio::sync::OnceCell;

pub use self::discovery::Endpoints;
use self::keys::Keys;
pub use self::resource::{METADATA_PATH, Resource, invalid_token, no_token};
use super::response::{Rejection, Result};
use super::token_cache::TokenCache;

/// How long a token is taken without another look at its key, which may have been withdrawn.
const CACHE_TTL: Duration = Duration::from_mins(1);

pub struct SignIn {
    store: Arc<dyn Store>,
    provider: ArcSwapOption<Provider>,
}

/// All that is known under one set of settings.
struct Provider {
    settings: Arc<OauthConfig>,
    origin: String,
    keys: Arc<Keys>,
    cache: TokenCache,
    owns_users: OnceCell<()>,
}

impl SignIn {
    pub fn new(store: Arc<dyn Store>) -> Self {
        let provider = ArcSwapOption::empty();
        Self { store, provider }
    }

    pub async fn identify(&self, token: &[u8], resource: Resource<'_>) -> Result<Caller> {
        let provider = self.provider(resource);
        match provider.cache.get(Hash::of(token)) {
            Some(caller) => Ok(caller),
            None => Box::pin(self.verify(&provider, token, resource)).await,
        }
    }

    pub async fn endpoints(&self, resource: Resource<'_>) -> Option<Endpoints> {
        let provider = self.provider(resource);
        let discovered = provider.keys.with(|_| true).await?;
        Some(discovered.endpoints.clone())
    }

    fn provider(&self, resource: Resource<'_>) -> Arc<Provider> {
        let is_current = |known: &Arc<Provider>| {
            known.settings == *resource.settings && known.origin == resource.origin
        };
        self.provider
            .load_full()
            .filter(is_current)
            .unwrap_or_else(|| {
                let provider = Arc::new(Provider {
                    settings: resource.settings.clone(),
                    origin: resource.origin.to_owned(),
                    keys: Keys::new(&resource.settings.issuer),
                    cache: TokenCache::default(),
                    owns_users: OnceCell::new(),
                });
                self.provider.store(Some(provider.clone()));
                provider
            })
    }

    async fn verify(
        &self,
        provider: &Provider,
        token: &[u8],
        resource: Resource<'_>,
    ) -> Result<Caller> {
        let invalid = |why| invalid_token(Some(resource), format_args!("The token {why}."));
        let header = claims::header(token).map_err(invalid)?;
        let discovered = provider.keys.with(|key| key.fits(&header)).await;
        let discovered = discovered.ok_or_else(|| {
            unavailable("The provider's keys can't be fetched. The server's log says why.")
        })?;
        let (user, lifetime) =
            claims::verify(token, &header, &discovered.keys, resource).map_err(invalid)?;
        let until = Instant::now() + lifetime.min(CACHE_TTL);
        let claim_users = || issuer::claim_users(&self.store, &provider.settings);
        provider.owns_users.get_or_try_init(claim_users).await?;
        let caller = Caller::User(user.into());
        resource.check_entry(&caller)?;
        provider
            .cache
            .insert(Hash::of(token), caller.clone(), until);
        Ok(caller)
    }
}

fn unavailable(why: impl std::fmt::Display) -> Rejection {
    Rejection::new(StatusCode::SERVICE_UNAVAILABLE, why)
}
