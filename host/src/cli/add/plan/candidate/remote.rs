//! A remote server as a candidate: it is asked for its lists, after a sign-in if it wants one.

use std::sync::Arc;

use anyhow::{bail, ensure};
use cubby_accounts::Client;
use cubby_catalog::Catalog;
use cubby_config::{AccountRule, CredentialRule, Grant, Placement, PluginConfig, Template};
use cubby_server::remote::Challenge;
use cubby_sharing::Package;
use http::header::AUTHORIZATION;

use super::{Candidate, Request};
use crate::cli::account::loopback;
use crate::cli::release::Release;
use crate::cli::remote::sign_in::SignIn;
use crate::cli::remote::{self, RemoteServer};
use crate::cli::secret_like::{is_random, names_secret};
use crate::cli::trial::Trial;
use crate::cli::{output, server};

/// A server may ask for more scopes, or name another issuer, once it has seen the first token.
const MAX_SIGN_INS: usize = 2;

impl Candidate {
    pub async fn connect(
        &mut self,
        server: &RemoteServer,
        request: &Request<'_>,
        catalog: &Arc<Catalog>,
    ) -> anyhow::Result<Release> {
        let (url, consent) = (&server.url, request.consent);
        server::refuse_keys(self.keys(request))?;
        ensure!(
            request.args.is_empty() && request.secrets.is_empty(),
            "a remote server has no arguments or variables. Give it a key with --header"
        );
        self.claim_name(&**catalog.store(), consent).await?;
        if is_random(url.url.path()) {
            output::warn("the URL's path may hold a key, which cubby.toml will show in plain text");
        }
        self.draft.grants.clone_from(&request.grants);
        self.draft.connect(url.origin.clone());
        for header in request.headers {
            self.draft.send_header(&url.origin, header)?;
        }
        for (name, key) in &server.keys {
            self.draft.send_parameter(&url.origin, name, key)?;
        }
        let table = PluginConfig {
            remote: Some(url.clone()),
            ..self.trial(consent, catalog.home())?.table().clone()
        };
        let sign_in = SignIn {
            url,
            flags: request.client,
            consent,
            catalog,
        };
        let package = self.fetch_lists(&table, &sign_in).await?;
        let trial = Trial::Agreed(table.into());
        let mut release =
            Release::check(&self.draft.plugin, None, package, &[], trial, catalog).await?;
        release.source = Some(url.to_string());
        Ok(release)
    }

    async fn fetch_lists(
        &mut self,
        table: &PluginConfig,
        sign_in: &SignIn<'_>,
    ) -> anyhow::Result<Package> {
        let name = &self.draft.plugin;
        let error = match remote::fetch(name, sign_in.url, table.clone(), sign_in.catalog).await {
            Ok(package) => return Ok(package),
            Err(error) => error,
        };
        let challenge = match &table.account {
            Some(_) => sign_in.challenge(name, table).await,
            // It is the key that the server has refused.
            None if table.credentials.iter().any(is_key) && sign_in.flags.client_id.is_none() => {
                ensure!(
                    error.challenge.is_none(),
                    "the server does not take the key that you gave it"
                );
                None
            }
            None => error.challenge.clone(),
        };
        self.fetch_signed_in(&challenge.ok_or(error)?, table, sign_in)
            .await
    }

    async fn fetch_signed_in(
        &mut self,
        challenge: &Challenge,
        table: &PluginConfig,
        sign_in: &SignIn<'_>,
    ) -> anyhow::Result<Package> {
        let held = table.account.as_deref();
        let mut rule = sign_in.account(challenge, held, &mut self.draft).await?;
        let (name, catalog) = (&self.draft.plugin.clone(), sign_in.catalog);
        for attempt in 1..=MAX_SIGN_INS {
            let client = Client::new(&rule.service, &rule.client, catalog.home())?;
            let tokens = loopback::sign_in(&client, name, sign_in.flags.port.or(rule.port)).await?;
            // The account is not stored yet, so its token goes as a credential.
            let mut table = PluginConfig {
                account: None,
                ..table.clone()
            };
            table.credentials.push(CredentialRule {
                net: rule.net.clone(),
                place: Placement::Header(AUTHORIZATION),
                value: Template::of_text(&format!("Bearer {}", tokens.access)),
            });
            let error = match remote::fetch(name, sign_in.url, table, catalog).await {
                Ok(package) => {
                    self.tokens = Some(tokens);
                    return Ok(package);
                }
                Err(error) => error,
            };
            let challenge = error.challenge.clone().ok_or(error)?;
            if attempt == MAX_SIGN_INS {
                break;
            }
            let next = match challenge.lacks_scopes {
                true => self.with_scopes(rule.clone(), challenge.scopes),
                false => {
                    sign_in
                        .account(&challenge, Some(&rule), &mut self.draft)
                        .await?
                }
            };
            if next == rule {
                break;
            }
            rule = next;
        }
        bail!("the server does not take the sign-in. Check that your account may use it")
    }

    fn with_scopes(&mut self, mut rule: AccountRule, mut scopes: Vec<String>) -> AccountRule {
        scopes.retain(|scope| !rule.service.scopes.contains(scope));
        if !scopes.is_empty() {
            let plugin = &self.draft.plugin;
            output::note(format_args!(
                "{plugin} asks for more access: {}",
                scopes.join(" ")
            ));
            rule.service.scopes.extend(scopes);
            self.draft.grants.push(Grant::Account(rule.clone().into()));
        }
        rule
    }
}

/// The id of a tenant is kept as a secret too if it looks random, and is no way to sign in.
fn is_key(credential: &CredentialRule) -> bool {
    match &credential.place {
        Placement::Header(name) => names_secret(name.as_str()),
        Placement::Query(name) => names_secret(name),
        Placement::Basic | Placement::Variable(_) => true,
    }
}
