//! Whether a client takes as many tools as its entry lists.

use super::finding::Finding;
use crate::cli::setup::Client;
use crate::cli::setup::Place;

pub fn examine(place: &Place, tools: usize) -> Option<Finding> {
    let (limit, whose) = limit(place.client).filter(|(limit, _)| tools > *limit)?;
    let message = format!("it lists {tools} tools with cubby's own, and {whose} {limit}");
    Some(Finding::warning(&place.subject(), message).fix(format_args!(
        "see in `cubby list` which plugins have most, then run `cubby disable PLUGIN [TOOL…]` or \
         `cubby setup {} --only A,B`",
        place.client
    )))
}

/// The number, and the words before it. `docs/clients.md` has the sources.
fn limit(client: Client) -> Option<(usize, &'static str)> {
    match client {
        Client::Cursor => Some((80, "Cursor warns of more than")),
        Client::Vscode => Some((128, "a chat request in VS Code takes at most")),
        Client::Zed | Client::Opencode => Some((128, "OpenAI's models there take at most")),
        Client::Gemini => Some((512, "Gemini's API takes at most")),
        Client::ClaudeCode | Client::ClaudeDesktop | Client::Codex => None,
    }
}
