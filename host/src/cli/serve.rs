//! `cubby serve`

mod desktop;
mod web;

use std::net::SocketAddr;

use anyhow::Context;
use cubby_catalog::Selection;
use cubby_config::Home;
use cubby_gate::Gate;
use cubby_gate::telemetry::{Metrics, Telemetry, Traces};
use cubby_model::PluginName;
use cubby_protocol::Server;
use cubby_transport::stdio;

use super::{ask, logging, output, project};

#[derive(clap::Args)]
pub struct Args {
    /// Serve HTTP at ADDR/mcp. ADDR is HOST:PORT, or a bare port for loopback
    #[arg(long, value_name = "ADDR", value_parser = web::address)]
    http: Option<SocketAddr>,
    /// Let any program on this machine call without a token (loopback only)
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// Serve only these plugins
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    only: Option<Vec<PluginName>>,
    /// Serve only the tools that read
    #[arg(long)]
    read_only: bool,
    /// Take the working directory for the project, whichever client this is
    #[arg(long, conflicts_with = "http")]
    project: bool,
    /// How lines on stderr are written
    #[arg(
        long,
        value_name = "FORMAT",
        env = "CUBBY_LOG_FORMAT",
        default_value = "text",
        ignore_case = true
    )]
    pub log_format: logging::Format,
}

impl Args {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        let listener = self
            .http
            .map(|address| web::bind(address, self.no_auth))
            .transpose()?;
        if let Some(only) = &self.only {
            warn_of_missing(only, &home);
        }
        let selection = Selection {
            only: self.only.map(FromIterator::from_iter),
            read_only: self.read_only,
            // Callers over HTTP are in no project of this machine's.
            project: listener.is_none().then(|| project::find(&home)).flatten(),
        };
        let catalog = super::installed::catalog(home, selection)?;
        if let Some(project) = &catalog.snapshot().project {
            project.warnings.iter().for_each(output::warn);
        }
        catalog.watch();
        let gate = Gate::with_telemetry(catalog, telemetry(listener.is_some()));
        let server = Server::new(gate.clone(), self.project);
        match listener {
            Some(listener) => web::serve(listener, server.clone(), self.no_auth)?,
            None => {
                if ask::has_terminal() {
                    output::note(
                        "Serving MCP on stdio; Ctrl-D ends it. To connect a client, run: cubby setup CLIENT",
                    );
                }
                tokio::spawn(desktop::notify(server.waiting_calls(), gate));
                stdio::serve(&server).context("can't read stdin")?;
            }
        }
        if let Some(traces) = server.gate().traces() {
            traces.finish();
        }
        Ok(())
    }
}

fn telemetry(is_http: bool) -> Telemetry {
    // On stdio, the variables are those of the client.
    let traces = Traces::from_env(is_http).unwrap_or_else(|error| {
        output::warn(format_args!("no traces are sent: {error}"));
        None
    });
    let metrics = is_http.then(Metrics::default);
    Telemetry { metrics, traces }
}

/// Not an error, since the plugin is served if it is added later.
pub fn warn_of_missing(only: &[PluginName], home: &Home) {
    let mut installed = cubby_catalog::names(home);
    installed.extend(
        project::find(home)
            .iter()
            .flat_map(|it| cubby_catalog::names(&it.home())),
    );
    for name in only.iter().filter(|name| !installed.contains(*name)) {
        output::warn(format_args!("--only names {name}, which is not installed"));
    }
}
