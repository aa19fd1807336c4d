//! The servers that are compared, each with the same `echo(text)` tool and its default settings.

mod act;
pub mod cubby;
pub mod hyper_mcp;
pub mod proxies;
pub mod sdks;

use anyhow::{Context, Result};

use crate::lab::Lab;
use crate::process::Program;
use crate::wire::http::Endpoint;

pub const CUBBY: &str = "cubby";
pub const FASTMCP: &str = "fastmcp";
pub const FLOOR: &str = "floor";
pub const HYPER_MCP: &str = "hyper-mcp";
pub const RMCP: &str = "rmcp";
pub const TYPESCRIPT: &str = "typescript";
/// The reference servers that cubby has stand-ins for. They have no `echo`.
pub const ORIGINALS: &str = "originals";

pub const PEERS: &[Peer] = &[
    Peer {
        name: FLOOR,
        kind: Kind::Reference,
        prepare: sdks::floor,
    },
    Peer {
        name: CUBBY,
        kind: Kind::Reference,
        prepare: cubby::prepare,
    },
    Peer {
        name: "act",
        kind: Kind::WasmHost,
        prepare: act::prepare,
    },
    Peer {
        name: HYPER_MCP,
        kind: Kind::WasmHost,
        prepare: hyper_mcp::prepare,
    },
    Peer {
        name: RMCP,
        kind: Kind::Unsandboxed,
        prepare: sdks::rmcp,
    },
    Peer {
        name: TYPESCRIPT,
        kind: Kind::Unsandboxed,
        prepare: sdks::typescript,
    },
    Peer {
        name: FASTMCP,
        kind: Kind::Unsandboxed,
        prepare: sdks::fastmcp,
    },
];

pub struct Peer {
    pub name: &'static str,
    pub kind: Kind,
    /// Installs and builds what is missing.
    prepare: fn(&Lab) -> Result<Echo>,
}

#[derive(PartialEq)]
pub enum Kind {
    /// No rival: cubby itself, or the floor.
    Reference,
    WasmHost,
    Unsandboxed,
}

/// A server that is ready to start.
pub struct Echo {
    /// The name under which it serves the tool.
    pub tool: &'static str,
    pub stdio: Program,
    /// None if it does not serve 2026-07-28 over HTTP.
    pub http: Option<Endpoint>,
}

/// A host with many plugins, all distinct.
pub struct Crowd {
    pub program: Program,
    pub tools: Vec<String>,
}

pub fn names() -> impl Iterator<Item = &'static str> {
    let peers = PEERS.iter().map(|peer| peer.name);
    let proxies = proxies::PROXIES.iter().map(|(name, _)| *name);
    let proxies = proxies.filter(|name| PEERS.iter().all(|peer| peer.name != *name));
    peers.chain([ORIGINALS]).chain(proxies)
}

/// The peers of this run and its other cubby binaries, by name.
pub fn prepare(lab: &Lab) -> Result<Vec<(&'static str, Echo)>> {
    let chosen = PEERS.iter().filter(|peer| lab.runs(peer.name));
    let peers = chosen.map(|peer| (peer.name, (peer.prepare)(lab)));
    let others = lab.others.iter();
    peers
        .chain(others.map(|(name, binary)| (*name, cubby::other(lab, name, binary))))
        .map(|(name, echo)| Ok((name, echo.context(name)?)))
        .collect()
}

/// Named copies of a module or component, which a custom section gives different hashes.
pub fn distinct(wasm: &[u8], count: usize) -> impl Iterator<Item = (String, Vec<u8>)> {
    (0..count).map(move |number| {
        let name = format!("p{number:04}");
        let length = name.len() as u8;
        let copy = [wasm, &[0, length + 1, length], name.as_bytes()].concat();
        (name, copy)
    })
}

/// For a server whose only HTTP setting is its address.
fn open(program: Program) -> Option<Endpoint> {
    Some(Endpoint {
        program,
        token: None,
    })
}
