//! `${subject}`: a folder for each caller.

use std::fmt::Write;
use std::path::Path;

use ring::digest::{SHA256, digest};

use super::grants::Route;
use super::names::fold;
use super::path::{self, within};
use crate::disk;
use crate::model::Caller;

/// Well within what any file system allows a name.
const MAX_NAME_BYTES: usize = 120;

/// The folder that holds one for each caller.
#[derive(Debug)]
pub struct Shelf {
    folded: String,
}

impl Shelf {
    /// Also gives the way to `caller`'s folder, which it makes if need be. There is none if that is
    /// a link, as it could lead to another's.
    pub fn open(written: &Path, caller: &Caller) -> Option<(Self, Option<Route>)> {
        let (shelf, name) = (Route::to(written)?.end, folder_name(caller));
        let own = Route::to(written.join(&name)).filter(|own| own.end == path::join(&shelf, &name));
        if let Some(own) = &own
            && let Err(error) = disk::create_private_dir(Path::new(&own.end))
        {
            tracing::warn!("can't make {}: {error}", own.end);
        }
        let folded = fold(&shelf);
        Some((Self { folded }, own))
    }

    pub fn holds(&self, folded: &str) -> bool {
        within(folded, &self.folded)
    }

    /// Whether a grant of the folder `granted` stops short of `path`. One that merely lies above
    /// the shelf does not give what is on it. Both are folded.
    pub fn shields(&self, path: &str, granted: &str) -> bool {
        self.holds(path) && !self.holds(granted)
    }
}

/// No two callers get the same name, even where letter case or Unicode forms are not told apart.
fn folder_name(caller: &Caller) -> String {
    let key = caller.to_string().replacen(':', "-", 1);
    let mut name = String::with_capacity(key.len());
    for byte in key.bytes() {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'@' => name.push(byte.into()),
            _ => drop(write!(name, "_{byte:02x}")),
        }
    }
    if name.len() > MAX_NAME_BYTES {
        let hash = hex::encode(digest(&SHA256, key.as_bytes()));
        name.truncate(MAX_NAME_BYTES - hash.len() - 1);
        name = format!("{name}+{hash}");
    }
    name
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::model::User;

    fn user(subject: &str) -> Caller {
        Caller::User(User::new(subject, [].into(), [].into()).into())
    }

    #[test]
    fn a_folders_name_never_changes() {
        let callers = [Caller::Local, Caller::Token("ci".into()), user("id|A.b@c")];
        let names = ["local", "token-ci", "user-id_7c_41_2eb@c"];
        assert_eq!(callers.each_ref().map(folder_name), names);
    }

    #[test]
    fn each_caller_has_one_plain_name_of_its_own_on_any_disk() {
        let long = "é".repeat(120);
        let parts = [
            "", "a", "A", "_41", "_", "-", ":", ".", "..", "/", "\\", " ", "+", "é", "e\u{301}",
            "K", "\u{212a}", "local", "token-", &long,
        ];
        let subjects = parts.iter().flat_map(|a| parts.map(|b| format!("{a}{b}")));
        let mut callers = HashSet::from([Caller::Local, Caller::Anonymous]);
        callers.extend(subjects.flat_map(|name| [user(&name), Caller::Token(name.into())]));
        let names: HashSet<_> = callers.iter().map(folder_name).collect();
        assert_eq!(names.len(), callers.len());
        for name in names {
            assert!(
                name.len() <= MAX_NAME_BYTES && fold(&name) == name,
                "{name}"
            );
            assert!(
                name.is_ascii() && !name.contains(['/', '\\', '.', ' ']),
                "{name}"
            );
        }
    }
}
