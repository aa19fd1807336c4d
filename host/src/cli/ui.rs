//! `cubby ui`: a page on which the operator sees what is installed and what it did.

mod api;
mod history;
mod page;
mod refusals;
mod timeline;

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::Context;
use cubby_config::Home;
use cubby_gate::Gate;
use cubby_platform::process::Signals;
use cubby_support::random;
use cubby_transport::http::console::Console;
use tokio::net::TcpListener;

pub use self::api::Api;
use super::failure::Hint;
use super::{installed, output};

#[derive(clap::Args)]
pub struct Args {
    /// Listen on this port of 127.0.0.1, instead of any that is free
    #[arg(long, short)]
    port: Option<u16>,
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let port = self.port.unwrap_or(0);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
            .await
            .with_context(|| format!("can't listen on port {port}"))
            .hint("leave out --port, and any that is free is taken")?;
        let catalog = installed::open_with_project(home)?;
        catalog.watch();
        let gate = Gate::new(catalog);
        // The link is not opened from here, as other users could read it in the browser's command line.
        let (console, link) = console(&gate, &listener)?;
        let mut signals = Signals::handle()?;
        output::note("Open this link, and keep it to yourself. It works until Ctrl-C.");
        output::print(link)?;
        console.serve(listener, signals.next()).await;
        Ok(())
    }
}

/// The page's server, and the link that opens it.
pub fn console(gate: &Arc<Gate>, listener: &TcpListener) -> io::Result<(Console<Api>, String)> {
    let token = random::id();
    // A browser sends a fragment to no one.
    let link = format!("http://{}/#token={token}", listener.local_addr()?);
    let console = Console::new(&token, page::FILES, Api::new(gate.clone()));
    Ok((console, link))
}
