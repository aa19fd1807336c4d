//! What a call has changed, for the error of one that the host stops.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::text;

#[derive(Debug, Default)]
pub struct Effects {
    pub files: BTreeSet<PathBuf>,
    pub state: bool,
    /// Requests that may have changed something at their server, such as `POST api.example.com`.
    pub requests: BTreeSet<String>,
}

impl Effects {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.state && self.requests.is_empty()
    }
}

/// Goes on from "it had ". The plugin chose the paths, so they stay on their line.
impl fmt::Display for Effects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.files.iter().map(|file| {
            let path = file.to_string_lossy();
            text::escape(&text::shorten(&path, 1024), &[])
        });
        let clauses = [
            first_few(files).map(|files| format!("changed {files}")),
            self.state.then(|| "written to its stored state".to_owned()),
            first_few(self.requests.iter().cloned()).map(|sent| format!("sent {sent}")),
        ];
        f.write_str(&Vec::from_iter(clauses.into_iter().flatten()).join(", and "))
    }
}

fn first_few(items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    const SHOWN: usize = 10;
    let rest = if items.len() > SHOWN { " and more" } else { "" };
    let list = items.take(SHOWN).reduce(|list, item| list + ", " + &item)?;
    Some(list + rest)
}
