//! What a provider publishes: its metadata and its keys.

use std::time::Duration;

use anyhow::{Context, ensure};
use cubby_config::is_confidential;
use cubby_support::web;
use jsonwebtoken::jwk::{Jwk, KeyAlgorithm, PublicKeyUse};
use jsonwebtoken::{DecodingKey, Header};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

const MAX_DOCUMENT_BYTES: usize = 1 << 20;
const MAX_KEYS: usize = 100;
const REQUEST_TIME: Duration = Duration::from_secs(5);

pub struct Discovered {
    pub endpoints: Endpoints,
    pub keys: Vec<Key>,
}

#[derive(Clone, Deserialize)]
pub struct Endpoints {
    pub authorization_endpoint: Option<String>,
    pub token_endpoint: Option<String>,
}

pub struct Key {
    id: Option<String>,
    algorithm: Option<KeyAlgorithm>,
    pub public: DecodingKey,
}

#[derive(Deserialize)]
struct Metadata {
    issuer: String,
    jwks_uri: String,
    #[serde(flatten)]
    endpoints: Endpoints,
}

#[derive(Deserialize)]
struct KeySet {
    keys: Vec<Value>,
}

impl Key {
    /// None for a key of another use or of an unknown kind, which must not spoil the set.
    fn read(json: Value) -> Option<Self> {
        let jwk: Jwk = serde_json::from_value(json).ok()?;
        let public = DecodingKey::from_jwk(&jwk).ok()?;
        let signs = matches!(
            jwk.common.public_key_use,
            None | Some(PublicKeyUse::Signature)
        );
        signs.then_some(Self {
            id: jwk.common.key_id,
            algorithm: jwk.common.key_algorithm,
            public,
        })
    }

    pub fn fits(&self, header: &Header) -> bool {
        (header.kid.is_none() || header.kid == self.id)
            && self.public.family() == header.alg.family()
            && self.algorithm.is_none_or(|own| own == header.alg.into())
    }
}

pub async fn fetch(issuer: &str) -> anyhow::Result<Discovered> {
    let [openid, oauth] = metadata_urls(issuer)?;
    let metadata: Metadata = match get(openid).await {
        Ok(metadata) => metadata,
        Err(error) => get(oauth).await.map_err(|_| error)?,
    };
    ensure!(
        metadata.issuer == issuer,
        "it calls itself {:?}, and oauth.issuer has to be exactly that",
        metadata.issuer
    );
    let keys_url = Url::parse(&metadata.jwks_uri).ok().filter(is_confidential);
    let set: KeySet = get(keys_url.context("its jwks_uri is not https")?).await?;
    ensure!(set.keys.len() <= MAX_KEYS, "it has over {MAX_KEYS} keys");
    Ok(Discovered {
        endpoints: metadata.endpoints,
        keys: set.keys.into_iter().filter_map(Key::read).collect(),
    })
}

/// OpenID puts its name after the issuer's path, and RFC 8414 before it.
fn metadata_urls(issuer: &str) -> Result<[Url; 2], url::ParseError> {
    let issuer = Url::parse(issuer)?;
    let path = issuer.path().trim_end_matches('/');
    let at = |path: String| {
        let mut url = issuer.clone();
        url.set_path(&path);
        url
    };
    Ok([
        at(format!("{path}/.well-known/openid-configuration")),
        at(format!("/.well-known/oauth-authorization-server{path}")),
    ])
}

async fn get<T: DeserializeOwned>(url: Url) -> anyhow::Result<T> {
    let read = async {
        let response = web::shared()?
            .get(url.clone())
            .timeout(REQUEST_TIME)
            .send()
            .await?;
        let status = response.status();
        ensure!(status.is_success(), "the status is {status}");
        let body = web::body(response, MAX_DOCUMENT_BYTES).await?;
        Ok(serde_json::from_slice(&body)?)
    };
    read.await.with_context(|| format!("can't read {url}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metadata_is_sought_where_each_standard_puts_it() {
        assert_eq!(
            metadata_urls("https://id.example/realms/a/")
                .unwrap()
                .map(String::from),
            [
                "https://id.example/realms/a/.well-known/openid-configuration",
                "https://id.example/.well-known/oauth-authorization-server/realms/a"
            ]
        );
    }
}
