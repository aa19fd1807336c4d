//! The code flow for a person at this machine. The service sends their browser back to a port on
//! loopback, so a link that is passed to someone elsewhere connects nothing.

use std::net::Ipv4Addr;

use anyhow::{Context, bail};
use axum::Router;
use cubby_accounts::{Client, Error, FLOW_LIFETIME, Tokens, callback_path};
use cubby_model::PluginName;
use cubby_transport::http::serve_until;
use http::{StatusCode, Uri};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::cli::failure::Hint;
use crate::cli::output;

/// With no `port`, on any that is free.
pub async fn listen(port: Option<u16>) -> anyhow::Result<TcpListener> {
    let port = port.unwrap_or(0);
    (TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await)
        .with_context(|| format!("can't listen on port {port}"))
        .hint("choose another with --port")
}

pub fn redirect(plugin: &PluginName, port: u16) -> String {
    format!("http://127.0.0.1:{port}{}", callback_path(plugin))
}

pub async fn sign_in(
    client: &Client,
    plugin: &PluginName,
    port: Option<u16>,
) -> anyhow::Result<Tokens> {
    let (listener, path) = (listen(port).await?, callback_path(plugin));
    let (page, flow) = client.begin(redirect(plugin, listener.local_addr()?.port()).parse()?);
    output::note(format_args!(
        "Open this page in a browser on this machine, and sign in:\n\n{page}\n"
    ));
    // The code is exchanged outside the handler, which is dropped if the browser leaves early.
    let (sender, mut requests) = mpsc::unbounded_channel();
    let router = Router::new().fallback(async move |uri: Uri| {
        let (reply, page) = oneshot::channel();
        drop(sender.send((uri, reply)));
        page.await.map_err(|_| StatusCode::GONE)
    });
    let exchange = async move {
        loop {
            let (uri, reply) = requests.recv().await.expect("the router holds a sender");
            // On another path it is another service's code, which this one must not be sent.
            let query = uri.query().filter(|_| uri.path() == path);
            let result = client.finish(&flow, query.unwrap_or_default()).await;
            drop(reply.send(match &result {
                Ok(_) => (StatusCode::OK, "Connected. You can close this page.".into()),
                Err(error) => (StatusCode::BAD_REQUEST, format!("Not connected. {error}")),
            }));
            if !matches!(result, Err(Error::StateMismatch)) {
                return result;
            }
        }
    };
    let Ok(result) = serve_until(listener, router, timeout(FLOW_LIFETIME, exchange)).await else {
        let waited = humantime::format_duration(FLOW_LIFETIME);
        bail!("no one signed in within {waited}")
    };
    Ok(result?)
}
