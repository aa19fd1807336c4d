//! `call`.

use insta::assert_snapshot;
use serde_json::json;

use super::*;

#[test]
fn a_result_goes_to_stdout_and_all_else_to_stderr() {
    let sandbox = Sandbox::new().install("needy").install("echo");
    sandbox.config("plugins.needy.client = ['sampling']");
    assert_snapshot!(session(
        &sandbox,
        &[
            r#"call needy_shout '{"text": "hi"}'"#,
            r#"call echo_echo '{"text": "hi"}' --json"#,
            r#"call echo_echo '{"text": 1}'"#,
            "call echo_echo --json",
            "call echo_echo {text:hi}",
            "call echo_ecko",
            "call needy_slow",
            "call needy_wonder",
        ]
    ));
}

#[test]
fn a_result_that_is_only_structured_is_shown_before_the_hosts_note() {
    let sandbox = Sandbox::new().install("puppet");
    let refused = sandbox.work().join("a.txt");
    let script = json!({"no_content": true, "structured": {"total": 3}, "write": refused});
    let shown = sandbox
        .cubby(["call", "puppet_act", &script.to_string()])
        .ok();
    assert!(
        shown.starts_with("{\"total\":3}\npuppet may not "),
        "{shown}"
    );
}

#[test]
fn only_the_plugins_that_could_claim_a_name_are_loaded_for_it() {
    let sandbox = Sandbox::new().install("echo").install_as("echo", "other");
    let call = |tool| sandbox.cubby(["call", tool, r#"{"text": "hi"}"#]);
    assert_eq!(call("echo_echo").ok(), "hi\n");
    sandbox.cubby(["inspect", "echo"]).ok();
    let is_loaded = |name| sandbox.home().join("cache/listings").join(name).exists();
    assert_eq!(["echo.json", "other.json"].map(is_loaded), [true, false]);
    assert!(
        call("otter_echo")
            .fails()
            .contains("did you mean other_echo?")
    );

    sandbox.config("plugins.twin.prefix = 'echo_'");
    sandbox.install_as("echo", "twin");
    let error = call("echo_echo").fails();
    assert!(error.contains("echo and twin each claim it"), "{error}");
}

#[test]
fn arguments_come_from_stdin_as_an_editor_saved_them_up_to_the_limit() {
    let sandbox = Sandbox::new()
        .install("echo")
        .config("limits.message_size = '1KiB'");
    let call = |input: &str| Run::of(&mut sandbox.command(["call", "echo_echo", "-"]), input);
    assert_eq!(call("\u{feff} {\r\n \"text\": \"é\"\r\n}\r\n").ok(), "é\n");
    let error = call(&json!({"text": "a".repeat(1024)}).to_string()).fails();
    assert!(error.contains("message_size"), "{error}");
}

#[test]
fn a_plugins_text_can_not_steer_a_terminal_and_reaches_a_pipe_unchanged() {
    let sandbox = Sandbox::new().install("needy");
    let text = "\u{1b}]0;title\u{7}\u{9b}2J";
    for (fail, format) in [(false, ""), (true, ""), (false, "--json")] {
        let arguments = json!({"text": text, "fail": fail});
        let screen = typed(
            &sandbox,
            &format!("call needy_shout '{arguments}' {format}"),
            &[],
        )
        .stdout;
        assert!(screen.contains("]0;title"), "{screen}");
        assert!(
            !screen.contains(['\u{1b}', '\u{7}', '\u{9b}']),
            "{screen:?}"
        );
    }
    let piped = sandbox.cubby(["call", "needy_shout", &json!({"text": text}).to_string()]);
    assert!(piped.ok().starts_with(text));
}
