//! Results that are too long for a model's context: kept in the store, and read in parts.

use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::error::Result;
use super::exchange::Exchange;
use super::own_tools::READ_RESULT;
use super::wire::{content, results};
use super::work::Work;
use super::{Reply, Revision, RpcError, Server};
use crate::catalog::ServedTool;
use crate::config::Limits;
use crate::model::{Body, Caller, Content, Contents, Document, Label, Link, Object, Output};
use crate::random;
use crate::store::{self, Commit, Record};

pub const URI_PREFIX: &str = "cubby://results/";

/// Some thousands of tokens, which every client passes on whole.
const MAX_PART_BYTES: u64 = 32 << 10;

/// Stored under `ID/NUMBER`, which is also the end of its URI. Numbers start at 1.
#[derive(Serialize, Deserialize)]
pub struct Part {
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
            .filter_map(content::text_of)
            .map(str::len)
            .sum();
        let snapshot = self.snapshot();
        let limits = &snapshot.config.limits;
        // Its data may be of a kind that must not be stored.
        let stays_in_memory = || {
            matches!(work, Work::Tool(call)
                if snapshot.seen_by(caller).tool(&call.name).is_ok_and(ServedTool::asks_for_cache))
        };
        if bytes as u64 > limits.inline_result_size
            && !stays_in_memory()
            && let Err(error) = Box::pin(self.keep(output, caller, limits)).await
        {
            tracing::warn!("a long result is sent whole, as it can't be kept: {error}");
        }
    }

    async fn keep(
        &self,
        output: &mut Output,
        caller: &Caller,
        limits: &Limits,
    ) -> store::Result<()> {
        let texts: Vec<_> = output.content.iter().filter_map(content::text_of).collect();
        let whole = texts.join("\n");
        let pieces = split(
            &whole,
            limits.inline_result_size.min(MAX_PART_BYTES) as usize,
        );
        let part = |text: &str| Part {
            text: text.to_owned(),
            of: pieces.len(),
        };
        let id = random::id();
        let numbered = pieces.iter().zip(1..);
        let commit = Commit {
            writes: numbered
                .map(|(text, number): (_, usize)| part(text).put(format!("{id}/{number}")))
                .collect(),
            expires: Some(SystemTime::now() + limits.retention),
            quota: Some(limits.state_size),
            ..Commit::default()
        };
        self.kept.commit(&caller.to_string(), commit).await?;
        output
            .content
            .retain(|block| content::text_of(block).is_none());
        output
            .content
            .splice(..0, part(pieces[0]).into_content(&id, 1));
        Ok(())
    }
}

/// Pieces of up to `size` bytes, which end with a line where that leaves them at least half full.
pub fn split(mut text: &str, size: usize) -> Vec<&str> {
    let size = size.max(char::MAX.len_utf8());
    let mut pieces = Vec::new();
    while text.len() > size {
        let most = text.floor_char_boundary(size);
        let line_end = text[..most].rfind('\n').filter(|at| *at >= size / 2);
        let piece;
        (piece, text) = text.split_at(line_end.map_or(most, |at| at + 1));
        pieces.push(piece);
    }
    pieces.push(text);
    pieces
}

const GONE: &str = "There is no such part of a kept result. Results are kept for limits.retention; \
                    after that, make the call again.";

impl Exchange {
    async fn part(&self, key: &str) -> Result<Option<Part>> {
        let stored = self
            .server
            .kept
            .get(&self.peer.caller.to_string(), key)
            .await?;
        Ok(stored.map(|(part, _)| part))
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_are_the_text_and_none_is_too_long(text in "[aé😀\n]{1,80}", size in 4..20usize) {
            let pieces = split(&text, size);
            prop_assert!(pieces.iter().all(|piece| (1..=size).contains(&piece.len())));
            prop_assert_eq!(pieces.concat(), text);
        }
    }
}
