//! A plugin in each scripting language, against that language's usual MCP library.

use std::process::Command;

use anyhow::Result;

use super::stdio::{AFTER_A_PAUSE, LARGE, SPAWN, THROUGHPUT, first_result, measure};
use crate::install;
use crate::lab::{Lab, read};
use crate::peers::{self, CUBBY, Echo, FASTMCP, TYPESCRIPT, sdks};
use crate::table::Rival::{AnyPeer, Named};
use crate::table::Table;
use crate::table::Target::Times;

struct Language {
    name: &'static str,
    /// Builds its `echo` plugin.
    plugin: fn(&Lab) -> Result<Vec<u8>>,
    rival: &'static str,
    prepare_rival: fn(&Lab) -> Result<Echo>,
}

const LANGUAGES: &[Language] = &[
    Language {
        name: "Python",
        plugin: python,
        rival: FASTMCP,
        prepare_rival: sdks::fastmcp,
    },
    Language {
        name: "TypeScript",
        plugin: typescript,
        rival: TYPESCRIPT,
        prepare_rival: sdks::typescript,
    },
];

pub fn run(lab: &Lab) -> Result<Table> {
    let languages = LANGUAGES.iter().filter(|language| lab.runs(language.rival));
    let rivals = languages.clone().map(|language| language.rival);
    let mut table = Table::new(AnyPeer, [CUBBY].into_iter().chain(rivals));
    for language in languages {
        let row = |label: &str| format!("{}: {label}", language.name);
        for (label, factor) in [(SPAWN, 30.0), (AFTER_A_PAUSE, 1.0), (LARGE, 1.0)] {
            let target = Times(factor, Named(language.rival));
            table.row(&row(label)).aim(&[target]);
        }
        let servers = [
            (CUBBY, serve(lab, language)?),
            (language.rival, (language.prepare_rival)(lab)?),
        ];
        // The first start fills a server's caches.
        for (_, echo) in &servers {
            first_result(echo)?;
        }
        for (name, echo) in lab.pace.interleave(&servers) {
            for (label, sample) in measure(echo, lab.pace.slice)? {
                table.row(&row(label)).record(name, sample);
            }
        }
        table.row(&row(THROUGHPUT)).higher_is_better();
    }
    Ok(table)
}

fn serve(lab: &Lab, language: &Language) -> Result<Echo> {
    let home = format!("{CUBBY}-{}", language.name.to_lowercase());
    let plugin = ("echo".to_owned(), (language.plugin)(lab)?);
    Ok(Echo {
        tool: "echo_echo",
        stdio: peers::cubby::with_plugins(lab, &home, [plugin])?.arg("serve"),
        http: None,
    })
}

fn python(lab: &Lab) -> Result<Vec<u8>> {
    let bin = install::pip(lab, "python-sdk", &["componentize-py==0.25.1"])?;
    let file = lab.dir.join("build/python-echo.wasm");
    install::run(
        Command::new(bin.join("python"))
            .env("PYTHONPATH", lab.source.join("../sdk/python/src"))
            .args(["-m", "cubby_sdk.build", "--output"])
            .arg(&file)
            .arg(lab.source.join("plugins/python")),
    )?;
    read(&file)
}

fn typescript(lab: &Lab) -> Result<Vec<u8>> {
    let sdk = lab.source.join("../sdk/typescript");
    let project = lab.source.join("plugins/typescript");
    // Installing the SDK also builds it.
    for folder in [&sdk, &project] {
        install::run(
            Command::new("npm")
                .args(["install", "--no-save", "--no-audit", "--no-fund"])
                .current_dir(folder),
        )?;
    }
    let file = lab.dir.join("build/typescript-echo.wasm");
    install::run(
        Command::new("node")
            .arg(sdk.join("bin/cubby-sdk.js"))
            .args(["build", "--out"])
            .arg(&file)
            .current_dir(project),
    )?;
    read(&file)
}
