//! What a remote server gets with each request. A key becomes a credential, and is kept as a secret.

use cubby_config::{CredentialRule, Grant, Origin, Placement, Template};
use http::header::AUTHORIZATION;

use super::Draft;
use crate::cli::remote::HeaderFlag;
use crate::cli::secret_like::is_secret;

impl Draft {
    pub fn send_header(&mut self, net: &Origin, header: &HeaderFlag) -> anyhow::Result<()> {
        let (name, text) = (&header.name, &header.value);
        let mut value: Template = text.parse()?;
        if let Some(text) = value.literal() {
            if name != AUTHORIZATION && !is_secret(name.as_str(), &text) {
                self.headers.push(header.clone());
                return Ok(());
            }
            // So that `cubby secret set` takes the key as its service shows it.
            let scheme = text.split_once(' ').filter(|_| name == AUTHORIZATION);
            let (lead, key) = text.split_at(scheme.map_or(0, |(scheme, _)| scheme.len() + 1));
            let secret = self.add_secret(self.unused_name(name.as_str())?, Some(key.to_owned()));
            value = format!("{}{secret}", Template::of_text(lead)).parse()?;
        }
        self.send(net, Placement::Header(name.clone()), value);
        Ok(())
    }

    pub fn send_parameter(&mut self, net: &Origin, name: &str, key: &str) -> anyhow::Result<()> {
        let mut value: Template = key.parse()?;
        if value.is_literal() {
            value = self.add_secret(self.unused_name(name)?, value.literal());
        }
        self.send(net, Placement::Query(name.to_owned()), value);
        Ok(())
    }

    fn send(&mut self, net: &Origin, place: Placement, value: Template) {
        let net = net.clone();
        self.grants
            .push(Grant::Credential(CredentialRule { net, place, value }));
    }
}
