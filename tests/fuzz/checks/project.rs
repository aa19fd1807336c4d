//! A project's file, which may come from anyone.

use std::path::{Component, Path};

use cubby_config::{Config, Home, PathGrant, Project};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[Check {
    run: a_file_that_loads_names_nothing_outside_its_project,
    seeds: &[
        &[
            "version = 1\n[plugins.a]\nsource = './a.wasm'\nread = ['.', 'docs/a']\nwrite = ['${workspace}/b']",
        ],
        &[
            "[plugins.a]\nargs = ['--db=${workspace}/a']\nenv = { A = 'b', C = '${secret:c}' }\nhide = ['*.log']",
        ],
        &["[[plugins.a.credentials]]\nnet = 'a.test'\nquery = 'k'\nvalue = '${secret:k}'"],
    ],
    words: "/ ../ /.. ~/ ${env:A} ${subject} ${workspace} $$ prefix='' tcp_ca='a' [limits] store.url='a' \u{feff}",
}];

fn a_file_that_loads_names_nothing_outside_its_project(input: &mut Input) -> Option<()> {
    let home = Project::new(Path::new("/clone"), &Home::at(Path::new("/home"))).home();
    let mut config = Config::parse(input.text()?, &home).ok()?;
    assert!(config.variables().is_empty());
    let goes_down = |path: &Path| {
        let mut parts = path.components();
        parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    for table in std::mem::take(&mut config.plugins).values() {
        assert!(table.prefix.is_none() && table.tcp_ca.is_none());
        assert!(table.source.iter().all(|it| goes_down(it.as_ref())));
        assert!(
            table
                .credentials
                .iter()
                .all(|it| it.value.secrets().count() > 0)
        );
        for grant in table.files.read.iter().chain(&table.files.write) {
            assert!(matches!(grant, PathGrant::Workspace(path) if goes_down(path)));
        }
    }
    assert_eq!(config, Config::default());
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
