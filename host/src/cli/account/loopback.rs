//! The code flow for a person at this machine. The service sends their browser back to a port on
//! loopback, so a link that is passed to someone elsewhere connects nothing.

use std::net::Ipv4Addr;

use anyhow::{Context, bail};
use axum::Router;
use cubby_accounts::{Account, Accounts, Error, FLOW_LIFETIME};
use cubby_transport::http::serve_until;
use http::{StatusCode, Uri};
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::cli::failure::Hint;
use crate::cli::output;

pub async fn connect(accounts: &Accounts, account: &Account, port: u16) -> anyhow::Result<()> {
    let client = accounts.client()?;
    let listener = (TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await)
        .with_context(|| format!("can't listen on port {port}"))
        .hint("choose another with --port, or leave it out")?;
    let path = cubby_accounts::callback_path(&accounts.plugin);
    let (page, flow) = client.begin(format!("http://{}{path}", listener.local_addr()?).parse()?);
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
            let result = account.connect(&flow, query.unwrap_or_default()).await;
            drop(reply.send(match &result {
                Ok(()) => (StatusCode::OK, "Connected. You can close this page.".into()),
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
