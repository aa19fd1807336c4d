//! Answering a registry's challenge, with what `docker login` has stored.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, anyhow, bail, ensure};
use cubby_support::web;
use docker_credential::{CredentialRetrievalError, DockerCredential, get_credential_from_reader};
use http_auth::ChallengeRef;
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use url::Url;

use crate::http;

const MAX_TOKEN_BYTES: usize = 1 << 20;

pub enum Login {
    Password(String, String),
    Token(String),
}

impl Login {
    pub fn apply(&self, request: RequestBuilder) -> RequestBuilder {
        match self {
            Self::Password(user, password) => request.basic_auth(user, Some(password)),
            Self::Token(token) => request.bearer_auth(token),
        }
    }
}

/// The file is read here: the library fails on a BOM, and says neither which file nor why.
pub fn stored(registry: &str) -> anyhow::Result<DockerCredential> {
    let chosen = env::var_os("DOCKER_CONFIG").filter(|folder| !folder.is_empty());
    let usual = || Some(env::home_dir()?.join(".docker"));
    let folder = chosen.map(PathBuf::from).or_else(usual);
    let file = folder.context("there is no home")?.join("config.json");
    let text = fs::read_to_string(&file).with_context(|| file.display().to_string())?;
    let json = text.trim_start_matches('\u{feff}');
    get_credential_from_reader(json.as_bytes(), registry).map_err(|error| match error {
        CredentialRetrievalError::ConfigReadError => {
            anyhow!("{} is not the JSON that Docker writes", file.display())
        }
        error => error.into(),
    })
}

pub struct Authenticator<'a> {
    pub client: &'a Client,
    pub registry: &'a Url,
    /// Such as `repository:team/notes:pull`.
    pub scope: &'a str,
    /// With none, a public repository may still give a token.
    pub credential: Option<DockerCredential>,
}

impl Authenticator<'_> {
    /// None if the challenge can't be met. `header` is the registry's `WWW-Authenticate`.
    pub async fn answer(self, header: &str) -> anyhow::Result<Option<Login>> {
        let challenges = http_auth::parse_challenges(header).unwrap_or_default();
        let is_bearer = |it: &&ChallengeRef<'_>| it.scheme.eq_ignore_ascii_case("bearer");
        if let Some(challenge) = challenges.iter().find(is_bearer) {
            let token = self.token(challenge).await;
            return token.context("can't get a token for the registry");
        }
        Ok(match self.credential {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                Some(Login::Password(user, password))
            }
            _ => None,
        })
    }

    async fn token(&self, challenge: &ChallengeRef<'_>) -> anyhow::Result<Option<Login>> {
        #[derive(Deserialize)]
        struct TokenResponse {
            token: Option<String>,
            access_token: Option<String>,
        }

        let response = self.token_request(challenge)?.send().await?;
        match response.status().as_u16() {
            200 => {}
            401 | 403 => return Ok(None),
            _ => bail!("its token service answered {}", response.status()),
        }
        let reply: TokenResponse =
            serde_json::from_slice(&web::body(response, MAX_TOKEN_BYTES).await?)?;
        let token = reply.token.or(reply.access_token);
        ensure!(token.is_some(), "its token service sent none");
        Ok(token.map(Login::Token))
    }

    fn token_request(&self, challenge: &ChallengeRef<'_>) -> anyhow::Result<RequestBuilder> {
        let parameter = |wanted: &str| {
            let mut parameters = challenge.params.iter();
            let (_, value) = parameters.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        let realm = parameter("realm").context("it names no token service")?;
        let mut realm = Url::parse(&realm)?;
        http::check_redirect(self.registry, &realm)?;
        let service = parameter("service");
        let mut fields = vec![("scope", self.scope)];
        fields.extend(service.as_deref().map(|service| ("service", service)));

        if let Some(DockerCredential::IdentityToken(token)) = &self.credential {
            fields.extend([
                ("grant_type", "refresh_token"),
                ("refresh_token", token),
                ("client_id", "cubby"),
            ]);
            return Ok(self.client.post(realm).form(&fields));
        }
        realm.query_pairs_mut().extend_pairs(fields);
        let request = self.client.get(realm);
        Ok(match &self.credential {
            Some(DockerCredential::UsernamePassword(user, password)) => {
                request.basic_auth(user, Some(password))
            }
            _ => request,
        })
    }
}
