//! The proxies that are compared, each in front of remote servers that have `echo`.

use anyhow::Result;
use serde_json::{Map, json};

use super::{CUBBY, FASTMCP, cubby, sdks};
use crate::install;
use crate::lab::{Lab, put, remove_dir};
use crate::process::Program;
use crate::wire::http::{Endpoint, Server, free_address};

const RUST: &str = "mcp-proxy-rs";
const PYTHON: &str = "mcp-proxy-py";

/// Installs a proxy, and sets it up to serve the one URL under each of the names.
type Prepare = fn(&Lab, &str, &[String]) -> Result<Proxy>;

pub const PROXIES: &[(&str, Prepare)] = &[
    (CUBBY, cubby),
    (RUST, rust),
    (PYTHON, python),
    (FASTMCP, fastmcp),
];

pub struct Proxy {
    /// What each of its processes must list.
    pub tools: Vec<String>,
    /// The processes that serve all the servers between them. Empty if it has no stdio.
    pub stdio: Vec<Program>,
    /// Starts it on HTTP.
    pub http: Option<Box<dyn Fn() -> Result<Server>>>,
}

fn cubby(lab: &Lab, url: &str, names: &[String]) -> Result<Proxy> {
    let cubby = cubby::at_home(lab, &home_name(CUBBY, names))?;
    // The last run's servers were on another port.
    remove_dir(&cubby.home.join("cubby"))?;
    put(&cubby.home.join("cubby/cubby.toml"), cubby::WHOLE_RESULTS)?;
    let add = cubby.clone().arg("add").arg(url).arg("--yes").arg("--as");
    for name in names {
        add.clone().arg(name).run("")?;
    }
    let (stdio, http) = cubby::serving(cubby)?;
    Ok(Proxy {
        tools: prefixed(names),
        stdio: vec![stdio],
        http: Some(Box::new(move || Server::start(&http))),
    })
}

/// Built without its metrics and tracing, which could only slow it.
fn rust(lab: &Lab, url: &str, names: &[String]) -> Result<Proxy> {
    let features = ["--no-default-features", "--features", "protocol-2026-07-28"];
    let binary = install::binary_crate(lab, "mcp-proxy", "0.6.0", &features)?;
    let program = Program::new(binary, lab.home(&home_name(RUST, names))?);
    let backends: String = names
        .iter()
        .map(|name| format!("[[backends]]\nname = '{name}'\ntransport = 'http'\nurl = '{url}'\n"))
        .collect();
    let start = move || {
        let address = free_address()?;
        let (host, port) = (address.ip(), address.port());
        let config = format!(
            "[proxy]\nname = 'bench'\nlisten = {{ host = '{host}', port = {port} }}\n{backends}"
        );
        put(&program.home.join("proxy.toml"), config)?;
        let mut server = Server::start_at(address, &program)?;
        server.path = "/";
        Ok(server)
    };
    Ok(Proxy {
        tools: names.iter().map(|name| format!("{name}/echo")).collect(),
        stdio: Vec::new(),
        http: Some(Box::new(start)),
    })
}

/// It serves one remote server in a process, and only on stdio.
fn python(lab: &Lab, url: &str, names: &[String]) -> Result<Proxy> {
    // It needs version 1 of the Python SDK, and FastMCP version 2.
    let packages = ["mcp-proxy==0.13.0", "mcp==1.30.0"];
    let bin = install::pip(lab, "python-mcp-proxy", &packages)?;
    let stdio = names.iter().map(|name| {
        let home = lab.home(&format!("{PYTHON}/{name}"))?;
        let program = Program::new(bin.join("mcp-proxy"), home);
        Ok(program.arg("--transport").arg("streamablehttp").arg(url))
    });
    Ok(Proxy {
        tools: vec!["echo".to_owned()],
        stdio: stdio.collect::<Result<_>>()?,
        http: None,
    })
}

fn fastmcp(lab: &Lab, url: &str, names: &[String]) -> Result<Proxy> {
    let script = sdks::fastmcp_script(lab, &home_name(FASTMCP, names), "proxy.py")?;
    let servers: Map<_, _> = names
        .iter()
        .map(|name| (name.clone(), json!({"url": url})))
        .collect();
    let config = script.home.join("servers.json");
    put(&config, json!({"mcpServers": servers}).to_string())?;
    let program = script.arg(config);
    let stdio = vec![program.clone()];
    let http = Endpoint {
        program,
        token: None,
    };
    Ok(Proxy {
        tools: match names {
            [_] => vec!["echo".to_owned()],
            _ => prefixed(names),
        },
        stdio,
        http: Some(Box::new(move || Server::start(&http))),
    })
}

fn home_name(proxy: &str, names: &[String]) -> String {
    format!("{proxy}-remote-{}", names.len())
}

fn prefixed(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{name}_echo")).collect()
}
