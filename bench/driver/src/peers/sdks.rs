//! The servers with no sandbox: the floor, and one on each well-known SDK.

use anyhow::Result;

use super::{Echo, FASTMCP, FLOOR, RMCP, TYPESCRIPT, open};
use crate::install;
use crate::lab::{Lab, copy};
use crate::process::Program;

pub fn floor(lab: &Lab) -> Result<Echo> {
    native(lab, FLOOR, "floor")
}

pub fn rmcp(lab: &Lab) -> Result<Echo> {
    native(lab, RMCP, "rmcp-echo")
}

pub fn typescript(lab: &Lab) -> Result<Echo> {
    let prefix = install::npm(lab, &["@modelcontextprotocol/sdk@1.32.3", "zod@4.6.7"])?;
    // Node looks for packages beside the script.
    let script = prefix.join("echo.mjs");
    copy(&lab.source.join("peers/typescript/echo.mjs"), &script)?;
    let stdio = Program::new(install::node()?, lab.home(TYPESCRIPT)?).arg(script);
    Ok(Echo {
        tool: "echo",
        stdio,
        http: None,
    })
}

pub fn fastmcp(lab: &Lab) -> Result<Echo> {
    let stdio = fastmcp_script(lab, FASTMCP, "echo.py")?;
    Ok(Echo {
        tool: "echo",
        http: open(stdio.clone()),
        stdio,
    })
}

pub fn fastmcp_script(lab: &Lab, home: &str, script: &str) -> Result<Program> {
    let bin = install::pip(lab, "python", &["fastmcp==4.2.12"])?;
    Ok(Program::new(bin.join("python"), lab.home(home)?)
        .arg(lab.source.join("peers/fastmcp").join(script))
        .env("FASTMCP_CHECK_FOR_UPDATES", "off"))
}

/// `bench/run` builds these beside the driver.
fn native(lab: &Lab, name: &str, binary: &str) -> Result<Echo> {
    let stdio = Program::new(
        lab.installed(binary, &std::env::current_exe()?.with_file_name(binary))?,
        lab.home(name)?,
    );
    Ok(Echo {
        tool: "echo",
        http: open(stdio.clone()),
        stdio,
    })
}
