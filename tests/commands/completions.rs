//! `completions`.

use std::process::Command;

use super::*;

/// What bash offers for the last word of `line`.
fn offers(script: &str, line: &str) -> Vec<String> {
    const PRESS_TAB: &str = r#"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        function=$(complete -p cubby | sed 's/.*-F \([^ ]*\).*/\1/')
        "$function" cubby "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        printf '%s\n' "${COMPREPLY[@]}"
    "#;
    let mut bash = Command::new("bash");
    bash.args(["-s", "--"]).args(line.split(' '));
    let offered = Run::of(&mut bash, format!("{script}{PRESS_TAB}")).ok();
    offered.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn bash_completes_commands_options_and_values_but_nothing_hidden() {
    let script = Sandbox::new().cubby(["completions", "bash"]).ok();
    for (line, expected) in [
        ("cubby doc", &["doctor"][..]),
        ("cubby setup claude-", &["claude-desktop", "claude-code"]),
        ("cubby serve --read", &["--read-only"]),
        ("cubby list --ho", &["--home"]),
        ("cubby secret se", &["set"]),
        ("cubby new --lang py", &["python"]),
        ("cubby int", &[]),
    ] {
        assert_eq!(offers(&script, line), expected, "{line}");
    }
}

#[test]
fn other_shells_get_a_script_too() {
    let sandbox = Sandbox::new();
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        let script = sandbox.cubby(["completions", shell]).ok();
        assert!(script.contains("read-only"), "{shell}");
    }
}
