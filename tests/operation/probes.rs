//! `/healthz`, `/readyz`, and who may read `/metrics`.

use std::fs;

use cubby_model::Digest;

use super::*;

#[test]
fn a_probe_needs_no_token_or_known_host_and_learns_one_word() {
    let server = Server::start(&puppet(""), &[]);
    wait_for_readiness(&server, "ok");
    for path in ["/healthz", "/readyz"] {
        let probe = || server.request("GET", path);
        for probe in [
            probe().header("host", "192.0.2.7:8080"),
            probe().header("host", "replica-1"),
            probe().without("host"),
        ] {
            let response = probe.send();
            assert_eq!((response.status, response.text()), (200, "ok\n".into()));
        }
        assert_eq!(server.request("HEAD", path).send().status, 200);
        assert_eq!(server.request("POST", path).send().status, 404);
    }
}

#[test]
fn a_server_is_ready_once_its_plugins_have_their_verdict() {
    let sandbox = Sandbox::cold().install("echo");
    sandbox.write("home/plugins/broken.wasm", "not a component");
    // Compiling waits for this lock.
    let digest = Digest::of(&fs::read(plugin("echo")).unwrap())
        .hex()
        .to_owned();
    let compiling =
        cubby_platform::disk::lock(&sandbox.home().join("cache/locks").join(&digest[..2]));
    let server = Server::open(&sandbox);
    assert_eq!(get(&server, "/readyz"), (503, "loading\n".into()));
    assert_eq!(get(&server, "/healthz").0, 200);

    drop(compiling.unwrap());
    assert_eq!(wait_for_readiness(&server, "ok"), 200);
    let (_, metrics) = get(&server, "/metrics");
    assert_mentions(&metrics, "\ncubby_plugins_loaded 1\n");
    assert_mentions(&metrics, "\ncubby_plugins_failed 1\n");
}

#[test]
fn a_server_is_not_ready_without_its_store_and_only_its_log_says_why() {
    let sandbox = Sandbox::new();
    let store = sandbox.write("home/data/store.sqlite", "not a database".repeat(100));
    let server = Server::open(&sandbox);
    assert_eq!(get(&server, "/readyz"), (503, "store\n".into()));
    assert_eq!(get(&server, "/healthz").0, 200);
    assert_mentions(server.process.stderr(), "store.sqlite");

    fs::remove_file(store).unwrap();
    wait_for_readiness(&server, "ok");
}

#[test]
fn only_the_named_tokens_read_the_metrics() {
    let sandbox = Sandbox::new();
    let [metrics, first] = ["metrics", "first"].map(|name| token(&sandbox, name));
    let server = Server::start(&sandbox, &[]);
    let statuses = || {
        let scrape = || server.request("GET", "/metrics");
        [scrape(), scrape().token(&metrics), scrape().token(&first)].map(|it| it.send().status)
    };
    assert_eq!(statuses(), [401, 200, 403]);
    let list = |token| server.stateless("tools/list", json!({})).token(token);
    assert_eq!(
        [&metrics, &first].map(|it| list(it).send().status),
        [403, 200]
    );

    for (readers, expected) in [("['first']", [401, 403, 200]), ("'public'", [200; 3])] {
        sandbox.config(format!("[http]\nmetrics = {readers}"));
        eventually(readers, || (statuses() == expected).then_some(()));
    }
    let from_a_page = server
        .request("GET", "/metrics")
        .header("host", "evil.test");
    assert_eq!(from_a_page.send().status, 403);
}

#[test]
fn counts_outlast_a_reload_and_end_with_their_tool() {
    let sandbox = puppet("");
    let server = Server::open(&sandbox);
    let look = || {
        let post = server.stateless("tools/call", call("puppet_look", json!({})));
        post.send().json()
    };
    let series =
        r#"cubby_calls_total{plugin="puppet",method="tool",name="puppet_look",outcome="ok"}"#;
    look();
    sandbox.config("[plugins.puppet]\ntimeout = '1min'");
    look();
    assert_mentions(get(&server, "/metrics").1, &format!("{series} 2\n"));

    sandbox.config("[plugins.puppet]\ndisable = ['look']");
    look();
    assert!(!get(&server, "/metrics").1.contains("puppet_look"));
}
