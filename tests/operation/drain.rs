//! What SIGTERM does to calls, tasks and streams.

use super::*;
use crate::mcp::web::Response;

/// The puppet, with `http` as further keys of that table. No call meets a limit of its own.
fn home(http: &str) -> Sandbox {
    puppet(&format!("timeout = '1h'\n[http]\n{http}"))
}

/// Until this is dropped, every [`held_call`] waits.
fn hold(sandbox: &Sandbox) -> Client {
    let mut client = sandbox.serve();
    client.start("tools/call", hanging_call());
    client.incoming("notifications/progress");
    client
}

fn held_call(as_task: bool) -> Value {
    call("puppet_act", json!({"count": "lock", "task": as_task}))
}

fn start_task(server: &Server) -> Value {
    let created = server.stateless("tools/call", held_call(true)).send();
    json!({"taskId": created.result()["taskId"]})
}

#[track_caller]
fn wait_for_running(server: &Server, count: u32) {
    let line = format!("\ncubby_calls_running {count}\n");
    eventually(&line, || {
        get(server, "/metrics").1.contains(&line).then_some(())
    });
}

fn plain_call(server: &Server) -> Response {
    let post = server.stateless("tools/call", call("puppet_look", json!({})));
    post.send()
}

#[test]
fn calls_in_flight_finish_and_new_ones_are_sent_elsewhere() {
    let sandbox = home("drain_timeout = '1h'");
    let holder = hold(&sandbox);
    let mut server = Server::open(&sandbox);
    let stateless = server.stateless("tools/call", held_call(false)).start();
    let mut channel = server.request("GET", "/sse").send();
    let post = server.request("POST", &channel.data().unwrap());
    post.body(request(7, "tools/call", held_call(false))).send();
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let mut listener = server.request("GET", "/mcp").session(&session).send();
    wait_for_running(&server, 2);

    terminate(&server);
    while listener.data().is_some() {}
    assert_eq!(get(&server, "/readyz"), (503, "draining\n".into()));
    assert_eq!(get(&server, "/healthz").0, 200);
    let refused = plain_call(&server);
    assert_eq!(refused.headers["retry-after"], "1");
    assert_eq!(refused.failure().0, 503);

    drop(holder);
    report(&Response::read(stateless).result());
    report(&channel.message()["result"]);
    assert_eq!(channel.data(), None);
    assert!(server.process.close().success());
    let records = records(&sandbox, &[]);
    let outcomes: Vec<_> = records.iter().map(|record| &record["outcome"]).collect();
    assert_eq!(outcomes, ["ok", "ok"]);
}

#[test]
fn a_task_finishes_and_can_be_polled_meanwhile() {
    let sandbox = home("drain_timeout = '1h'");
    let holder = hold(&sandbox);
    let mut server = Server::open(&sandbox);
    let task = start_task(&server);
    terminate(&server);
    eventually("a refusal", || {
        (plain_call(&server).status == 503).then_some(())
    });
    let status = |server: &Server| {
        let task = server.stateless("tasks/get", task.clone()).send().result();
        task["status"].clone()
    };
    assert_eq!(status(&server), "working");

    drop(holder);
    assert!(server.process.close().success());
    assert_eq!(status(&Server::open(&sandbox)), "completed");
}

#[test]
fn a_call_that_has_asked_something_still_gets_its_answer() {
    let mut server = Server::open(&home("drain_timeout = '1h'"));
    let session = server.initialize(WITH_HANDSHAKE).send().session();
    let asks = call("puppet_act", json!({"ask": [elicitation("key", "Go on?")]}));
    let post = |message: Value| server.post(message).session(&session).send();
    let mut stream = post(request(1, "tools/call", asks));
    let question = stream.message();
    terminate(&server);
    eventually("a refusal", || {
        (plain_call(&server).status == 503).then_some(())
    });

    post(json!({"jsonrpc": "2.0", "id": question["id"], "result": accept(json!({}))}));
    report(&stream.message()["result"]);
    assert!(server.process.close().success());
}

#[test]
fn what_outlasts_the_deadline_or_a_second_signal_fails_clearly_and_is_recorded() {
    for (timeout, signals_twice) in [("50ms", false), ("1h", true)] {
        let sandbox = home(&format!("drain_timeout = '{timeout}'"));
        let _holder = hold(&sandbox);
        let mut server = Server::open(&sandbox);
        let task = start_task(&server);
        let stream = server.stateless("tools/call", held_call(false)).start();
        wait_for_running(&server, 2);
        terminate(&server);
        if signals_twice {
            wait_for_readiness(&server, "draining");
            terminate(&server);
        }

        let reply = Response::read(stream).json();
        assert_mentions(&reply["error"], "had to stop before this call ended");
        assert!(server.process.close().success());
        let next = Server::open(&sandbox);
        let task = next.stateless("tasks/get", task).send().result();
        assert_eq!(task["status"], "failed");
        let records = records(&sandbox, &[]);
        let cancelled = records.iter().filter(|it| it["outcome"] == "cancelled");
        assert_eq!(cancelled.count(), 2);
    }
}

#[test]
fn during_the_delay_readiness_fails_and_calls_are_still_served() {
    let mut server = Server::open(&home("drain_delay = '1h'"));
    terminate(&server);
    assert_eq!(wait_for_readiness(&server, "draining"), 503);
    let response = plain_call(&server);
    assert_eq!(response.headers["connection"], "close");
    report(&response.result());
    terminate(&server);
    assert!(server.process.close().success());
}
