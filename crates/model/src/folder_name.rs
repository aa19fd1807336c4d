//! A caller as the name of a folder.

use std::fmt::Write;

use super::Digest;

/// Well within what any file system allows a name.
const MAX_NAME_BYTES: usize = 120;

/// Takes the text of a [`Caller`](super::Caller).
/// No two callers get the same name, even where letter case or Unicode forms are not told apart.
pub fn folder_name(caller: &str) -> String {
    let key = caller.replacen(':', "-", 1);
    let mut name = String::with_capacity(key.len());
    for byte in key.bytes() {
        match byte {
            b'a'..=b'z' | b'0'..=b'9' | b'-' | b'@' => name.push(byte.into()),
            _ => drop(write!(name, "_{byte:02x}")),
        }
    }
    if name.len() > MAX_NAME_BYTES {
        let hash = Digest::of(key.as_bytes()).hex().to_owned();
        name.truncate(MAX_NAME_BYTES - hash.len() - 1);
        name = format!("{name}+{hash}");
    }
    name
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Caller, User};

    fn name_of(caller: &Caller) -> String {
        folder_name(&caller.to_string())
    }

    fn user(subject: &str) -> Caller {
        Caller::User(User::new(subject, [].into(), [].into()).into())
    }

    #[test]
    fn a_folders_name_never_changes() {
        let callers = [Caller::Local, Caller::Token("ci".into()), user("id|A.b@c")];
        let names = ["local", "token-ci", "user-id_7c_41_2eb@c"];
        assert_eq!(callers.each_ref().map(name_of), names);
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
        let names: HashSet<_> = callers.iter().map(name_of).collect();
        assert_eq!(names.len(), callers.len());
        for name in names {
            assert!(
                name.len() <= MAX_NAME_BYTES && name.to_lowercase() == name,
                "{name}"
            );
            assert!(
                name.is_ascii() && !name.contains(['/', '\\', '.', ' ']),
                "{name}"
            );
        }
    }
}
