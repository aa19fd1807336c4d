//! Adding to and removing from a TOML array, each comment staying with its own line.

use toml_edit::{Array, RawString, Value};

/// In a list of one item a line, the new item gets a line too.
pub fn push(list: &mut Array, mut new: Value) {
    let closing = take_closing(list);
    let last_prefix = list.iter().last().map(|last| raw(last.decor().prefix()));
    let own_line = last_prefix.and_then(|prefix| Some(prefix[prefix.rfind('\n')?..].to_owned()));
    let (comments, closing) = closing.split_at(closing.rfind('\n').unwrap_or(0));
    let lead = match own_line {
        Some(lead) => lead,
        None if closing.starts_with('\n') => format!("{closing}  "),
        None if list.is_empty() => closing.to_owned(),
        None => " ".to_owned(),
    };
    new.decor_mut().set_prefix(format!("{comments}{lead}"));
    list.push_formatted(new);
    list.set_trailing(closing);
}

pub fn remove(list: &mut Array, index: usize) {
    let closing = take_closing(list);
    let removed = list.remove(index);
    let before = raw(removed.decor().prefix());
    // What stands between two items is the end of one's line, then the start of the other's.
    let joined = |after: &str| match (before.rfind('\n'), after.find('\n')) {
        (Some(line_start), Some(line_end)) => {
            Some(format!("{}{}", &before[..line_start], &after[line_end..]))
        }
        (None, Some(_)) => Some(after.to_owned()),
        (_, None) => None,
    };
    if let Some(next) = list.get_mut(index) {
        let after = [raw(removed.decor().suffix()), raw(next.decor().prefix())];
        let prefix = joined(&after.concat());
        next.decor_mut()
            .set_prefix(prefix.unwrap_or_else(|| before.to_owned()));
        list.set_trailing(closing);
    } else {
        let without_comments = if before.contains('#') {
            before
        } else {
            &closing
        };
        list.set_trailing(joined(&closing).unwrap_or_else(|| without_comments.to_owned()));
    }
}

/// Takes what stands between the last item and `]`, less a comma.
fn take_closing(list: &mut Array) -> String {
    let mut closing = String::new();
    if let Some(last) = list.iter_mut().last() {
        closing += raw(last.decor().suffix());
        last.decor_mut().set_suffix("");
    }
    closing + raw(Some(list.trailing()))
}

pub fn raw(text: Option<&RawString>) -> &str {
    text.and_then(RawString::as_str).unwrap_or_default()
}
