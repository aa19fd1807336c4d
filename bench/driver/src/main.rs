//! Measures cubby beside its peers, and prints a Markdown table for each suite.

mod install;
mod lab;
mod pace;
mod peers;
mod process;
mod procfs;
mod site;
mod suites;
mod table;
mod text;
mod wire;

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;

use lab::Lab;
use pace::Pace;
use suites::{COMPARISONS, SOLO};

/// Measures cubby beside its peers, and prints a Markdown table for each suite.
#[derive(Parser)]
#[command(bin_name = "bench/run")]
struct Args {
    /// The suites to run
    #[arg(value_name = "SUITE", default_values = COMPARISONS.iter().map(|it| it.0), value_parser = PossibleValuesParser::new(COMPARISONS.iter().chain(SOLO).map(|it| it.0)))]
    suites: Vec<String>,
    /// Fewer and shorter rounds, without the largest inputs
    #[arg(long)]
    quick: bool,
    /// Runs these peers and no others
    #[arg(long, value_name = "PEER", value_delimiter = ',', value_parser = PossibleValuesParser::new(peers::names()))]
    only: Vec<String>,
    /// Leaves these peers out
    #[arg(long, value_name = "PEER", value_delimiter = ',', value_parser = PossibleValuesParser::new(peers::names()))]
    without: Vec<String>,
    /// In features and commands, runs only the rows with this in their label
    #[arg(long, value_name = "TEXT")]
    rows: Option<String>,
    /// In features and commands, the multiple of the usual size
    #[arg(long, value_name = "N", default_value = "10")]
    times: NonZeroUsize,
    /// A cubby binary to measure, instead of a release build of this tree
    #[arg(long, env = "CUBBY", value_name = "FILE")]
    cubby: Option<PathBuf>,
    /// More cubby binaries, each for a column of its own in stdio, http and waits
    #[arg(long, env = "CUBBY_OTHERS", value_name = "NAME=FILE", value_delimiter = ',', value_parser = named_binary)]
    others: Vec<(&'static str, PathBuf)>,
    /// A folder of NAME.wasm files to use, instead of building those plugins
    #[arg(long, env = "CUBBY_PREBUILT_PLUGINS", value_name = "DIR")]
    prebuilt_plugins: Option<PathBuf>,
    #[arg(long, env = "CUBBY_BENCH_DIR", hide = true)]
    dir: PathBuf,
    #[arg(long, hide = true)]
    source: PathBuf,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    fs::create_dir_all(&args.dir)?;
    let lab: &Lab = Box::leak(Box::new(Lab {
        source: args.source.canonicalize()?,
        dir: args.dir.canonicalize()?,
        cubby: args.cubby.map(std::path::absolute).transpose()?,
        others: args.others,
        prebuilt_plugins: args.prebuilt_plugins,
        pace: if args.quick { Pace::QUICK } else { Pace::FULL },
        left_out: peers::names()
            .filter(|name| !chosen(&args.only, name) || args.without.iter().any(|it| it == name))
            .collect(),
        rows: args.rows.unwrap_or_default(),
        times: args.times.get(),
    }));

    println!("{}. {}.", procfs::hardware()?, lab.pace);
    if !lab.left_out.is_empty() {
        println!("Left out on request: {}.", lab.left_out.join(", "));
    }
    let mut exit = ExitCode::SUCCESS;
    let suites = COMPARISONS.iter().chain(SOLO);
    for (name, title, run) in suites.filter(|(name, ..)| chosen(&args.suites, name)) {
        eprintln!("Running {name}...");
        let started = Instant::now();
        match run(lab) {
            Ok(table) => print!("\n## {title}\n\n{table}"),
            Err(error) => {
                println!("\n## {title}\n\nFailed: {error:#}");
                exit = ExitCode::FAILURE;
            }
        }
        eprintln!("Ran {name} in {:.0?}.", started.elapsed());
    }
    Ok(exit)
}

fn named_binary(text: &str) -> Result<(&'static str, PathBuf)> {
    let (name, file) = text.split_once('=').context("expected NAME=FILE")?;
    ensure!(peers::names().all(|it| it != name), "{name} is a peer");
    Ok((name.to_owned().leak(), file.into()))
}

/// Choosing nothing chooses everything.
fn chosen(choice: &[String], name: &str) -> bool {
    choice.is_empty() || choice.iter().any(|it| it == name)
}
