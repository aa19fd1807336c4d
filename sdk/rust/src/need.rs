//! What a plugin asks of the person who installs it.

use serde::Serialize;

use crate::{Access, Credential, CredentialForm, Need, json};

/// A service at which callers have accounts. The person who installs the plugin supplies the OAuth client.
#[derive(Clone, Debug, Serialize)]
pub struct OAuth<'a> {
    /// It may have parameters of the service's own.
    pub authorization_url: &'a str,
    pub token_url: &'a str,
    pub revocation_url: Option<&'a str>,
    pub scopes: &'a [&'a str],
}

impl Need {
    /// Asks for `access`. The person reads `why` before they decide.
    pub fn new(access: Access, why: impl Into<String>) -> Self {
        Self {
            access,
            why: why.into(),
            optional: false,
        }
    }

    /// Folders to read, which the person chooses.
    pub fn read_files(why: impl Into<String>) -> Self {
        Self::new(Access::ReadFiles, why)
    }

    /// Folders to write, which the person chooses.
    pub fn write_files(why: impl Into<String>) -> Self {
        Self::new(Access::WriteFiles, why)
    }

    /// A `net` entry, such as `api.example.com`.
    pub fn net(entry: impl Into<String>, why: impl Into<String>) -> Self {
        Self::new(Access::Net(entry.into()), why)
    }

    /// Raw TCP to one server of the person's choice. `cubby add` offers the server of a URL that
    /// they gave for an earlier [`Need::env`].
    pub fn tcp_server(usual_port: u16, why: impl Into<String>) -> Self {
        Self::net(format!("tcp://HOST:{usual_port}"), why)
    }

    /// An environment variable.
    pub fn env(name: impl Into<String>, why: impl Into<String>) -> Self {
        Self::new(Access::Env(name.into()), why)
    }

    /// A secret that the host adds to requests for a `net` entry. `help_url` is where a person gets one.
    pub fn credential(
        net: impl Into<String>,
        form: CredentialForm,
        help_url: Option<&str>,
        why: impl Into<String>,
    ) -> Self {
        let credential = Credential {
            net: net.into(),
            form,
            help_url: help_url.map(Into::into),
        };
        Self::new(Access::Credential(credential), why)
    }

    /// Each caller's own account, whose token the host adds to requests for a `net` entry.
    /// `help_url` is where a person makes an OAuth client.
    pub fn account(
        net: impl Into<String>,
        service: &OAuth<'_>,
        help_url: Option<&str>,
        why: impl Into<String>,
    ) -> Self {
        let form = CredentialForm::Oauth(json!(service).to_string());
        Self::credential(net, form, help_url, why)
    }

    /// Leave to ask the client's model.
    pub fn sampling(why: impl Into<String>) -> Self {
        Self::new(Access::Sampling, why)
    }

    /// Leave to ask for the client's roots.
    pub fn roots(why: impl Into<String>) -> Self {
        Self::new(Access::Roots, why)
    }

    /// The plugin is of use without it.
    #[must_use]
    pub fn optional(mut self) -> Self {
        self.optional = true;
        self
    }
}
