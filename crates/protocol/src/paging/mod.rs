//! Results that are too long for a model's context: kept, and read in parts.

mod memory;
pub mod pieces;

use std::sync::Arc;
use std::time::SystemTime;

use cubby_config::Limits;
use cubby_model::{Body, Caller, Content, Contents, Document, Label, Link, Object, Output};
use cubby_store::{Commit, Record, Records, Store};
use cubby_support::random;
use serde::{Deserialize, Serialize};

use self::memory::Memory;
use self::pieces::PartSize;
use super::client::Client;
use super::error::Result;
use super::exchange::Exchange;
use super::own_tools::READ_RESULT;
use super::wire::results;
use super::{Reply, RpcError, presentation};

pub const URI_PREFIX: &str = "cubby://results/";

/// Where `limits.inline_result_size` is set.
const MAX_PART_BYTES: usize = 32 << 10;

pub struct PagedResults {
    stored: Records<Part>,
    memory: Memory,
}

/// For whom a result is kept, and how.
pub(super) struct PagingContext<'a> {
    pub caller: &'a Caller,
    pub client: &'a Client,
    pub limits: &'a Limits,
    /// False for data of a kind that must not reach the disk.
    pub may_store: bool,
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
    fn into_content(self, id: &str, number: usize, client: &Client) -> Vec<Content> {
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
        let mut content = vec![Content::Text(text), Content::Text(note)];
        let link = Link {
            uri: format!("{URI_PREFIX}{id}/{next}"),
            mime_type: Some("text/plain".into()),
            label: Label {
                name: format!("Part {next} of {of}"),
                ..Label::default()
            },
        };
        // To a model it would only say the same again.
        if client.profile.is_none() {
            content.push(Content::Link(Box::new(link)));
        }
        content
    }
}

impl PagedResults {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self {
            stored: Records::new(store),
            memory: Memory::default(),
        }
    }

    /// Leaves the first part in place of the output's text, if that is too long.
    pub(super) async fn shorten(&self, output: &mut Output, context: PagingContext<'_>) {
        let set = context.limits.inline_result_size;
        let size = match (set, context.client.profile) {
            (Some(bytes), _) => PartSize::of_bytes(bytes as usize),
            (None, Some(profile)) => profile.part_size,
            (None, None) => PartSize::DEFAULT,
        };
        if !size.holds(output.content.iter().filter_map(Content::text)) {
            let bytes = size.bytes.min(MAX_PART_BYTES);
            Box::pin(self.keep(output, PartSize { bytes, ..size }, context)).await;
        }
    }

    async fn keep(&self, output: &mut Output, size: PartSize, context: PagingContext<'_>) {
        let PagingContext { caller, client, .. } = context;
        // The host's notes go first, as the model may read no further.
        let (notes, rest): (Vec<_>, Vec<_>) = output.content.iter().partition(|it| it.is_note());
        let texts = notes.into_iter().chain(rest).filter_map(Content::text);
        let whole = Vec::from_iter(texts).join("\n");
        let (id, pieces) = (random::id(), size.split(&whole));

        // An editor's server lasts as long as its conversation, so what it reads need not be stored.
        let lasts = *caller == Caller::Local && client.profile.is_some();
        let is_stored = context.may_store && !lasts && self.store(&id, &pieces, &context).await;
        if !is_stored {
            self.memory.put(caller, &id, &pieces, context.limits);
        }
        let first = Part {
            text: pieces[0].to_owned(),
            of: pieces.len(),
        };
        output.content.retain(|block| block.text().is_none());
        output
            .content
            .splice(..0, first.into_content(&id, 1, client));
    }

    /// Whether the store took them.
    async fn store(&self, id: &str, pieces: &[&str], context: &PagingContext<'_>) -> bool {
        let write = |(text, number): (&&str, usize)| {
            let (text, of) = ((*text).to_owned(), pieces.len());
            Part { text, of }.put(format!("{id}/{number}"))
        };
        let commit = Commit {
            writes: pieces.iter().zip(1..).map(write).collect(),
            expires: Some(SystemTime::now() + context.limits.retention),
            quota: Some(context.limits.state_size),
            ..Commit::default()
        };
        let stored = self
            .stored
            .commit(&context.caller.to_string(), commit)
            .await;
        stored
            .inspect_err(|error| tracing::warn!("a long result is held in memory only: {error}"))
            .is_ok()
    }
}

const GONE: &str = "There is no such part of a kept result. Results are kept for limits.retention \
                    at most; after that, make the call again.";

impl Exchange {
    async fn part(&self, key: &str) -> Result<Option<Part>> {
        let (paging, caller) = (&self.server.paging, &self.peer.caller);
        if let Some(part) = paging.memory.get(caller, key) {
            return Ok(Some(part));
        }
        let stored = paging.stored.get(&caller.to_string(), key).await?;
        Ok(stored.map(|(part, _)| part))
    }

    pub async fn read_part_resource(&self, uri: &str) -> Result<Reply> {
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

    pub async fn read_part(&self, id: &str, number: usize) -> Result<Output> {
        let part = self.part(&format!("{id}/{number}")).await?;
        let part = part.ok_or_else(|| RpcError::invalid_params(GONE))?;
        let mut output = Output {
            content: part.into_content(id, number, &self.client),
            ..Output::default()
        };
        if self.client.profile.is_some() {
            presentation::join_texts(&mut output);
        }
        Ok(output)
    }
}
