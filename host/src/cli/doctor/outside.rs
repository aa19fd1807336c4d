//! Names the servers that clients still run without cubby.

use super::finding::Finding;
use crate::cli::import::{Entry, Policy};
use crate::cli::output;
use crate::cli::setup::Place;

pub fn examine() -> anyhow::Result<Vec<Finding>> {
    Ok(Place::all()?.iter().filter_map(one).collect())
}

fn one(place: &Place) -> Option<Finding> {
    // A client starts nothing from a file that is broken.
    let mut entries = Entry::read_all(place).ok()?;
    let policy = Policy::read(place.client, &place.folder).ok();
    entries.retain(|entry| !entry.is_off() && !policy.as_ref().is_some_and(|it| it.is_off(entry)));
    let verb = match entries.len() {
        0 => return None,
        1 => "runs",
        _ => "run",
    };
    let names = output::list(entries.iter().map(Entry::title));
    let message = format!("{names} {verb} outside the sandbox");
    let fix = format!(
        "run `cubby import {}`, which moves each or says why it can't",
        place.client
    );
    Some(Finding::warning(&place.subject(), message).fix(fix))
}
