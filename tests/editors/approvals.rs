use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::*;
use crate::mcp::call;

const APPROVE: &str = "approve = ['act']\nwrite = ['../work']";

fn waiting_id(sandbox: &Sandbox) -> String {
    eventually("a call that waits", || {
        let all = sandbox.cubby(["approvals", "--json"]).json();
        all[0]["id"].as_str().map(str::to_owned)
    })
}

fn decide(sandbox: &Sandbox, decision: &str) {
    sandbox
        .cubby(["approvals", decision, &waiting_id(sandbox)])
        .ok();
}

fn writing(sandbox: &Sandbox) -> Value {
    json!({"write": sandbox.work().join("done")})
}

fn has_run(sandbox: &Sandbox) -> bool {
    sandbox.work().join("done").exists()
}

#[test]
fn a_waiting_call_holds_no_slot_and_no_task_and_one_yes_lets_it_go_on() {
    for env in ["", "env = { TASKS = '1' }"] {
        let sandbox = puppet(&format!("{APPROVE}\n{env}\n[limits]\ncalls = 1\ntasks = 1"));
        let mut zed = serve(&sandbox, ZED);
        let waiting = zed.start_call("puppet_act", writing(&sandbox));
        waiting_id(&sandbox);
        zed.ok("puppet_look", json!({}));
        assert!(!has_run(&sandbox));
        decide(&sandbox, "grant");
        let result = zed.response(waiting)["result"].take();
        assert_eq!(result["isError"], false, "{result}");
        assert!(has_run(&sandbox));
    }
}

#[test]
fn a_call_that_was_cancelled_or_whose_client_hung_up_never_runs() {
    let sandbox = puppet(APPROVE);
    let mut zed = serve(&sandbox, ZED);
    let cancelled = zed.start_call("puppet_act", writing(&sandbox));
    let id = waiting_id(&sandbox);
    zed.notify("notifications/cancelled", json!({"requestId": cancelled}));
    zed.result("ping", json!({}));
    let mut leaving = serve(&sandbox, ZED);
    let left = leaving.start_call("puppet_act", writing(&sandbox));
    assert!(leaving.close().success());
    assert_mentions(text(&leaving.response(left)["result"]), &id);

    decide(&sandbox, "grant");
    // Another call has to wait and end, so the first has had its chance to see the yes.
    let other = zed.start_call("puppet_act", json!({}));
    let denied = eventually("the second call", || {
        let all = sandbox.cubby(["approvals", "--json"]).json();
        all[1]["id"].as_str().map(str::to_owned)
    });
    sandbox.cubby(["approvals", "deny", &denied]).ok();
    assert_mentions(text(&zed.response(other)["result"]), "did not approve");
    assert!(!has_run(&sandbox));
}

#[test]
fn a_question_that_is_cancelled_is_filed_for_an_agent_and_is_a_no_for_a_program() {
    let sandbox = puppet(APPROVE);
    let asking = |who| {
        let mut client = serve_offering(&sandbox, who, json!({"elicitation": {}}));
        client.answer_with(|_, _| json!({"action": "cancel"}));
        client.call("puppet_act", writing(&sandbox))
    };
    assert_mentions(text(&asking(PROGRAM)), "did not approve");
    std::thread::scope(|threads| {
        let agent = threads.spawn(|| asking(CLAUDE_CODE));
        decide(&sandbox, "grant");
        assert_eq!(agent.join().unwrap()["isError"], false);
    });
    assert!(has_run(&sandbox));
}

#[test]
fn a_questions_first_two_lines_have_the_tool_and_its_short_arguments() {
    let mut client = serve_offering(&puppet(APPROVE), CLAUDE_CODE, json!({"elicitation": {}}));
    let arguments = json!({"content": "a".repeat(5000), "path": "`b`\n"});
    let asked = client.result("tools/call", call("puppet_act", arguments));
    let message = &asked["inputRequests"]["cubby/approval"]["params"]["message"];
    let lines = Vec::from_iter(message.as_str().unwrap().lines());
    assert_eq!(lines[0], "cubby asks: may puppet_act run?");
    let start = r#"`{"path": "\u0060b\u0060\n", "content": "aaa"#;
    assert!(
        lines[1].starts_with(start) && lines[1].ends_with("a…}`"),
        "{}",
        lines[1]
    );
    assert_mentions(message, &"a".repeat(5000));
}

#[test]
fn a_person_approves_the_arguments_as_they_were_converted() {
    let sandbox = Sandbox::new().install("plain");
    let sandbox = sandbox.config("[plugins.plain]\napprove = ['divide']");
    let mut program = serve(&sandbox, PROGRAM);
    program.fails("plain_divide", json!({"a": "8", "b": 2.0}));
    assert_mentions(sandbox.cubby(["approvals"]).ok(), r#"{"a":8,"b":2}"#);
    decide(&sandbox, "grant");
    assert_eq!(program.ok("plain_divide", json!({"a": 8, "b": "2"})), "4");
}

#[test]
#[cfg(target_os = "linux")]
fn a_notification_cannot_approve_and_a_click_leads_to_the_page() {
    let sandbox = puppet(APPROVE);
    let record = |program: &str, answer: &str| {
        let log = sandbox.root().join(program).with_extension("log");
        let script = format!(
            "#!/bin/sh\nprintf '%s\\n' \"$@\" > '{}'\n{answer}\n",
            log.display()
        );
        let file = sandbox.write(format!("bin/{program}"), script);
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        move || {
            let read = || {
                fs::read_to_string(&log)
                    .ok()
                    .filter(|it| it.ends_with('\n'))
            };
            eventually("the program to run", read)
        }
    };
    let (notified, opened) = (
        record("notify-send", "echo default"),
        record("xdg-open", ""),
    );
    let mut zed = sandbox.spawn(
        sandbox
            .command(["serve"])
            .env("PATH", sandbox.root().join("bin")),
    );
    zed.open_as(ZED.0, ZED.1, json!({}));
    zed.start_call("puppet_act", writing(&sandbox));
    let id = waiting_id(&sandbox);
    assert_eq!(
        notified(),
        format!(
            "--app-name=cubby\n--action=default=Show the call\n\
             cubby: puppet_act waits for your approval\n\
             To see the whole call ({id}), run: cubby approvals\n"
        )
    );

    let file = opened();
    let file = file.trim_end();
    assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o077, 0);
    let redirect = fs::read_to_string(file).unwrap();
    let link = regex::Regex::new(r"url=(http://127.0.0.1:\d+)/#token=(\w+)/approvals").unwrap();
    let link = link.captures(&redirect).expect(&redirect);
    let ask = |token: &str| {
        drop(cubby_support::web::cryptography().install_default());
        let client = reqwest::blocking::Client::builder()
            .no_proxy()
            .build()
            .unwrap();
        let request = client.post(format!("{}/api/approvals", &link[1]));
        request.bearer_auth(token).body("{}").send().unwrap()
    };
    assert_eq!(ask("guess").status(), 401);
    assert_eq!(ask(&link[2]).json::<Value>().unwrap()[0]["id"], id);
    assert!(!has_run(&sandbox));
}

#[test]
fn a_granted_call_that_waits_for_a_slot_does_not_run_once_its_client_has_left() {
    let sandbox = puppet(&format!("{APPROVE}\ntimeout = '170s'\n[limits]\ncalls = 1"));
    let mut holder = serve(&sandbox, PROGRAM);
    let mut hang = call("puppet_look", json!({"locks": 1, "hang": true}));
    hang["_meta"] = json!({"progressToken": 1});
    let holding = holder.start("tools/call", hang);
    holder.incoming("notifications/progress");

    let mut zed = serve(&sandbox, ZED);
    let granted = zed.start_call("puppet_act", writing(&sandbox));
    waiting_id(&sandbox);
    // It has the one slot for as long as the other process has the lock.
    zed.start_call("puppet_look", json!({"locks": 1}));
    decide(&sandbox, "grant");
    // Nothing tells when a call is queued, or an end of input is seen. If either pause is too short
    // the call ends in another way, but still must not run.
    let pause = || std::thread::sleep(std::time::Duration::from_secs(2));
    pause();
    std::thread::scope(|threads| {
        threads.spawn(|| zed.close());
        pause();
        holder.notify("notifications/cancelled", json!({"requestId": holding}));
    });
    assert_eq!(zed.response(granted)["result"]["isError"], true);
    assert!(!has_run(&sandbox));
}
