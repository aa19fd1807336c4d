//! hyper-mcp, with an Extism plugin. Plugins are local files, for which it looks up no signature.

use anyhow::Result;
use serde_json::{Map, json};

use super::{Crowd, Echo, HYPER_MCP, distinct};
use crate::install;
use crate::lab::{Lab, put, read};
use crate::process::Program;

pub fn prepare(lab: &Lab) -> Result<Echo> {
    Ok(Echo {
        tool: "p0000-echo",
        stdio: crowd(lab, 1)?.program,
        http: None,
    })
}

pub fn crowd(lab: &Lab, count: usize) -> Result<Crowd> {
    let binary = install::binary_crate(lab, HYPER_MCP, "0.8.3", &[])?;
    let wasm = read(&install::guest(
        lab,
        &lab.source,
        "hyper-mcp-echo",
        "wasm32-wasip1",
    )?)?;

    let home = lab.home(&format!("{HYPER_MCP}-{count}"))?;
    let mut plugins = Map::new();
    for (name, bytes) in distinct(&wasm, count) {
        let file = home.join(format!("plugins/{name}.wasm"));
        put(&file, bytes)?;
        plugins.insert(name, json!({"url": format!("file://{}", file.display())}));
    }
    let tools = plugins.keys().map(|name| format!("{name}-echo")).collect();
    let config = home.join("config.json");
    put(&config, json!({"plugins": plugins}).to_string())?;

    // It probes the desktop's keyring as it starts. This address leads nowhere.
    let no_bus = format!("unix:path={}", home.join("no-bus").display());
    let program = Program::new(binary, home)
        .arg("--config-file")
        .arg(config)
        .env("DBUS_SESSION_BUS_ADDRESS", no_bus);
    Ok(Crowd { program, tools })
}
