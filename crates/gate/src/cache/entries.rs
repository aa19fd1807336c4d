//! Results within a limit on their memory. Those that expire soonest give way first.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cubby_model::{Body, Content, Object, Output};
use serde_json::Value;

pub type Key = [u8; 32];

/// Roughly what an entry costs beside its content.
const ENTRY_BYTES: usize = 512;

#[derive(Default)]
pub struct Entries {
    entries: HashMap<Key, Entry>,
    by_expiry: BTreeSet<(Instant, Key)>,
    bytes: u64,
}

struct Entry {
    output: Arc<Output>,
    expires: Instant,
    bytes: u64,
}

impl Entries {
    pub fn get(&self, key: &Key) -> Option<Arc<Output>> {
        let entry = self.entries.get(key)?;
        (Instant::now() < entry.expires).then(|| entry.output.clone())
    }

    /// A result that would take more than a quarter of the `capacity` is not kept.
    pub fn put(&mut self, key: Key, output: &Output, lifetime: Duration, capacity: u64) {
        let bytes = (ENTRY_BYTES + weight(output)) as u64;
        if bytes > capacity / 4 {
            return;
        }
        self.remove(key);
        let now = Instant::now();
        while let Some(&(expires, next)) = self.by_expiry.first()
            && (expires <= now || self.bytes + bytes > capacity)
        {
            self.remove(next);
        }
        let (output, expires) = (Arc::new(output.clone()), now + lifetime);
        self.by_expiry.insert((expires, key));
        self.bytes += bytes;
        let entry = Entry {
            output,
            expires,
            bytes,
        };
        self.entries.insert(key, entry);
    }

    fn remove(&mut self, key: Key) {
        if let Some(entry) = self.entries.remove(&key) {
            self.by_expiry.remove(&(entry.expires, key));
            self.bytes -= entry.bytes;
        }
    }
}

fn weight(output: &Output) -> usize {
    let structured = output.structured.as_ref().map(|json| json.get().len());
    let blocks = output.content.iter();
    let blocks = blocks.map(|block| ENTRY_BYTES + content_weight(block));
    blocks.sum::<usize>() + structured.unwrap_or(0) + object_weight(&output.extra)
}

fn content_weight(content: &Content) -> usize {
    let len = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    match content {
        Content::Text(text) | Content::Note(text) => text.len(),
        Content::Image(media) | Content::Audio(media) => media.mime_type.len() + media.data.len(),
        Content::Document(document) => {
            let body = match &document.body {
                Body::Text(text) => text.len(),
                Body::Bytes(bytes) => bytes.len(),
            };
            body + document.uri.len() + len(&document.mime_type) + object_weight(&document.extra)
        }
        Content::Link(link) => {
            let label = &link.label;
            let words = label.name.len() + len(&label.title) + len(&label.description);
            words + link.uri.len() + len(&link.mime_type) + object_weight(&label.extra)
        }
        Content::Other(block) => object_weight(block),
    }
}

fn object_weight(object: &Object) -> usize {
    let members = object.iter();
    members
        .map(|(key, value)| size_of::<Value>() + key.len() + value_weight(value))
        .sum()
}

fn value_weight(value: &Value) -> usize {
    size_of::<Value>()
        + match value {
            Value::String(text) => text.len(),
            Value::Array(items) => items.iter().map(value_weight).sum(),
            Value::Object(object) => object_weight(object),
            _ => 0,
        }
}
