//! `cubby serve --http`: where it listens, and how callers get in.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;

use anyhow::{Context, anyhow};
use cubby_config::Config;
use cubby_gate::tokens::{DEFAULT_LIFETIME, Tokens};
use cubby_protocol::Server;
use cubby_support::executor;
use cubby_transport::http::{self, Auth, Tls};

use crate::cli::failure::Hint;
use crate::cli::{logging, output, token};

pub fn address(text: &str) -> anyhow::Result<SocketAddr> {
    if let Ok(port) = text.strip_prefix(':').unwrap_or(text).parse() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let addresses = text.to_socket_addrs().map_err(|error| {
        anyhow!("{error}; give a port such as 8080, or HOST:PORT such as 127.0.0.1:8080")
    })?;
    // Every client can reach `localhost` by IPv4.
    addresses
        .min_by_key(SocketAddr::is_ipv6)
        .context("the host has no address")
}

fn check_exposure(address: SocketAddr, no_auth: bool) -> anyhow::Result<()> {
    if no_auth && !is_loopback(address) {
        return Err(anyhow!(
            "--no-auth is for loopback only: other machines may reach {address}"
        ))
        .hint(format_args!(
            "leave out --no-auth, or use --http {}",
            address.port()
        ));
    }
    Ok(())
}

pub fn bind(address: SocketAddr, no_auth: bool) -> anyhow::Result<TcpListener> {
    check_exposure(address, no_auth)?;
    TcpListener::bind(address)
        .with_context(|| format!("can't listen on {address}"))
        .hint("choose another address with --http; port 0 takes any that is free")
}

pub fn serve(listener: TcpListener, server: Arc<Server>, no_auth: bool) -> anyhow::Result<()> {
    let (address, config) = (listener.local_addr()?, server.snapshot().config.clone());
    let tls = config.http.tls.as_ref().map(Tls::new).transpose();
    let tls = tls.hint("see http.certificate and http.key in cubby.toml")?;
    let scheme = if tls.is_some() { "https" } else { "http" };
    check_sign_in(&config, address, no_auth)?;
    let auth = if no_auth {
        Auth::none()
    } else {
        let (store, origin) = (server.gate().store(), origin(scheme, address));
        if config.oauth.is_none() {
            let public = config.http.url.as_ref().unwrap_or(&origin);
            executor::handle().block_on(introduce(&Tokens::new(store.clone()), public))?;
        }
        Auth::new(store.clone(), origin)
    };
    if tls.is_none() && config.http.url.is_none() && !is_loopback(address) {
        output::warn(
            "this is plain HTTP: set http.certificate, or put a proxy with TLS between cubby and any network that you don't trust",
        );
    }
    let ready = || {
        output::note(format_args!(
            "Listening on {scheme}://{address}{}",
            http::PATH
        ))
    };
    Ok(http::serve(listener, tls, server, auth, ready)?)
}

fn check_sign_in(config: &Config, address: SocketAddr, no_auth: bool) -> anyhow::Result<()> {
    match (&config.oauth, &config.http.url) {
        (Some(_), _) if no_auth => Err(anyhow!("cubby.toml asks callers to sign in"))
            .hint("leave out --no-auth, or [oauth]"),
        (Some(_), None) if !is_loopback(address) => Err(anyhow!(
            "signing in needs the address at which clients reach this server"
        ))
        .hint(r#"set it in cubby.toml, such as: http.url = "https://mcp.example.com""#),
        _ => Ok(()),
    }
}

fn is_loopback(address: SocketAddr) -> bool {
    address.ip().to_canonical().is_loopback()
}

/// Where a client on this machine reaches the server.
fn origin(scheme: &str, mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(match address {
            SocketAddr::V4(_) => Ipv4Addr::LOCALHOST.into(),
            SocketAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
        });
    }
    format!("{scheme}://{address}")
}

/// Sees to it that whoever started the server knows how to get in.
async fn introduce(tokens: &Tokens, origin: &str) -> anyhow::Result<()> {
    if !tokens.list().await?.is_empty() {
        return Ok(());
    }
    // A log in JSON is one that is collected, and no place for a token.
    let first = if logging::is_json() {
        None
    } else {
        tokens.create_first("default", DEFAULT_LIFETIME).await?
    };
    let Some((secret, made)) = first else {
        output::warn(
            "no token is valid, so no client can connect. To make one, run: cubby token create NAME",
        );
        return Ok(());
    };
    let settings = serde_json::json!({
        "type": "http",
        "url": format!("{origin}{}", http::PATH),
        "headers": { "Authorization": format!("Bearer {secret}") },
    });
    output::note(format_args!(
        "{} Paste this into your client's MCP servers:\n\"cubby\": {settings:#}",
        token::describe(&made)
    ));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use cubby_config::Home;

    #[test]
    fn a_bare_port_is_on_loopback() {
        for text in ["8080", ":8080", "127.0.0.1:8080"] {
            assert_eq!(address(text).unwrap().to_string(), "127.0.0.1:8080");
        }
    }

    #[test]
    fn signing_in_beyond_loopback_needs_the_public_url() {
        let check = |url, address: &str, no_auth| {
            let text = format!("{url}\noauth.issuer = 'https://id.example.com'");
            let config = Config::parse(&text, &Home::at("/home".as_ref())).unwrap();
            check_sign_in(&config, address.parse().unwrap(), no_auth).is_ok()
        };
        assert!(check("", "127.0.0.1:1", false) && !check("", "127.0.0.1:1", true));
        assert!(!check("", "0.0.0.0:1", false));
        assert!(check(
            "http.url = 'https://mcp.example.com'",
            "0.0.0.0:1",
            false
        ));
    }

    #[test]
    fn only_loopback_may_go_without_authentication() {
        for (text, is_loopback) in [
            ("127.0.0.2:1", true),
            ("[::1]:1", true),
            ("0.0.0.0:1", false),
            ("[::]:1", false),
            ("192.0.2.1:1", false),
        ] {
            let address = text.parse().unwrap();
            assert_eq!(check_exposure(address, true).is_ok(), is_loopback, "{text}");
            assert!(check_exposure(address, false).is_ok());
        }
    }
}
