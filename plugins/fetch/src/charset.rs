//! Decoding a body as it declares itself.

use encoding_rs::{Encoding, UTF_8};

/// How far into a document its declaration may stand. HTML says 1024 bytes, and real pages overshoot.
const DECLARED_WITHIN: usize = 8 << 10;

/// A byte order mark counts first, then the header, then the markup's own word. The default is UTF-8.
pub fn decode(body: &[u8], content_type: &str, is_markup: bool) -> String {
    let declared = value_of("charset", &content_type.to_lowercase())
        .or_else(|| in_markup(body).filter(|_| is_markup));
    declared.unwrap_or(UTF_8).decode(body).0.into_owned()
}

fn in_markup(body: &[u8]) -> Option<&'static Encoding> {
    let start =
        String::from_utf8_lossy(&body[..body.len().min(DECLARED_WITHIN)]).to_ascii_lowercase();
    let outside_comments = start
        .split("-->")
        .filter_map(|piece| piece.split("<!--").next());
    let mut tags = outside_comments
        .flat_map(|piece| piece.split('<'))
        .filter_map(|rest| Some(rest.split_once('>')?.0));
    let declared = tags.find_map(|tag| match tag.split_once(char::is_whitespace)? {
        ("meta", attributes) => value_of("charset", attributes),
        ("?xml", attributes) => value_of("encoding", attributes),
        _ => None,
    })?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Some(declared.output_encoding())
}

/// The encoding that `name=…` in `text` names.
fn value_of(name: &str, text: &str) -> Option<&'static Encoding> {
    let value = text.split_once(name)?.1.trim_start().strip_prefix('=')?;
    let label = value
        .split(|char: char| char.is_whitespace() || "\"';/".contains(char))
        .find(|word| !word.is_empty())?;
    Encoding::for_label_no_replacement(label.as_bytes())
}
