//! Tasks, for clients that know them in either form and for those that don't.

use serde_json::{Value, json};

use super::{
    accept, advised_arguments, assert_mentions, call, call_after_hang, fixtures, hanging_call,
    task_when, with_tasks,
};
use crate::support::{Client, LATEST, WITH_HANDSHAKE, eventually, text};

fn hanging_task() -> Value {
    let mut params = hanging_call();
    params["arguments"]["task"] = true.into();
    params
}

#[track_caller]
fn start(client: &mut Client, params: Value) -> Value {
    let mut task = client.result("tools/call", params);
    assert_eq!(
        (&task["resultType"], &task["status"]),
        (&json!("task"), &json!("working")),
        "{task}"
    );
    assert!(task["pollIntervalMs"].is_u64() && task["ttlMs"].is_u64());
    task["taskId"].take()
}

/// Starts a task, and waits until its plugin says that it hangs.
fn start_hanging(client: &mut Client) -> Value {
    let id = start(client, hanging_task());
    eventually("progress", || {
        client
            .result("tasks/get", json!({ "taskId": id }))
            .get("statusMessage")
            .cloned()
    });
    id
}

#[test]
fn a_task_ends_with_its_result_its_tool_error_or_its_crash() {
    let mut client = fixtures("").serve_as(LATEST, with_tasks());
    let id = start(
        &mut client,
        call(
            "puppet_look",
            json!({ "task": true, "structured": { "a": 1 } }),
        ),
    );
    assert_eq!(
        task_when(&mut client, &id, "completed")["result"]["structuredContent"],
        json!({ "a": 1 })
    );
    let id = start(
        &mut client,
        call("puppet_look", json!({ "task": true, "fail": "no" })),
    );
    assert_eq!(
        task_when(&mut client, &id, "completed")["result"]["isError"],
        true
    );
    let id = start(&mut client, call("protocol_error_job", json!({})));
    assert_mentions(
        &task_when(&mut client, &id, "failed")["error"],
        "the job crashed",
    );
}

#[test]
fn another_process_can_watch_a_task_and_cancel_it() {
    let sandbox = fixtures("");
    let mut runner = sandbox.serve_as(LATEST, with_tasks());
    let id = start_hanging(&mut runner);
    let mut other = sandbox.serve_as(LATEST, with_tasks());
    task_when(&mut other, &id, "working");
    other.result("tasks/cancel", json!({ "taskId": id }));
    task_when(&mut runner, &id, "cancelled");
    assert_eq!(
        other.result("tools/call", call_after_hang())["isError"],
        false
    );
}

#[test]
fn after_a_crash_a_task_reads_as_failed_and_is_not_run_again() {
    let sandbox = fixtures("");
    let mut killed = sandbox.serve_as(LATEST, with_tasks());
    let id = start_hanging(&mut killed);
    drop(killed);
    let mut client = sandbox.serve_as(LATEST, with_tasks());
    let task = client.result("tasks/get", json!({ "taskId": id }));
    assert_eq!(task["status"], "failed");
    assert_mentions(&task["error"], "not run again");
    assert_mentions(
        text(&client.result("tools/call", call_after_hang())),
        r#""count":2"#,
    );
}

#[test]
fn a_task_waits_for_all_of_its_answers() {
    let mut client = fixtures("").serve_as(LATEST, with_tasks());
    let id = start(&mut client, call("multi_input", json!({})));
    for (open, name) in [(2, "Ada"), (1, "Bo")] {
        let task = task_when(&mut client, &id, "input_required");
        let requests = task["inputRequests"].as_object().unwrap();
        assert_eq!(requests.len(), open);
        let answers = json!({ requests.keys().next().unwrap(): accept(json!({ "name": name })), "unasked": {} });
        client.result(
            "tasks/update",
            json!({ "taskId": id, "inputResponses": answers }),
        );
    }
    assert_eq!(
        text(&task_when(&mut client, &id, "completed")["result"]),
        "Ada and Bo"
    );
}

#[test]
fn a_task_that_has_ended_expires() {
    let mut client = fixtures("[limits]\nretention = \"1ms\"").serve_as(LATEST, with_tasks());
    let id = start(&mut client, call("slow_compute", json!({ "seconds": 0 })));
    let error = eventually("expiry", || {
        client
            .request("tasks/get", json!({ "taskId": id }))
            .get("error")
            .cloned()
    });
    assert_eq!(error["code"], -32602);
}

#[test]
fn tasks_have_a_quota() {
    let mut client = fixtures("[limits]\ntasks = 1").serve_as(LATEST, with_tasks());
    start(&mut client, hanging_task());
    assert_mentions(
        client.error("tools/call", call("slow_compute", json!({ "seconds": 0 }))),
        "limits.tasks",
    );
    assert_eq!(client.ok("greet", json!({ "name": "Ada" })), "Hello, Ada!");
}

#[test]
fn a_client_of_2025_11_25_asks_for_a_task_and_fetches_its_result() {
    let mut client = fixtures("").serve_as(WITH_HANDSHAKE, json!({ "elicitation": {} }));
    let mut start = |tool: &str, arguments: Value| {
        let created = client.result(
            "tools/call",
            json!({ "name": tool, "arguments": arguments, "task": {} }),
        );
        created["task"]["taskId"].clone()
    };
    let asking = start("confirm_delete", json!({ "filename": "a" }));
    let failing = start("failing_job", json!({}));
    let endless = start("slow_compute", json!({ "seconds": 3000 }));

    let related = json!({ "io.modelcontextprotocol/related-task": { "taskId": asking } });
    let fetch = client.start("tasks/result", json!({ "taskId": asking }));
    let question = client.incoming("elicitation/create");
    assert_eq!(question["params"]["_meta"], related);
    client.respond(&question, accept(json!({ "confirm": true })));
    let result = &client.response(fetch)["result"];
    assert_eq!(
        (text(result).as_str(), &result["_meta"]),
        ("Confirmed: a may be deleted.", &related)
    );

    task_when(&mut client, &failing, "failed");
    assert_eq!(
        client.result("tasks/result", json!({ "taskId": failing }))["isError"],
        true
    );

    assert_eq!(
        client.result("tasks/cancel", json!({ "taskId": endless }))["status"],
        "cancelled"
    );
    assert_eq!(
        client.error("tasks/cancel", json!({ "taskId": endless }))["code"],
        -32602
    );
}

#[test]
fn a_client_without_tasks_gets_a_quick_tasks_result_and_its_questions() {
    let sandbox = fixtures("");
    for revision in [WITH_HANDSHAKE, LATEST] {
        let mut client = sandbox.serve_as(revision, json!({ "elicitation": {} }));
        client.answer_with(|_, _| accept(json!({ "name": "Ada" })));
        assert_eq!(client.ok("multi_input", json!({})), "Ada and Ada");
        assert_eq!(
            client.ok("test_tool_with_task", json!({})),
            "Hello from a task, Ada!"
        );
    }
}

#[test]
fn a_client_without_tasks_gets_a_slow_tasks_id_and_tools_for_it() {
    let mut client = fixtures("[limits]\ntimeout = \"10ms\"").serve();
    let task = advised_arguments(&client.ok("slow_compute", json!({ "seconds": 3 })));
    eventually("the result", || {
        client
            .ok("cubby_wait_task", task.clone())
            .contains("took 3 s")
            .then_some(())
    });

    let task = advised_arguments(&client.ok("slow_compute", json!({ "seconds": 3000 })));
    assert_eq!(
        client.ok("cubby_cancel_task", task.clone()),
        "The task is cancelled."
    );
    assert_mentions(client.fails("cubby_wait_task", task), "cancelled");
    assert_mentions(
        client.fails("cubby_wait_task", json!({ "id": "made up" })),
        "no task",
    );
}

#[test]
fn cancelling_the_request_stops_a_task_whose_id_the_client_never_got() {
    let mut client = fixtures("").serve();
    let id = client.start("tools/call", hanging_task());
    client.incoming("notifications/progress");
    client.notify("notifications/cancelled", json!({ "requestId": id }));
    assert_eq!(
        client.result("tools/call", call_after_hang())["isError"],
        false
    );
}

#[test]
fn a_task_does_not_keep_the_server_after_its_input_has_ended() {
    let mut client = fixtures("").serve();
    let mut params = call("slow_compute", json!({ "seconds": 3000 }));
    params["task"] = json!({});
    let id = client.result("tools/call", params)["task"]["taskId"].take();
    let fetch = client.start("tasks/result", json!({ "taskId": id }));
    assert!(client.close().success());
    assert_mentions(client.response(fetch), "has not ended");
}
