//! Taking an object out of a file, so that it can go back as it was written.

use std::iter::zip;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Content, Settings};

/// How many lines on each side mark the place.
const CONTEXT: usize = 2;
/// Short lines occur often, and each try parses the file.
const MOST_TRIES: usize = 32;

/// An object, and the change of lines that took it out.
#[derive(Serialize, Deserialize)]
pub struct Cutting {
    pub value: Value,
    before: String,
    removed: String,
    /// What took the place of the removed lines, such as the one above without its comma.
    left: String,
    after: String,
}

impl Cutting {
    fn new(value: Value, old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
        let start = zip(&old, &new).take_while(|(a, b)| a == b).count();
        let ends = zip(old[start..].iter().rev(), new[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();
        let (removed, after) = old[start..].split_at(old.len() - start - end);
        Self {
            value,
            before: old[start.saturating_sub(CONTEXT)..start].concat(),
            removed: removed.concat(),
            left: new[start..new.len() - end].concat(),
            after: after[..end.min(CONTEXT)].concat(),
        }
    }

    /// `text` with the lines put back at each place that may be theirs, the likeliest first.
    fn reversals(&self, text: &str) -> impl Iterator<Item = String> {
        let (before, after) = (&*self.before, &*self.after);
        let sides = [(before, after), (before, ""), ("", after)].into_iter();
        let places = sides.flat_map(|(before, after)| {
            let mark = [before, &self.left, after].concat();
            let found = text.match_indices(&mark).take(MOST_TRIES);
            Vec::from_iter(found.map(|(at, _)| at + before.len()))
        });
        places.map(|at| [&text[..at], &self.removed, &text[at + self.left.len()..]].concat())
    }
}

impl Settings {
    /// Takes the object `key` out of the one at `path`, and fails if anything else would change.
    pub fn cut(&mut self, path: &[&str], key: &str) -> anyhow::Result<Cutting> {
        let (old, mut expected) = (self.text(), self.whole());
        let value = object_at(&mut expected, path)?.shift_remove(key);
        let value = value.with_context(|| format!("it has no `{key}`"))?;
        match &mut self.content {
            Content::Json(json) => json.remove(path, key),
            Content::Toml(toml) => toml.remove(path, key),
            Content::Text(_) => {}
        }
        let new = self.text();
        ensure!(
            self.reads_as(&new, path, &expected).is_some(),
            "`{key}` can't be taken out without changing more"
        );
        Ok(Cutting::new(value, &old, &new))
    }

    /// The reverse of [`Self::cut`]. Where the lines around it have changed, the object comes last,
    /// and without its comments.
    pub fn paste(&mut self, path: &[&str], key: &str, cutting: &Cutting) -> anyhow::Result<()> {
        let (text, mut expected) = (self.text(), self.whole());
        let value = &cutting.value;
        match object_at(&mut expected, path)?.insert(key.to_owned(), value.clone()) {
            Some(there) if there == *value => return Ok(()),
            Some(_) => bail!("it has another `{key}` now"),
            None => {}
        }
        let mut reversals = cutting.reversals(&text);
        if let Some(content) = reversals.find_map(|it| self.reads_as(&it, path, &expected)) {
            self.content = content;
            return Ok(());
        }
        if let Content::Toml(toml) = &mut self.content {
            return toml.insert(path, key, value);
        }
        let nest = |inner, key: &&str| json!({ *key: inner });
        self.merge(&path.iter().rfold(json!({ key: value }), nest))
    }

    fn whole(&self) -> Value {
        self.get(&[]).unwrap_or_default()
    }

    /// The content of `text`, if it means `expected`.
    fn reads_as(&self, text: &str, path: &[&str], expected: &Value) -> Option<Content> {
        let read = Self {
            file: self.file.clone(),
            saved: String::new(),
            content: Self::parse(&self.file, text).ok()?,
        };
        // In TOML, a table that has no header of its own goes with the last table inside it.
        let mut whole = read.whole();
        object_at(&mut whole, path).ok()?;
        (whole == *expected).then_some(read.content)
    }
}

/// It is made if it is missing.
fn object_at<'a>(
    whole: &'a mut Value,
    path: &[&str],
) -> anyhow::Result<&'a mut serde_json::Map<String, Value>> {
    let top = whole.as_object_mut().context("it is not an object")?;
    path.iter().try_fold(top, |object, key| {
        let inner = object.entry(*key).or_insert(json!({})).as_object_mut();
        inner.with_context(|| format!("its `{key}` is not an object"))
    })
}
