//! Requests that no one on the way can read or change: HTTPS, or HTTP that stays on this machine.

use anyhow::{Context, ensure};
use bytesize::ByteSize;
use cubby_config::is_confidential;
use cubby_support::web;
use reqwest::{ClientBuilder, Response, redirect};
use url::Url;

use super::FetchOptions;

const MAX_REDIRECTS: usize = 10;

pub fn is_loopback(url: &Url) -> bool {
    let mut plain = url.clone();
    plain.set_scheme("http").is_ok() && is_confidential(&plain)
}

/// For every address that a server sends us on to: a redirect, a token service, an upload.
pub fn check_redirect(from: &Url, to: &Url) -> anyhow::Result<()> {
    ensure!(
        is_confidential(to) && (to.scheme() == "https" || from.scheme() == "http"),
        "the server points to {}://{}, which is not HTTPS",
        to.scheme(),
        to.host_str().unwrap_or_default()
    );
    Ok(())
}

/// A client for requests that begin at `start`.
pub fn client(start: &Url) -> ClientBuilder {
    let redirects = redirect::Policy::custom(|attempt| {
        let hops = attempt.previous();
        let step = hops.last().map(|from| check_redirect(from, attempt.url()));
        match step {
            _ if hops.len() > MAX_REDIRECTS => attempt.error("there are too many redirects"),
            Some(Err(error)) => attempt.error(error),
            _ => attempt.follow(),
        }
    });
    let client = web::client().redirect(redirects).referer(false);
    if is_loopback(start) {
        // A proxy would carry it off this machine.
        client.no_proxy()
    } else {
        client
    }
}

/// Into memory, so that a download that is cut short in any way leaves nothing.
pub async fn download(mut reply: Response, options: FetchOptions<'_>) -> anyhow::Result<Vec<u8>> {
    let total = reply.content_length();
    check_size(total.unwrap_or(0), options)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = reply.chunk().await.context("the download broke off")? {
        check_size((bytes.len() + chunk.len()) as u64, options)?;
        bytes.extend_from_slice(&chunk);
        (options.progress)(bytes.len() as u64, total);
    }
    Ok(bytes)
}

pub fn check_size(size: u64, options: FetchOptions<'_>) -> anyhow::Result<()> {
    ensure!(
        size <= options.max_bytes,
        "it is larger than {}. The limit is `limits.plugin_size` in cubby.toml",
        ByteSize(options.max_bytes)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_http_is_only_for_steps_within_this_machine() {
        let (local, remote) = ("http://127.0.0.1:5000", "https://a.example");
        for (from, to, is_allowed) in [
            (remote, "https://b.example", true),
            (local, "https://b.example", true),
            (local, "http://localhost:1", true),
            (local, "http://[::1]", true),
            (remote, "http://a.example", false),
            (remote, local, false),
            (local, "http://b.example", false),
            (local, "http://10.0.0.1", false),
            (local, "http://a.localhost", false),
            (local, "http://localhost@b.example", false),
            (local, "file:///a.wasm", false),
        ] {
            let step = check_redirect(&from.parse().unwrap(), &to.parse().unwrap());
            assert_eq!(step.is_ok(), is_allowed, "{from} to {to}");
        }
    }
}
