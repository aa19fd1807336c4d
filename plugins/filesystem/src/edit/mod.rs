//! Replacing text in a file, and leaving every other byte as it is.

mod diff;
mod find;
mod form;
mod indent;
mod splice;
#[cfg(test)]
mod tests;

use cubby_sdk::{Error, Explain, Result};
use encoding_rs::Encoding;
use schemars::JsonSchema;
use serde::Deserialize;

use self::form::Form;
use crate::{read, write};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edit {
    /// The text to replace. It has to occur exactly once, so include enough of what is around it.
    old_text: String,
    new_text: String,
}

/// Edits the file at the real `path`, and returns the diff.
pub fn file(
    path: &str,
    edits: &[Edit],
    encoding: Option<&'static Encoding>,
    dry_run: bool,
) -> Result<String> {
    if !dry_run {
        write::lock(&[path])?;
    }
    let (bytes, metadata) = read::bytes(path)?;
    let (edited, diff) =
        apply(path, &bytes, edits, encoding).explain(format_args!("{path} was not changed"))?;
    if !dry_run && edited != bytes {
        write::replace(path, &edited, Some(&metadata))?;
    }
    Ok(diff)
}

/// The file's new bytes, and the diff.
pub fn apply(
    path: &str,
    bytes: &[u8],
    edits: &[Edit],
    encoding: Option<&'static Encoding>,
) -> Result<(Vec<u8>, String)> {
    let (form, before) = Form::open(bytes, encoding)?;
    // ASCII has the same bytes in nearly every encoding, so such an edit is safe without knowing which it is.
    let is_ascii = |edit: &Edit| edit.old_text.is_ascii() && edit.new_text.is_ascii();
    if !edits.iter().all(is_ascii) && str::from_utf8(&before).is_err() {
        return Err(Error::failed(
            "it is not UTF-8. Give its encoding, such as \"windows-1252\".",
        ));
    }
    let mut text = before.to_vec();
    for (number, edit) in (1..).zip(edits) {
        splice::replace(
            &mut text,
            edit.old_text.as_bytes(),
            edit.new_text.as_bytes(),
        )
        .explain(format_args!("edit {number}"))?;
    }
    let diff = diff::unified(path, &before, &text);
    Ok((form.store(text)?, diff))
}
