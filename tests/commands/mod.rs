//! Whole commands, as a person sees them.

mod add;
mod call;
mod completions;
mod converter;
mod doctor;
mod downloads;
mod grants;
mod help;
mod home;
mod import;
mod inspect;
#[cfg(target_os = "linux")]
mod interrupted;
mod keys;
mod offers;
mod packages;
mod search;
mod set;
mod setup;
mod signatures;
mod switch;
mod versions;

use std::fs;

use crate::support::*;

/// Runs each line, which leaves out `cubby`, and gives what a terminal would show.
pub fn session(sandbox: &Sandbox, lines: &[&str]) -> String {
    let run = |line: &&str| {
        let run = sandbox.cubby(shlex::split(line).unwrap());
        let stderr: String = run
            .stderr
            .lines()
            .map(|line| format!("! {line}\n"))
            .collect();
        let status = match run.code.unwrap() {
            0 => String::new(),
            code => format!("(exit {code})\n"),
        };
        format!("$ cubby {line}\n{}{stderr}{status}", run.stdout)
    };
    anywhere(sandbox, &lines.iter().map(run).collect::<String>())
}

/// Runs a line on a terminal, where a person types `answers`, and gives the screen.
pub fn typed(sandbox: &Sandbox, line: &str, answers: &[&str]) -> Run {
    const ON_A_TERMINAL: &str =
        "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let cubby = sandbox.command(shlex::split(line).unwrap());
    let mut command = std::process::Command::new("python3");
    command
        .args(["-c", ON_A_TERMINAL])
        .arg(cubby.get_program())
        .args(cubby.get_args())
        .current_dir(sandbox.work())
        .envs(
            cubby
                .get_envs()
                .filter_map(|(name, value)| Some((name, value?))),
        )
        .env("TERM", "dumb");
    // Ctrl-D ends a question that the test did not expect.
    let input: String = answers.iter().map(|answer| format!("{answer}\n")).collect();
    Run::of(&mut command, input + "\x04")
}

fn config(sandbox: &Sandbox) -> String {
    anywhere(
        sandbox,
        &fs::read_to_string(sandbox.home().join("cubby.toml")).unwrap(),
    )
}

/// `text` without what differs between machines and builds.
fn anywhere(sandbox: &Sandbox, text: &str) -> String {
    let text = text
        .replace(sandbox.root().to_str().unwrap(), "/ROOT")
        .replace(env!("CARGO_BIN_EXE_cubby"), "/bin/cubby")
        .replace(env!("CARGO_PKG_VERSION"), "X.Y.Z");
    let digest = regex::Regex::new("[0-9a-f]{64}").unwrap();
    digest.replace_all(&text, "DIGEST").into_owned()
}

/// Puts a copy of a plugin at `path` in the working directory.
pub fn download(sandbox: &Sandbox, name: &str, path: &str) {
    sandbox.write(sandbox.work().join(path), fs::read(plugin(name)).unwrap());
}

fn installed(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.home().join("plugins")).unwrap();
    let mut files: Vec<_> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    files.sort();
    files
}
