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
