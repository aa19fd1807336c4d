//! Tells the person at this machine that a call waits for them.
//!
//! A notification has too little room to show a call, so it can't approve one. It names the
//! command that shows it, and where it can be clicked, it opens the page of `cubby ui`.

use std::ffi::OsStr;
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::sync::Arc;

use cubby_gate::Gate;
use cubby_model::PendingApproval;
use cubby_platform::{desktop, disk};
use tokio::net::TcpListener;
use tokio::process::Command;
use tokio::sync::watch::Receiver;

use crate::cli::ui;

/// Each notification takes the place of the last in listening for a click.
pub async fn notify(mut waiting: Receiver<Option<PendingApproval>>, gate: Arc<Gate>) {
    let mut link = None;
    let mut call = None;
    loop {
        tokio::select! {
            changed = waiting.changed() => match changed {
                Ok(()) => call.clone_from(&waiting.borrow()),
                Err(_) => return,
            },
            is_clicked = async { show(call.as_ref()?).await }, if call.is_some() => {
                call = None;
                if is_clicked == Some(true) && let Err(error) = open(&mut link, &gate).await {
                    tracing::warn!("can't open the page of approvals: {error:#}");
                }
            }
        }
    }
}

/// Whether it was clicked, or none where no notification can be shown.
async fn show(call: &PendingApproval) -> Option<bool> {
    // A tool's name is made of letters, digits, `_` and `-`, so neither text holds markup.
    let title = format!("cubby: {} waits for your approval", call.tool);
    let body = format!("To see the whole call ({}), run: cubby approvals", call.id);
    let mut command = quiet(desktop::NOTIFIER.0, desktop::NOTIFIER.1);
    let command = command.args([title, body]).stdout(Stdio::piped());
    let shown = command.kill_on_drop(true).spawn().ok()?;
    Some(shown.wait_with_output().await.ok()?.stdout == desktop::CLICKED)
}

/// The page is served from the first click on, and `link` leads to it.
async fn open(link: &mut Option<String>, gate: &Arc<Gate>) -> anyhow::Result<()> {
    let link = match link {
        Some(link) => link,
        None => {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            let (console, new) = ui::console(gate, &listener)?;
            tokio::spawn(console.serve(listener, std::future::pending()));
            link.insert(new)
        }
    };
    // Other users could read the link in the browser's command line, so a private file holds it.
    let file = gate.catalog().home().data.join("approvals.html");
    let redirect = format!(r#"<meta http-equiv="refresh" content="0; url={link}/approvals">"#);
    disk::write_private(&file, redirect.as_bytes())?;
    quiet(desktop::OPENER, [file]).spawn()?;
    Ok(())
}

/// This process's own streams carry MCP.
fn quiet(program: &str, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::null());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}
