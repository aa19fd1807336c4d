//! A tool's result in the form that its client needs.
//!
//! A program gets text and structured content as the plugin gave them. Editors and agents each
//! pass on only one of the two, so they get text alone, with each fact in it once.

mod base64;
mod blocks;
mod structured;

use cubby_catalog::ServedTool;
use cubby_model::{Caller, Output};
use serde_json::value::RawValue;

pub use self::blocks::join_texts;
use super::Server;
use super::client::Client;
use super::paging::PagingContext;
use super::wire::results;
use super::work::Work;

impl Server {
    pub(super) async fn present(
        &self,
        output: &mut Output,
        work: &Work,
        caller: &Caller,
        client: &Client,
    ) {
        let snapshot = self.snapshot();
        let served = work.tool(snapshot.seen_by(caller));
        let tool = served.map(ServedTool::tool);
        let is_for_app = tool.is_some_and(|tool| client.shows_app_of(tool));
        let profile = client.profile.filter(|_| !is_for_app);
        match profile {
            Some(profile) => {
                blocks::understand_all(output);
                structured::fold_into_text(output, served);
                blocks::describe_unshown(output, profile.blocks);
                join_texts(output);
            }
            None => results::add_text_form(output, client.revision),
        }
        let context = PagingContext {
            caller,
            client,
            limits: &snapshot.config.limits,
            may_store: !served.is_some_and(ServedTool::asks_for_cache),
        };
        self.paging.shorten(output, context).await;
        if let Some(profile) = profile {
            blocks::notes_as_text(output);
            join_texts(output);
            if profile.parses_text {
                output.structured = RawValue::from_string("{}".into()).ok();
            }
        }
    }
}
