use std::fs;
use std::path::PathBuf;
use std::slice;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{ClientAccess, CredentialRule, Grant, PathGrant, Placement};

fn notes() -> PluginName {
    "my-notes".parse().unwrap()
}

fn read(path: &str) -> Grant {
    Grant::Read(PathGrant::Path(PathBuf::from(path)))
}

fn env(name: &str, text: &str) -> Grant {
    Grant::Env(name.to_owned(), text.parse().unwrap())
}

fn query(secret: &str) -> Grant {
    Grant::Credential(CredentialRule {
        net: "a.example".parse().unwrap(),
        place: Placement::Query("key".to_owned()),
        value: format!("${{secret:{secret}}}").parse().unwrap(),
    })
}

/// The file's text after `change`.
fn edited(text: &str, change: impl FnOnce(&mut ConfigEdit<'_>)) -> String {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    fs::write(&home.config_file, text).unwrap();
    let mut edit = ConfigEdit::begin(&home).unwrap();
    change(&mut edit);
    edit.save().unwrap();
    fs::read_to_string(&home.config_file).unwrap()
}

fn granted(text: &str, grant: &Grant) -> String {
    edited(text, |edit| {
        assert_eq!(
            edit.grant_all(&notes(), slice::from_ref(grant)).unwrap(),
            [true]
        );
    })
}

fn revoked(text: &str, grant: &Grant) -> String {
    edited(text, |edit| {
        edit.revoke_all(&notes(), slice::from_ref(grant)).unwrap()
    })
}

#[test]
fn a_grant_follows_the_layout_of_the_file_and_revoking_it_undoes_that() {
    for (before, after) in [
        (
            "[plugins.My_Notes] # mine\n",
            "[plugins.My_Notes] # mine\nread = [\"/new\"]\n",
        ),
        (
            "[plugins.my-notes]\nread = [ '/a' ] # why\n",
            "[plugins.my-notes]\nread = [ '/a', \"/new\" ] # why\n",
        ),
        (
            "[plugins.my-notes]\nread = [\n\t'/a', # why\n\t# '/b',\n]\n",
            "[plugins.my-notes]\nread = [\n\t'/a', # why\n\t# '/b',\n\t\"/new\",\n]\n",
        ),
        (
            "[plugins.my-notes]\nread = [\n  '/a' # why\n]\n",
            "[plugins.my-notes]\nread = [\n  '/a', # why\n  \"/new\"\n]\n",
        ),
        (
            "plugins = { my-notes = { prefix = '' } }\n",
            "plugins = { my-notes = { prefix = '', read = [\"/new\"] } }\n",
        ),
        (
            "plugins.my-notes.prefix = ''\n",
            "plugins.my-notes.prefix = ''\nplugins.my-notes.read = [\"/new\"]\n",
        ),
        (
            "\u{feff}# top\r\n[plugins.my-notes]\r\n",
            "\u{feff}# top\r\n[plugins.my-notes]\r\nread = [\"/new\"]\r\n",
        ),
    ] {
        assert_eq!(granted(before, &read("/new")), after);
        assert_eq!(revoked(after, &read("/new")), before);
    }
}

#[test]
fn a_value_of_several_lines_is_kept_in_a_file_with_carriage_returns() {
    let grant = env("A", "one\ntwo\r\n");
    let text = granted("# top\r\n", &grant);
    let config = Config::parse(&text, &Home::at("/home".as_ref())).unwrap();
    assert_eq!(config.plugin(&notes()).grants(), [grant]);
}

#[test]
fn a_new_table_comes_after_closing_comments() {
    assert_eq!(
        granted("[limits]\n# calls = 1", &read("/new")),
        "[limits]\n# calls = 1\n\n[plugins.my-notes]\nread = [\"/new\"]\n"
    );
}

#[test]
fn revoking_takes_every_spelling_and_only_the_comment_on_its_line() {
    let before =
        "[plugins.my-notes]\nread = [\n  '/a', # a\n  # above\n  '/b/', # b\n  '/c', '/./b',\n]\n";
    assert_eq!(
        revoked(before, &read("/b")),
        "[plugins.my-notes]\nread = [\n  '/a', # a\n  # above\n  '/c',\n]\n"
    );
}

#[test]
fn many_grants_are_given_and_taken_together() {
    let before = "[plugins.my-notes]\nread = ['/a']\n";
    let grants = [
        read("/b"),
        read("/a"),
        read("/c"),
        read("/b"),
        env("A", "0"),
        env("B", "1"),
    ];
    let after = edited(before, |edit| {
        let are_new = edit.grant_all(&notes(), &grants).unwrap();
        assert_eq!(are_new, [true, false, true, false, true, true]);
    });
    assert!(after.contains("read = ['/a', \"/b\", \"/c\"]\n"), "{after}");
    let unwanted = [
        read("/none"),
        read("/c"),
        read("/b"),
        env("A", "0"),
        env("B", "1"),
    ];
    assert_eq!(
        edited(&after, |edit| edit.revoke_all(&notes(), &unwanted).unwrap()),
        before
    );
}

#[test]
fn a_new_value_replaces_the_old_one() {
    assert_eq!(
        granted(
            "[plugins.my-notes.env]\n# above\nA = 'old' # why\n",
            &env("A", "new")
        ),
        "[plugins.my-notes.env]\n# above\nA = \"new\" # why\n"
    );
    let once = granted("", &query("old"));
    assert_eq!(granted(&once, &query("new")), once.replace("old", "new"));
}

#[test]
fn forgetting_a_plugin_leaves_the_comments_around_it() {
    let before = "# top\n[plugins.my-notes]\nread = [\n  '/a',\n]\n\n# other\n[plugins.other]\n\n[plugins.my-notes.env]\nA = 'b'\n";
    assert_eq!(
        edited(before, |edit| edit.forget(&notes()).unwrap()),
        "# top\n\n# other\n[plugins.other]\n"
    );
}

#[test]
fn a_change_that_would_not_load_is_never_saved() {
    let after = edited("# top\n", |edit| {
        let error = edit.set(&notes(), "prefix", "a b").unwrap_err();
        assert!(matches!(error, ConfigError::BadEdit { .. }), "{error}");
    });
    assert_eq!(after, "# top\n");
}

const LAYOUTS: [&str; 7] = [
    "# kept\n",
    "# kept\n[plugins.other]\nread = ['/a']\n[plugins.MyNotes.tools.t]\ncalls = 1\n[limits]\n",
    "[plugins]\n# kept\nmy-notes = { env.A = '0', client = ['roots', 'roots'] }\nother.read = ['/a']",
    "plugins = { other = { read = ['/a'] } }\n# kept\n",
    "plugins = {\n  # kept\n  other.read = ['/a'],\n  my-notes.read = ['/a'],\n}\n",
    "plugins.my-notes.env.A = '0'\n# kept\nplugins.other.read = ['/a']\n[audit]\n",
    "[plugins.my-notes]\ncredentials = []\nread = [ '/b'\n  # kept\n  , '/a' ]\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_edits_of_any_layout_change_just_what_they_name(
        layout in prop::sample::select(&LAYOUTS[..]),
        steps in prop::collection::vec((any::<bool>(), 0..7usize), 1..10),
    ) {
        let grants = [
            read("/a"),
            read("/b"),
            read("/\"c\" # \\ \n é"),
            env("A", "0"),
            env("b.c", "${env:D}"),
            query("key"),
            Grant::Client(ClientAccess::Roots),
        ];
        let text = edited(layout, |edit| {
            let others = |edit: &ConfigEdit<'_>| {
                let mut config = edit.config().clone();
                config.plugins.remove(&notes());
                config
            };
            let held = |edit: &ConfigEdit<'_>| {
                let held = edit.config().plugin(&notes()).grants();
                grants.each_ref().map(|grant| held.contains(grant))
            };
            let (untouched, mut expected) = (others(edit), held(edit));
            for (is_granted, index) in steps {
                if is_granted {
                    edit.grant_all(&notes(), &grants[index..=index]).unwrap();
                } else {
                    edit.revoke_all(&notes(), &grants[index..=index]).unwrap();
                }
                expected[index] = is_granted;
                assert_eq!(held(edit), expected);
            }
            assert_eq!(edit.document.text().matches("# kept").count(), 1);
            edit.forget(&notes()).unwrap();
            assert_eq!(*edit.config(), untouched);
        });
        prop_assert!(!text.to_lowercase().contains("notes"), "{text}");
    }
}
