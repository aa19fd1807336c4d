//! Results that are too long for a model's context: kept, and read in parts.

mod memory;
pub mod pieces;

use std::sync::Arc;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use self::memory::Memory;
use super::error::Result;
use super::exchange::Exchange;
use super::own_tools::READ_RESULT;
use super::wire::results;
use super::work::Work;
use super::{Reply, Revision, RpcError, Server};
use crate::catalog::{ServedTool, Snapshot};
use crate::model::{Body, Caller, Content, Contents, Document, Label, Link, Object, Output};
use crate::random;
use crate::store::{self, Commit, Record, Records, Store};

pub const URI_PREFIX: &str = "cubby://results/";

/// Some thousands of tokens, which every client passes on whole.
const MAX_PART_BYTES: u64 = 32 << 10;

pub struct Kept {
    stored: Records<Part>,
    memory: Memory,
}

/// Stored under `ID/NUMBER`, which is also the end of its URI. Numbers start at 1.
#[derive(Serialize, Deserialize)]
struct Part {
    text: String,
    of: usize,
}

impl Record for Part {
    const OWNER: &str = "cubby/results";
    const VERSION: u32 = 1;
}

impl Part {
    /// The text, and then where it stands and how to go on.
    fn into_content(self, id: &str, number: usize) -> Vec<Content> {
        let Self { text, of } = self;
        if number >= of {
            let note = format!("[That was part {number} of {of}, the last.]");
            return vec![Content::Text(text), Content::Text(note)];
        }
        let next = number + 1;
        let note = format!(
            "[That was part {number} of {of}: the result is longer than limits.inline_result_size. \
             For the next, call {READ_RESULT} with {{\"id\":\"{id}\",\"part\":{next}}}.]"
        );
        let link = Link {
            uri: format!("{URI_PREFIX}{id}/{next}"),
            mime_type: Some("text/plain".into()),
            label: Label {
                name: format!("Part {next} of {of}"),
                ..Label::default()
            },
        };
        vec![
            Content::Text(text),
            Content::Text(note),
            Content::Link(Box::new(link)),
        ]
    }
}

impl Server {
    /// Makes a plugin's output fit for a client: all of it can be read as text, and no more of that
    /// is sent at once than the limit allows. Structured output is for programs, and stays whole.
    pub(super) async fn fit(
        &self,
        output: &mut Output,
        work: &Work,
        caller: &Caller,
        revision: Revision,
    ) {
        results::add_text_form(output, revision);
        let bytes: usize = output
            .content
            .iter()
            .filter_map(Content::text)
            .map(str::len)
            .sum();
        let snapshot = self.snapshot();
        if bytes as u64 > snapshot.config.limits.inline_result_size
            && let Err(error) = Box::pin(self.kept.keep(output, work, caller, &snapshot)).await
        {
            tracing::warn!("a long result is sent whole, as it can't be kept: {error}");
        }
    }
}

impl Kept {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            stored: Records::new(store),
            memory: Memory::default(),
        }
    }

    /// Leaves the first part in place of the output's text.
    async fn keep(
        &self,
        output: &mut Output,
        work: &Work,
        caller: &Caller,
        snapshot: &Snapshot,
    ) -> store::Result<()> {
        let limits = &snapshot.config.limits;
        let texts: Vec<_> = output.content.iter().filter_map(Content::text).collect();
        let whole = texts.join("\n");
        let size = limits.inline_result_size.min(MAX_PART_BYTES);
        let pieces = pieces::split(&whole, size as usize);
        let part = |text: &str| Part {
            text: text.to_owned(),
            of: pieces.len(),
        };
        let id = random::id();
        // Its data may be of a kind that must not be stored.
        let stays_in_memory = matches!(work, Work::Tool(call)
            if snapshot.seen_by(caller).tool(&call.name).is_ok_and(ServedTool::asks_for_cache));
        if stays_in_memory {
            self.memory.put(caller, &id, &pieces, limits);
        } else {
            let numbered = pieces.iter().zip(1..);
            let commit = Commit {
                writes: numbered
                    .map(|(text, number): (_, usize)| part(text).put(format!("{id}/{number}")))
                    .collect(),
                expires: Some(SystemTime::now() + limits.retention),
                quota: Some(limits.state_size),
                ..Commit::default()
            };
            self.stored.commit(&caller.to_string(), commit).await?;
        }
        output.content.retain(|block| block.text().is_none());
        output
            .content
            .splice(..0, part(pieces[0]).into_content(&id, 1));
        Ok(())
    }

    async fn part(&self, caller: &Caller, key: &str) -> store::Result<Option<Part>> {
        if let Some(part) = self.memory.get(caller, key) {
            return Ok(Some(part));
        }
        let stored = self.stored.get(&caller.to_string(), key).await?;
        Ok(stored.map(|(part, _)| part))
    }
}

const GONE: &str = "There is no such part of a kept result. Results are kept for limits.retention \
                    at most; after that, make the call again.";

impl Exchange {
    async fn part(&self, key: &str) -> Result<Option<Part>> {
        Ok(self.server.kept.part(&self.peer.caller, key).await?)
    }

    pub async fn read_kept(&self, uri: &str) -> Result<Reply> {
        let revision = self.client.revision;
        let part = self.part(uri.trim_start_matches(URI_PREFIX)).await?;
        let part = part.ok_or_else(|| RpcError::no_resource(GONE, uri, revision))?;
        let contents = Contents {
            documents: vec![Document {
                uri: uri.to_owned(),
                mime_type: Some("text/plain".into()),
                body: Body::Text(part.text),
                extra: Object::new(),
            }],
            extra: Object::new(),
        };
        Ok(self.reply(|result| results::contents(result, uri, &contents, revision)))
    }

    pub async fn kept_part(&self, id: &str, number: usize) -> Result<Output> {
        let part = self.part(&format!("{id}/{number}")).await?;
        Ok(Output {
            content: part
                .ok_or_else(|| RpcError::invalid_params(GONE))?
                .into_content(id, number),
            ..Output::default()
        })
    }
}
