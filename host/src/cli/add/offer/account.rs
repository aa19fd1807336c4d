//! Offering to set up the OAuth account that a plugin says it needs.

use cubby_config::{AccountRule, Grant, OAuthClient, OAuthService, Origin, Template};
use cubby_model::Object;

use super::Offer;
use crate::cli::output;

impl Offer<'_> {
    pub(super) fn account(
        &mut self,
        net: &Origin,
        described: &Object,
        help_url: Option<&str>,
    ) -> anyhow::Result<()> {
        let plugin = self.draft.plugin.clone();
        let service = match service(net, described) {
            Ok(service) => service,
            Err(why) => {
                output::warn(format_args!("{plugin}'s account can't be set up: {why}"));
                return Ok(());
            }
        };
        let has_one = self
            .draft
            .grants
            .iter()
            .any(|it| matches!(it, Grant::Account(_)));
        let question = format!("Let {plugin} use your account at {net}, {service}?");
        if has_one || !self.consent.confirm(&question)? {
            return Ok(());
        }
        let issuer = &service.authorization_url.origin;
        output::note(format_args!(
            "cubby needs an OAuth client of your own at {issuer}: one for a desktop app, or for a \
             shared server a web app."
        ));
        if let Some(url) = help_url {
            output::note(output::one_line(&format!(
                "{plugin} says to start at {url}"
            )));
        }
        let has_client = self.consent.is_interactive()
            && self
                .consent
                .confirm("Do you have its ID and secret at hand?")?;
        let client = OAuthClient {
            id: self.new_secret("client-id", has_client)?,
            secret: Some(self.new_secret("client-secret", has_client)?),
            posts_secret: false,
        };
        let net = net.clone();
        self.draft.grants.push(Grant::Net(net.clone().into()));
        let rule = AccountRule {
            net,
            service,
            client,
            port: None,
        };
        self.draft.grants.push(Grant::Account(Box::new(rule)));
        Ok(())
    }

    fn new_secret(&mut self, what: &str, asks_now: bool) -> anyhow::Result<Template> {
        let name = self.draft.unused_name(what)?;
        self.draft.ask_for(name, asks_now)
    }
}

fn service(net: &Origin, described: &Object) -> anyhow::Result<OAuthService> {
    let service: OAuthService = serde_json::from_value(described.clone().into())?;
    anyhow::ensure!(net.is_confidential(), "{net} has no TLS");
    // The host itself would post to them, with no `net` entry in the way.
    anyhow::ensure!(
        service.endpoints().all(|it| it.origin.host.may_be_public()),
        "it names a private address, which only a person can put in cubby.toml"
    );
    Ok(service)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_plugin_can_propose_only_a_public_service_with_tls() {
        for (net, token_url, is_offered) in [
            ("api.a.test", "https://a.test/token", true),
            ("http://api.a.test", "https://a.test/token", false),
            ("api.a.test", "http://a.test/token", false),
            ("api.a.test", "http://localhost:1/token", false),
            ("api.a.test", "https://10.0.0.1/token", false),
        ] {
            let json = json!({"authorization_url": "https://a.test/auth", "token_url": token_url});
            let described = serde_json::from_str(&json.to_string()).unwrap();
            let offered = service(&net.parse().unwrap(), &described);
            assert_eq!(offered.is_ok(), is_offered, "{net} {token_url}");
        }
    }
}
