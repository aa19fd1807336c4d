//! Finds out where a remote server has people sign in, by RFC 9728 and RFC 8414.

use anyhow::{Context, ensure};
use cubby_config::{Endpoint, Home, OAuthService, RemoteUrl};
use serde::Deserialize;
use url::Url;

use super::Challenge;
use super::challenge::sound_scopes;
use super::fetcher::Fetcher;

const OFFLINE_ACCESS: &str = "offline_access";

pub struct AuthorizationServer {
    pub service: OAuthService,
    pub(super) registration_url: Option<Endpoint>,
    /// Whether it takes the URL of a client metadata document for a client's id.
    pub takes_client_documents: bool,
    /// The ways in which a client can authenticate itself there.
    pub(super) auth_methods: Vec<String>,
    /// Every scope that it says it has.
    pub(super) scopes: Vec<String>,
    pub(super) fetcher: Fetcher,
}

#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Vec<String>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ServerMetadata {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    registration_endpoint: Option<String>,
    revocation_endpoint: Option<String>,
    scopes_supported: Option<Vec<String>>,
    code_challenge_methods_supported: Option<Vec<String>>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    authorization_response_iss_parameter_supported: bool,
    client_id_metadata_document_supported: bool,
}

pub async fn discover(
    server: &RemoteUrl,
    challenge: &Challenge,
    home: &Home,
) -> anyhow::Result<AuthorizationServer> {
    let fetcher = Fetcher::new(&server.origin.host, home).await;
    let own_origin = server.url.origin().ascii_serialization();
    let mut places = Vec::from_iter(challenge.resource_metadata.clone());
    places.push(well_known(&server.url, "oauth-protected-resource"));
    places.push(format!("{own_origin}/.well-known/oauth-protected-resource"));
    let described: Option<ResourceMetadata> = fetcher.first_of(places).await?;

    let (resource, supported, metadata) = match described {
        Some(ResourceMetadata {
            resource,
            authorization_servers,
            scopes_supported,
        }) => {
            ensure!(
                covers(&resource, &server.url),
                "it asks for a token for another server, {resource:.200}"
            );
            let issuer = authorization_servers
                .first()
                .context("it names no place to sign in")?;
            let metadata = server_metadata(&fetcher, issuer).await?;
            let metadata = metadata
                .with_context(|| format!("{issuer:.200} does not say how to sign in there"))?;
            let is_same = metadata.issuer.trim_end_matches('/') == issuer.trim_end_matches('/');
            ensure!(
                is_same,
                "{issuer:.200} passes itself off as {:.200}",
                metadata.issuer
            );
            (resource, scopes_supported, metadata)
        }
        // In MCP 2025-03-26, a server signs people in itself.
        None => {
            let metadata = server_metadata(&fetcher, &own_origin).await?;
            let resource = server.url[..url::Position::AfterPath].to_owned();
            (
                resource,
                None,
                metadata.unwrap_or_else(|| ServerMetadata::usual(own_origin)),
            )
        }
    };
    let has = |list: &Option<Vec<String>>, item: &str| list.iter().flatten().any(|it| it == item);
    ensure!(
        has(&metadata.code_challenge_methods_supported, "S256"),
        "{:.200} does not offer PKCE, which MCP requires",
        metadata.issuer
    );
    let mut scopes = match challenge.scopes.is_empty() {
        true => sound_scopes(supported.iter().flatten().map(String::as_str)),
        false => challenge.scopes.clone(),
    };
    // With no scope at all, a service grants its defaults, which this one would replace.
    if has(&metadata.scopes_supported, OFFLINE_ACCESS)
        && !scopes.is_empty()
        && !scopes.iter().any(|it| it == OFFLINE_ACCESS)
    {
        scopes.push(OFFLINE_ACCESS.to_owned());
    }
    let optional = async |url: &Option<String>| match url {
        Some(url) => fetcher.checked(url).await.map(Some),
        None => Ok(None),
    };
    Ok(AuthorizationServer {
        registration_url: optional(&metadata.registration_endpoint).await?,
        service: OAuthService {
            authorization_url: fetcher.checked(&metadata.authorization_endpoint).await?,
            token_url: fetcher.checked(&metadata.token_endpoint).await?,
            revocation_url: optional(&metadata.revocation_endpoint).await?,
            scopes,
            resource: Some(resource),
            issuer: Some(metadata.issuer),
            sends_issuer: metadata.authorization_response_iss_parameter_supported,
        },
        takes_client_documents: metadata.client_id_metadata_document_supported,
        auth_methods: metadata
            .token_endpoint_auth_methods_supported
            .unwrap_or_default(),
        scopes: sound_scopes(
            metadata
                .scopes_supported
                .iter()
                .flatten()
                .map(String::as_str),
        ),
        fetcher,
    })
}

async fn server_metadata(
    fetcher: &Fetcher,
    issuer: &str,
) -> anyhow::Result<Option<ServerMetadata>> {
    let url = fetcher.checked(issuer).await?.url;
    let appended = format!(
        "{}/.well-known/openid-configuration",
        issuer.trim_end_matches('/')
    );
    let inserted =
        ["oauth-authorization-server", "openid-configuration"].map(|name| well_known(&url, name));
    fetcher
        .first_of([&inserted[..], &[appended]].concat())
        .await
}

impl ServerMetadata {
    /// For a server that publishes none.
    fn usual(origin: String) -> Self {
        Self {
            authorization_endpoint: format!("{origin}/authorize"),
            token_endpoint: format!("{origin}/token"),
            registration_endpoint: Some(format!("{origin}/register")),
            code_challenge_methods_supported: Some(vec!["S256".to_owned()]),
            issuer: origin,
            ..Self::default()
        }
    }
}

fn well_known(url: &Url, name: &str) -> String {
    let (origin, path) = (
        url.origin().ascii_serialization(),
        url.path().trim_end_matches('/'),
    );
    format!("{origin}/.well-known/{name}{path}")
}

/// Whether a token for `resource` is one for the server at `url`.
fn covers(resource: &str, url: &Url) -> bool {
    let folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    Url::parse(resource).is_ok_and(|resource| {
        resource.origin() == url.origin() && folder(url).starts_with(&folder(&resource))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resource_covers_only_urls_at_or_below_it() {
        let url = "https://a.test/team/mcp?x=1".parse().unwrap();
        for (resource, is_covered) in [
            ("https://a.test", true),
            ("https://A.test:443/team/mcp/", true),
            ("https://a.test/te", false),
            ("https://a.test/team/mcp/more", false),
            ("https://b.test/team/mcp", false),
            ("http://a.test/team/mcp", false),
            ("a.test", false),
        ] {
            assert_eq!(covers(resource, &url), is_covered, "{resource}");
        }
    }
}
