//! What a plugin's grants let it do with a path.

use std::iter;
use std::path::Path;

use cubby_capability::files::names::{fold, has_obeyed, has_secret};
use cubby_capability::files::policy::Policy;
use cubby_capability::files::{FileRules, Intent, path};
use cubby_config::{FileGrants, Home, PathGrant};
use cubby_model::Workspace;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[DECISIONS];

/// Nothing is there, so no link on this machine has a say.
const ROOT: &str = "/no-such-folder";

const DECISIONS: Check = Check {
    run: nothing_is_allowed_but_what_a_grant_gives,
    seeds: &[
        &["a/b/c.txt", "wa", "ra/B", "hd*"],
        &["Été/.git/hooks", "wÉté/.git", "r"],
        &["w/cubby/data/x", "w", "rw/cubby/data"],
    ],
    words: "\u{1f}r \u{1f}w \u{1f}h / .env .ſsh .PEM .git .config gh .cubby-draft- cubby.toml plugins ß \u{301} \u{200c} **",
};

/// The input is a path, and then rules, each after a letter for its kind.
fn nothing_is_allowed_but_what_a_grant_gives(input: &mut Input) -> Option<()> {
    let is_plain = |text: &&str| text.len() < 100 && !path::climbs(text) && !text.contains('\0');
    let target = path::join(ROOT, input.text().filter(is_plain)?);
    let (mut read, mut write, mut hide) = (Vec::new(), Vec::new(), Vec::new());
    for rule in iter::from_fn(|| input.text()).take(6) {
        match rule.split_at_checked(1).filter(|rule| is_plain(&rule.1))? {
            ("r", place) => read.push(path::join(ROOT, place)),
            ("w", place) => write.push(path::join(ROOT, place)),
            (_, pattern) => hide.push(pattern.trim_start_matches('/').to_owned()),
        }
    }
    let policy = |hide, read_only| {
        let grants =
            |all: &[String]| Vec::from_iter(all.iter().map(|it| PathGrant::Path(it.into())));
        let (read, write) = (grants(&read), grants(&write));
        let home = Home::at(&Path::new(ROOT).join("w/cubby"));
        let rules = FileRules::new(&FileGrants { read, write, hide }, &home);
        Policy::new(rules.into(), &Workspace::None, None, read_only)
    };
    let rights = |policy: &Policy| {
        [Intent::Read, Intent::Write].map(|intent| policy.check(target.clone(), intent).is_ok())
    };
    let (plain, hiding) = (policy(Vec::new(), false), policy(hide, false));
    let [reads, writes] = rights(&plain);

    let folded = fold(&target);
    let own = ["plugins", "data", "cache", "cubby.toml"].map(|it| format!("{ROOT}/w/cubby/{it}"));
    let is_own = own.iter().any(|own| path::within(&folded, own));
    let covering = read
        .iter()
        .chain(&write)
        .filter(|it| path::within(&target, it));
    let narrowest = covering.max_by_key(|grant| grant.len());
    let gives = |grant: &&String| !is_own && !has_secret(&folded, fold(grant).len());
    let given = narrowest.filter(gives);
    assert!(!reads || given.is_some());
    let is_writable = |grant| write.contains(grant) && !has_obeyed(&folded, fold(grant).len());
    assert!(!writes || (reads && given.is_some_and(is_writable)));

    assert_eq!(rights(&policy(Vec::new(), true)), [reads, false]);
    assert!([[reads, writes], [false; 2]].contains(&rights(&hiding)));
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
