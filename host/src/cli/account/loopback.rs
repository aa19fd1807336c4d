//! The code flow for a person at this machine. The service sends their browser back to a port on
//! loopback, so a link that is passed to someone elsewhere connects nothing.

use std::convert::Infallible;
use std::net::Ipv4Addr;
use std::sync::OnceLock;

use anyhow::{Context, bail};
use cubby_accounts::{Account, Accounts, Error, FLOW_LIFETIME, Flow};
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use http::{Request, Response, StatusCode, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Instant, sleep_until};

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
    let deadline = Instant::now() + FLOW_LIFETIME;
    // Browsers open connections that they never use, so none may hold up the next.
    let mut visits = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => visits.push(visit(accepted?.0, &path, account, &flow)),
            Some(ended) = visits.next() => if let Some(result) = ended {
                return Ok(result?);
            },
            () = sleep_until(deadline) => {
                bail!("no one signed in within {}", humantime::format_duration(FLOW_LIFETIME))
            }
        }
    }
}

/// Gives how the flow ended, unless this visit was not its answer.
async fn visit(
    stream: TcpStream,
    path: &str,
    account: &Account,
    flow: &Flow,
) -> Option<cubby_accounts::Result<()>> {
    let ended = OnceLock::new();
    let service = service_fn(|request| respond(request, path, account, flow, &ended));
    let mut server = http1::Builder::new();
    // A browser that leaves early must not end the exchange of its code.
    let server = server.keep_alive(false).half_close(true);
    drop(server.serve_connection(TokioIo::new(stream), service).await);
    ended.into_inner()
}

async fn respond(
    request: Request<Incoming>,
    path: &str,
    account: &Account,
    flow: &Flow,
    ended: &OnceLock<cubby_accounts::Result<()>>,
) -> Result<Response<String>, Infallible> {
    let query = request.uri().query().unwrap_or_default();
    // On another path it is another service's code, which this one must not be sent.
    let result = if request.uri().path() == path {
        account.connect(flow, query).await
    } else {
        Err(Error::Unasked)
    };
    let mut response = Response::new("Connected. You can close this page.".to_owned());
    if let Err(error) = &result {
        *response.status_mut() = StatusCode::BAD_REQUEST;
        *response.body_mut() = format!("Not connected. {error}");
    }
    if !matches!(result, Err(Error::Unasked)) {
        ended.get_or_init(|| result);
    }
    let plain = header::HeaderValue::from_static("text/plain; charset=utf-8");
    response.headers_mut().insert(header::CONTENT_TYPE, plain);
    Ok(response)
}
