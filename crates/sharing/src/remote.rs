//! A source on the network.

use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, ensure};
use cubby_config::is_confidential;
use cubby_support::web;
use percent_encoding::percent_decode_str;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Client, StatusCode};
use tokio::time::timeout;
use url::Url;

use super::oci::{self, Reference};
use super::{FetchOptions, Package, http, signature};

const SNIFF_LIMIT: Duration = Duration::from_secs(10);

#[derive(Debug, strum::Display)]
pub enum Remote {
    #[strum(transparent)]
    Url(Url),
    #[strum(transparent)]
    Registry(Reference),
}

impl Remote {
    /// Whether `text` reads as `registry.example/team/notes:1` does, and not as a path.
    pub fn is_bare_reference(text: &str) -> bool {
        let is_host = |first: &str| {
            !first.starts_with('.') && (first.contains(['.', ':']) || first == "localhost")
        };
        text.split_once('/')
            .is_some_and(|(first, _)| is_host(first))
            && !is_wasm(text)
    }

    /// What the component would be called as a file.
    pub fn file_name(&self) -> String {
        match self {
            Self::Url(url) => {
                let last = url.path().rsplit('/').next().unwrap_or_default();
                percent_decode_str(last).decode_utf8_lossy().into_owned()
            }
            Self::Registry(reference) => reference.file_name(),
        }
    }

    /// Whether the two name one plugin, perhaps in different versions.
    pub fn is_same_plugin(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Url(one), Self::Url(other)) => one == other,
            (Self::Registry(one), Self::Registry(other)) => one.is_same_repository(other),
            _ => false,
        }
    }

    /// Its URL, if an MCP server may answer there, and not a component.
    pub async fn unless_component(&self) -> Option<&Url> {
        let Self::Url(url) = self else { return None };
        let has_component = async {
            let reply = http::client(url)
                .build()
                .ok()?
                .get(url.clone())
                .send()
                .await
                .ok()?;
            let media_type = reply.headers().get(CONTENT_TYPE);
            if media_type.is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream")) {
                return None;
            }
            let start = reply.error_for_status().ok()?.chunk().await.ok()??;
            Some(start.starts_with(b"\0"))
        };
        // A server may hold back even the head of a stream until it has something to say.
        let is_component = is_wasm(&self.file_name())
            || timeout(SNIFF_LIMIT, has_component).await == Ok(Some(true));
        (!is_component).then_some(url)
    }

    pub async fn fetch(&self, options: FetchOptions<'_>) -> anyhow::Result<Package> {
        match self {
            Self::Url(url) => fetch(url, options).await,
            Self::Registry(reference) => oci::pull(reference, options).await,
        }
    }
}

fn is_wasm(name: &str) -> bool {
    let extension = Path::new(name).extension();
    extension.is_some_and(|it| it.eq_ignore_ascii_case("wasm"))
}

async fn fetch(url: &Url, options: FetchOptions<'_>) -> anyhow::Result<Package> {
    let client = http::client(url).build()?;
    let response = client.get(url.clone()).send().await?;
    let status = response.status();
    ensure!(status == StatusCode::OK, "the server answered {status}");
    let component = http::download(response, options).await?;
    let signature = if options.wants_signature {
        let signature = signature_beside(url, &client).await;
        signature.context("can't fetch its signature")?
    } else {
        None
    };
    Ok(Package {
        component,
        signature,
    })
}

async fn signature_beside(url: &Url, client: &Client) -> anyhow::Result<Option<String>> {
    let mut beside = url.clone();
    beside.set_path(&format!("{}{}", url.path(), signature::SUFFIX));
    let response = client.get(beside).send().await?;
    if response.status() == StatusCode::NOT_FOUND {
        return Ok(None);
    }
    let text = web::body(response.error_for_status()?, signature::MAX_BYTES).await?;
    Ok(Some(String::from_utf8_lossy(&text).into_owned()))
}

impl FromStr for Remote {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        if text.starts_with(oci::SCHEME) || !text.contains("://") {
            return text.parse().map(Self::Registry);
        }
        let url = Url::parse(text).context("that is not a URL")?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "the URL has a login in it, which cubby.toml would record. Download the file, and add that"
        );
        ensure!(
            is_confidential(&url),
            "{url} is not https:// or oci://. Plain http:// is only for this machine"
        );
        Ok(Self::Url(url))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_https_or_on_this_machine_and_has_no_login() {
        let url: Remote = "HTTPS://a.example/My%20Notes.wasm?v=1".parse().unwrap();
        assert_eq!(url.file_name(), "My Notes.wasm");
        for text in ["http://a.example/a.wasm", "ftp://localhost/a.wasm"] {
            let error = text.parse::<Remote>().unwrap_err();
            assert!(error.to_string().contains("https://"), "{error}");
        }
        let error = "https://me:hunter2@a.example/a".parse::<Remote>();
        assert!(!error.unwrap_err().to_string().contains("hunter2"));
    }

    #[test]
    fn a_mistyped_path_is_not_taken_for_a_reference() {
        for text in ["a.example/notes", "localhost/a/b:1", "box:5000/notes"] {
            assert!(Remote::is_bare_reference(text), "{text}");
        }
        for text in ["notes", "dist/notes", "../a", "/a.b/c", "v1.2/notes.WASM"] {
            assert!(!Remote::is_bare_reference(text), "{text}");
        }
    }
}
