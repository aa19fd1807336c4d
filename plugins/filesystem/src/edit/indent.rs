//! Carrying new lines over from an edit's indentation to the file's.

use std::collections::BTreeMap;

use crate::lines::Line;

/// For each indentation in the edit's old lines, the one that the file has there.
pub struct Indents<'a>(BTreeMap<&'a [u8], &'a [u8]>);

impl<'a> Indents<'a> {
    /// None if the edit's lines nest in another way than the file's.
    pub fn between(edit: &[Line<'a>], file: &[Line<'a>]) -> Option<Self> {
        let mut known = BTreeMap::new();
        for (edit, file) in edit
            .iter()
            .zip(file)
            .filter(|(edit, _)| !edit.text.trim_ascii().is_empty())
        {
            let (edit, file) = (split(edit.text).0, split(file.text).0);
            if *known.entry(edit).or_insert(file) != file {
                return None;
            }
        }
        let is_deeper =
            |outer: &&&[u8], inner: &&&[u8]| inner.len() > outer.len() && inner.starts_with(outer);
        let indents = Self(known);
        (indents.is_same() || indents.0.values().is_sorted_by(is_deeper)).then_some(indents)
    }

    /// `line` as the file would indent it. None if the known levels don't settle that.
    pub fn apply(&self, line: &[u8]) -> Option<Vec<u8>> {
        let (indent, text) = split(line);
        if self.is_same() || text.is_empty() {
            return Some(line.to_vec());
        }
        let indent = self
            .0
            .get(indent)
            .map(|known| known.to_vec())
            .or_else(|| self.infer(indent))?;
        Some([&indent, text].concat())
    }

    fn is_same(&self) -> bool {
        self.0.iter().all(|(edit, file)| edit == file)
    }

    /// A level that the old lines lack follows if the file's widths are a shift and a scale of the edit's.
    fn infer(&self, indent: &[u8]) -> Option<Vec<u8>> {
        let edit_unit = sole_byte(self.0.keys().copied().chain([indent]))?;
        let file_unit = sole_byte(self.0.values().copied())?;
        let widths: Vec<_> = self
            .0
            .iter()
            .map(|(edit, file)| (edit.len() as i64, file.len() as i64))
            .collect();
        let (first, last) = (*widths.first()?, *widths.last()?);
        let (run, rise) = match (last.0 - first.0, last.1 - first.1) {
            // One level shows no scale. It is a shift if the edit left its indentation out.
            (0, _) if first.0 == 0 && edit_unit == file_unit => (1, 1),
            (0, _) => return None,
            slope => slope,
        };
        let carry = |width: i64| {
            let step = (width - first.0) * rise;
            (step % run == 0).then(|| first.1 + step / run)
        };
        if widths.iter().any(|&(edit, file)| carry(edit) != Some(file)) {
            return None;
        }
        Some(vec![
            file_unit;
            carry(indent.len() as i64)?.try_into().ok()?
        ])
    }
}

/// A line's indentation, and the rest.
fn split(line: &[u8]) -> (&[u8], &[u8]) {
    line.split_at(line.len() - line.trim_ascii_start().len())
}

/// The one byte that all of `indents` are made of.
fn sole_byte<'a>(indents: impl Iterator<Item = &'a [u8]>) -> Option<u8> {
    let mut bytes = indents.flatten();
    let first = bytes.next()?;
    bytes.all(|byte| byte == first).then_some(*first)
}
