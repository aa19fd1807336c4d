//! Files that a person writes and cubby changes: `cubby.toml`, and a client's settings.

use std::fs;
use std::path::Path;

use cubby::cli::setup::settings::Settings;
use cubby_config::{
    ClientAccess, Config, ConfigEdit, ConfigError, CredentialRule, Grant, Home, PathGrant,
    Placement,
};
use cubby_model::PluginName;
use serde_json::{Value, json};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[READING, EDITING, KEYS, SETTINGS];

const READING: Check = Check {
    run: a_file_loads_or_its_error_shows_a_line_of_it,
    seeds: &[
        &[
            "[limits]\ntimeout = '1h 5s'\nmemory = '1.5GiB'\ncaller = { rate = '5/8h', calls = 2 }\n[audit]\nfiles = 2",
        ],
        &[
            "[http]\nurl = 'https://a.test'\norigins = ['https://b.test']\nhosts = ['c.test']\nmetrics = 'public'\n\
           [oauth]\nissuer = 'https://d.test'\nscopes = ['s']\ncallers = ['group:g']\ngroups_claim = 'a.b'",
        ],
        &[
            "[plugins.a]\nhide = ['**/[a-c]']\napprove = 'writes'\ncache = { t = '1s' }\nstate = 'shared'\ntools.t.rate = '1/s'",
        ],
        &[
            "store.url = 'postgres://u:${secret:s}@h/d'\napprovals.webhook = 'https://a.test/b'\nlimit = 1",
        ],
    ],
    words: r#"[accounts] [plugins.a.account] client_id='c' net='a.test' issuer= drain_delay= digest= keys= describe.
              99999999999999999999 1e30 0x ns years PiB """ ''' \u0000 é"#,
};

fn a_file_loads_or_its_error_shows_a_line_of_it(input: &mut Input) -> Option<()> {
    let (text, home) = (input.text()?, Home::at(Path::new("/home")));
    match Config::parse(text, &home) {
        Ok(config) => {
            assert!(!config.limits.timeout.is_zero() && config.limits.memory <= 4 << 30);
            assert_eq!(
                Config::parse(&format!("{text}\n# more"), &home).unwrap(),
                config
            );
        }
        Err(ConfigError::Invalid { line, excerpt, .. }) => {
            let line = text.split('\n').nth(line - 1).unwrap();
            assert!(line.contains(excerpt.trim_end_matches('…')), "{excerpt}");
        }
        Err(error) => panic!("{error}"),
    }
    Some(())
}

const EDITING: Check = Check {
    run: an_edit_changes_only_what_it_names,
    seeds: &[
        &[
            "# top\n[plugins.a]\nread = [\n  '/a', # why\n  '/b'\n]\n\n[plugins.b]\nnet = ['b.test']\n",
            "+r/c",
            "-r/a",
            "+nc.test",
            "+ev",
        ],
        &[
            "plugins = { A = { env.K = 'v', client = ['roots'] }, b.prefix = '' }\r\n",
            "-ev",
            "-c",
            "+qv",
            "+w/a",
            "-qv",
        ],
        &[
            "[[plugins.a.credentials]] # one\nnet = 'a.test'\nquery = 'k'\nvalue = '''\nv'''\n[plugins.a.env]\nK = 'v'\n[limits]",
            "+qw",
            "+ew",
            "+t/a",
            "-t/a",
        ],
        &[
            "plugins.a.read = ['/a']\nplugins.b.env.K = 'v'\n[audit]\n",
            "-r/a",
            "+c",
        ],
    ],
    words: "[plugins] [plugins.a] [plugins.a.tools.t] plugins.a. credentials=[] write=[] env={} # , \u{feff} ${workspace}",
};

fn an_edit_changes_only_what_it_names(input: &mut Input) -> Option<()> {
    let (text, name) = (input.text()?, "a".parse::<PluginName>().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    fs::write(&home.config_file, text).unwrap();
    let mut edit = ConfigEdit::begin(&home).ok()?;
    let mut others = edit.config().clone();
    others.plugins.remove(&name);

    for step in std::iter::from_fn(|| input.text()).take(6) {
        let (sign, rest) = step.split_at_checked(1)?;
        let grant = grant(rest)?;
        let before = fs::read_to_string(&home.config_file).unwrap();
        let mut expected = edit.config().plugin(&name).grants();
        if sign == "+" {
            if !expected.contains(&grant) {
                expected.retain(|held| !replaces(&grant, held));
                expected.push(grant.clone());
            }
            edit.grant_all(&name, std::slice::from_ref(&grant)).unwrap();
        } else {
            expected.retain(|held| *held != grant);
            edit.revoke_all(&name, std::slice::from_ref(&grant))
                .unwrap();
        }
        edit.save().unwrap();
        let held = Config::load(&home).unwrap().plugin(&name).grants();
        let after = fs::read_to_string(&home.config_file).unwrap();
        assert!(
            held.len() == expected.len() && expected.iter().all(|it| held.contains(it)),
            "{after}"
        );
        if sign == "+" && !replaces(&grant, &grant) {
            assert!(
                after.matches('#').count() >= before.matches('#').count(),
                "{after}"
            );
        }
    }
    edit.forget(&name).unwrap();
    assert_eq!(*edit.config(), others);
    Some(())
}

/// A letter for the kind, and then the value.
fn grant(text: &str) -> Option<Grant> {
    let (kind, text) = text.split_at_checked(1)?;
    let path = || PathGrant::parse(text, Path::new("/")).ok();
    Some(match kind {
        "r" => Grant::Read(path()?),
        "w" => Grant::Write(path()?),
        "n" => Grant::Net(text.parse().ok()?),
        "e" => Grant::Env("K".into(), text.parse().ok()?),
        "t" => Grant::TcpCa("/a".into()),
        "q" => Grant::Credential(CredentialRule {
            net: "a.test".parse().unwrap(),
            place: Placement::Query("k".into()),
            value: text.parse().ok()?,
        }),
        _ => Grant::Client(ClientAccess::Roots),
    })
}

fn replaces(new: &Grant, old: &Grant) -> bool {
    match (new, old) {
        (Grant::Env(new, _), Grant::Env(old, _)) => new == old,
        (Grant::Credential(new), Grant::Credential(old)) => {
            new.net == old.net && new.place == old.place
        }
        (Grant::TcpCa(_), Grant::TcpCa(_)) => true,
        _ => false,
    }
}

const KEYS: Check = Check {
    run: a_key_is_set_in_its_own_table_or_nothing_changes,
    seeds: &[
        &[
            "[plugins.a]\ncache = '1s' # why\n[plugins.b]\ncalls = 1",
            "cache.t",
            "2s",
        ],
        &[
            "plugins = { a.env.K = 'v', b.prefix = '' }",
            "env.\"a b\"",
            "80",
        ],
        &[
            "[plugins.a.tools.t]\ncalls = 1\n[limits]",
            "tools",
            "{ u.calls = 2 }",
        ],
        &[
            "plugins.a.hide = [\n'a', # why\n]\nplugins.b.calls = 1",
            "hide",
            "['b']",
        ],
    ],
    words: "credentials approve enabled .rate true [] {} [[plugins.a.credentials]] # \" \u{feff}",
};

fn a_key_is_set_in_its_own_table_or_nothing_changes(input: &mut Input) -> Option<()> {
    let (text, key) = (input.text()?, input.text()?.parse().ok()?);
    let (words, name) = ([input.text()?.to_owned()], "a".parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    fs::write(&home.config_file, text).unwrap();
    let mut edit = ConfigEdit::begin(&home).ok()?;
    let others = |config: &Config| {
        let mut others = config.clone();
        others.plugins.remove::<PluginName>(&name);
        others
    };
    for step in 0..3 {
        let before = edit.config().clone();
        let outcome = match step {
            0 => edit.add_items(&name, &key, &words),
            1 => edit.set_key(&name, &key, &words),
            _ => edit.unset_key(&name, &key).map(drop),
        };
        edit.save().unwrap();
        let after = Config::load(&home).unwrap();
        assert_eq!(others(&after), others(&before));
        assert!(outcome.is_ok() || after == before);
    }
    Some(())
}

const SETTINGS: Check = Check {
    run: setting_up_a_client_leaves_its_other_settings,
    seeds: &[
        &[
            "// top\n{\n  \"a\": [1,], /* b */\n  \"servers\": { \"other\": {} }, // c\n}",
            "/bin/\"cubby\"",
        ],
        &[
            r#"{"servers":null,"servers":{"cubby":{"command":"old","args":["x"]}}}"#,
            "new",
        ],
        &["", "cubby"],
    ],
    words: r#"// /* */ "cubby":{}, "args":[], null \u0073"#,
};

fn setting_up_a_client_leaves_its_other_settings(input: &mut Input) -> Option<()> {
    let (text, command) = (input.text()?, input.text()?);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("settings.json");
    fs::write(&file, text).unwrap();
    let new = json!({"servers": {"cubby": {"command": command, "args": ["serve"]}}});

    let mut settings = Settings::read(&file).ok()?;
    let mut expected = settings.get(&[])?;
    settings.merge(&new).ok()?;
    settings.save().unwrap();
    let entry = &mut expected["servers"]["cubby"];
    entry["command"] = command.into();
    let mut args = entry["args"].as_array().cloned().unwrap_or_default();
    if !args.contains(&Value::from("serve")) {
        args.push("serve".into());
    }
    entry["args"] = args.into();

    let mut settings = Settings::read(&file).unwrap();
    assert_eq!(settings.get(&[]), Some(expected));
    settings.merge(&new).unwrap();
    assert!(!settings.save().unwrap());
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
