//! Masking credentials in a reply.
//!
//! Each byte of a match becomes `*`, so the reply keeps its length and JSON stays JSON.

use std::cmp::Reverse;
use std::iter;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use futures::{TryStreamExt, stream};
use http::{HeaderMap, HeaderValue, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use regex::bytes::{Regex, RegexBuilder};

use super::{HttpBody, HttpError};

const MASK: u8 = b'*';

/// Finds values in any letter case, with each symbol in any of its [`spellings`].
/// It has no `Debug`, which would show them.
pub struct Redactor {
    /// One for each value: among alternatives, the first that matched would hide a longer one.
    patterns: Vec<Regex>,
    longest_match: usize,
}

/// Masks a stream that arrives in chunks.
pub struct Filter {
    redactor: Arc<Redactor>,
    /// Bytes in which a match may start that ends in a later chunk.
    held: Vec<u8>,
    /// How many of `held` belong to a match that started before them.
    matched: usize,
}

impl Redactor {
    /// No value has a line break. Gives `None` if they are too long to search for.
    pub fn new(values: &[String]) -> Option<Self> {
        // Servers drop the space around a header's value.
        let mut values: Vec<_> = values.iter().map(|value| value.trim()).collect();
        values.retain(|value| !value.is_empty());
        values.sort_unstable();
        values.dedup();

        let mut longest_match = 1;
        let mut patterns = Vec::new();
        for value in values {
            let (mut pattern, mut length) = (String::new(), 0);
            for spellings in value.chars().map(spellings) {
                length += spellings[0].len();
                let escaped: Vec<_> = spellings.iter().map(|text| regex::escape(text)).collect();
                pattern += &format!("(?:{})", escaped.join("|"));
            }
            longest_match = longest_match.max(length);
            let mut pattern = RegexBuilder::new(&pattern);
            patterns.push(pattern.unicode(false).case_insensitive(true).build().ok()?);
        }
        Some(Self {
            patterns,
            longest_match,
        })
    }

    pub fn response(self: Arc<Self>, mut response: Response<HttpBody>) -> Response<HttpBody> {
        *response.headers_mut() = self.fields(response.headers());
        response.map(|body| Filter::new(self).body(body))
    }

    /// A field whose name holds a value is left out.
    fn fields(&self, fields: &HeaderMap) -> HeaderMap {
        (fields.iter())
            .filter(|(name, _)| self.matches(name.as_ref()).next().is_none())
            .filter_map(|(name, value)| {
                let mut masked = value.as_bytes().to_vec();
                for found in self.matches(value.as_bytes()) {
                    masked[found].fill(MASK);
                }
                Some((name.clone(), HeaderValue::try_from(masked).ok()?))
            })
            .collect()
    }

    /// Matches that overlap too, or the rest of the second would show.
    fn matches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let of_each = self.patterns.iter().flat_map(move |pattern| {
            iter::successors(pattern.find(text), move |last| {
                let next = last.start() + 1;
                (next < text.len()).then(|| pattern.find_at(text, next))?
            })
        });
        of_each.map(|found| found.range())
    }
}

/// How a character may be written in a URL, JSON or HTML, longest first.
fn spellings(c: char) -> Vec<String> {
    let plain = c.to_string();
    // No encoder escapes these.
    if c.is_ascii_alphanumeric() {
        return vec![plain];
    }
    let percent = |mark| plain.bytes().map(|b| format!("{mark}{b:02x}")).collect();
    let json = plain.encode_utf16().map(|unit| format!("\\u{unit:04x}"));
    let code = u32::from(c);
    let mut all = vec![
        percent("%"),
        // In a URL that is a parameter of another.
        percent("%25"),
        json.collect(),
        format!("&#{code};"),
        format!("&#x{code:x};"),
        plain,
    ];
    let short_forms: &[&str] = match c {
        ' ' => &["+"],
        '\t' => &["\\t"],
        '\u{8}' => &["\\b"],
        '\u{c}' => &["\\f"],
        '/' => &["\\/"],
        '\\' => &["\\\\"],
        '"' => &["\\\"", "&quot;"],
        '&' => &["&amp;"],
        '<' => &["&lt;"],
        '>' => &["&gt;"],
        _ => &[],
    };
    all.extend(short_forms.iter().map(|&form| form.to_owned()));
    all.sort_by_key(|spelling| Reverse(spelling.len()));
    all
}

impl Filter {
    pub fn new(redactor: Arc<Redactor>) -> Self {
        Self {
            redactor,
            held: Vec::new(),
            matched: 0,
        }
    }

    /// If the body fails, the bytes held back are never given out.
    fn body(self, body: HttpBody) -> HttpBody {
        let batches = stream::try_unfold(Some((self, body)), |state| async move {
            let Some((mut filter, mut body)) = state else {
                return Ok::<_, HttpError>(None);
            };
            let frame = body.frame().await.transpose()?;
            let (data, trailers, next) = match frame.map(Frame::into_data) {
                Some(Ok(chunk)) => (filter.push(&chunk), None, Some((filter, body))),
                last => {
                    let trailers = last.and_then(|frame| frame.err()?.into_trailers().ok());
                    let trailers = trailers.map(|fields| filter.redactor.fields(&fields));
                    (filter.finish(), trailers, None)
                }
            };
            let data = (!data.is_empty()).then(|| Frame::data(data));
            let frames = data.into_iter().chain(trailers.map(Frame::trailers));
            Ok(Some((stream::iter(frames.map(Ok::<_, HttpError>)), next)))
        });
        StreamBody::new(batches.try_flatten()).boxed_unsync()
    }

    /// How much is held back must not depend on whether it looks like the start of a value, or a
    /// plugin could have guesses echoed and learn the value a character at a time. No match spans
    /// a line break, so an event stream is not delayed.
    pub fn push(&mut self, chunk: &[u8]) -> Bytes {
        self.held.extend_from_slice(chunk);
        let unsure = (self.held.len() + 1).saturating_sub(self.redactor.longest_match);
        let line_end = memchr::memrchr(b'\n', &self.held[unsure..]);
        self.release(unsure + line_end.map_or(0, |at| at + 1))
    }

    pub fn finish(mut self) -> Bytes {
        self.release(self.held.len())
    }

    fn release(&mut self, count: usize) -> Bytes {
        let mut released = self.held[..count].to_vec();
        let earlier = iter::once(0..self.matched);
        let new = self.redactor.matches(&self.held);
        for found in earlier.chain(new.filter(|found| found.start < count)) {
            released[found.start..found.end.min(count)].fill(MASK);
            self.matched = self.matched.max(found.end);
        }
        self.matched = self.matched.saturating_sub(count);
        self.held.drain(..count);
        released.into()
    }
}

#[cfg(test)]
mod tests;
