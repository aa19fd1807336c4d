//! Paths as a plugin gives them, and the rules that they are held to.

use std::collections::BTreeMap;
use std::iter;

use cubby_capability::files::hide::Hide;
use cubby_capability::files::names::{fold, has_obeyed, has_secret};
use cubby_capability::files::path::{self, Step};
use unicode_normalization::UnicodeNormalization;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[NAMES, LINKS, HIDING];

const NAMES: Check = Check {
    run: every_spelling_of_a_name_is_one_name,
    seeds: &[&["Straße", "ΟΔΟΣ/é\u{200c}"], &["a", ".ſſh"]],
    words: "İ ı ᾳ \u{301} \u{323} \u{345} \u{feff} ǰ ﬁ K .env .pem .git",
};

fn every_spelling_of_a_name_is_one_name(input: &mut Input) -> Option<()> {
    let (folder, below) = (input.text()?, input.text()?);
    let (path, folded_folder) = (format!("/{folder}/{below}"), fold(&format!("/{folder}")));
    let folded = fold(&path);
    // Rules cut a folded path at the length of a folded grant.
    assert_eq!(folded, format!("{folded_folder}/{}", fold(below)));
    let decomposed: String = path.nfd().collect();
    for spelling in [
        path.nfc().collect(),
        decomposed.to_uppercase(),
        decomposed.to_lowercase(),
        decomposed,
        folded.clone(),
    ] {
        assert_eq!(fold(&spelling), folded, "{spelling:?}");
    }
    assert!(has_secret(
        &fold(&format!("{path}/.SSH/{below}")),
        folded_folder.len()
    ));
    assert!(has_obeyed(
        &fold(&format!("{path}/.Git/{below}")),
        folded_folder.len()
    ));
    Some(())
}

const LINKS: Check = Check {
    run: a_path_resolves_as_the_system_would_resolve_it,
    seeds: &[
        &["a/./b//../c", "/base/a", "../d", "/d/c", "/e/"],
        &["/a/../../b", "/b", "base"],
    ],
    words: "/.. /. /base /a",
};

fn a_path_resolves_as_the_system_would_resolve_it(input: &mut Input) -> Option<()> {
    let given = input.text()?;
    let links: BTreeMap<_, _> = iter::from_fn(|| input.text().zip(input.text())).collect();
    let look = |path: &str| {
        Ok(links
            .get(path)
            .map_or(Step::Plain, |to| Step::Link((*to).into())))
    };
    let real = path::resolve("/base", given, true, look).ok();

    let mut names = vec!["base"];
    let has_end = walk(&mut names, given, &links, &mut 511).is_some();
    assert_eq!(real, has_end.then(|| format!("/{}", names.join("/"))));
    let real = real?;
    assert_eq!(path::within(&real, "/base"), names.first() == Some(&"base"));
    assert_eq!(path::join(path::parent(&real), path::split(&real).1), real);
    Some(())
}

fn walk<'a>(
    names: &mut Vec<&'a str>,
    path: &'a str,
    links: &BTreeMap<&str, &'a str>,
    steps: &mut u32,
) -> Option<()> {
    if path.starts_with('/') {
        names.clear();
    }
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        *steps = steps.checked_sub(1)?;
        if name == ".." {
            names.pop();
            continue;
        }
        names.push(name);
        if let Some(target) = links.get(&*format!("/{}", names.join("/"))) {
            names.pop();
            walk(names, target, links, steps)?;
        }
    }
    Some(())
}

const HIDING: Check = Check {
    run: what_is_hidden_hides_all_below_it,
    seeds: &[
        &["**/dr?fts/*.{md,txt}", "a/Drafts/b.md"],
        &["[a-c]*", "É [1]/b"],
    ],
    words: r"** * ? [! ] { , } \ / ß",
};

fn what_is_hidden_hides_all_below_it(input: &mut Input) -> Option<()> {
    // Nothing is there, so no link on this machine has a say.
    const ROOT: &str = "/no-such-folder";
    let (pattern, relative) = (input.text()?, input.text()?);
    let is_plain = |text: &str| text.len() < 100 && !path::climbs(text) && !text.contains('\0');
    let is_name = |name: &str| !matches!(&*fold(name), "" | "." | "..");
    (is_plain(pattern) && is_plain(relative) && path::names(relative).all(is_name)).then_some(())?;
    let file = fold(&path::join(ROOT, relative));
    let hides = |pattern: String| {
        let hide = Hide::new(&[pattern]);
        [&file, &format!("{file}/below")].map(|path| hide.covers(path, ROOT.len()))
    };

    let escape = |c: char| {
        c.is_ascii_punctuation()
            .then_some('\\')
            .into_iter()
            .chain([c])
    };
    let literal: String = path::names(relative)
        .next()?
        .chars()
        .flat_map(escape)
        .collect();
    for lead in ["", "/no-such-folder/"] {
        assert_eq!(
            hides(format!("{lead}{literal}")),
            [true; 2],
            "{lead}{literal}"
        );
        let pattern = format!("{lead}{}", pattern.trim_start_matches('/'));
        assert_ne!(hides(pattern.clone()), [true, false], "{pattern}");
    }
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
