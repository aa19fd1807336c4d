//! The result cache. The puppet reads a file that each look changes, so an old value is a hit.

use std::cell::Cell;
use std::path::PathBuf;

use super::*;

struct Scene {
    sandbox: Sandbox,
    file: PathBuf,
    looks: Cell<u32>,
}

impl Scene {
    fn new(settings: &str) -> Self {
        let sandbox = Sandbox::new().install("puppet");
        let file = sandbox.write("work/value", "");
        let scene = Self {
            sandbox,
            file,
            looks: Cell::new(0),
        };
        scene.configure(settings);
        scene
    }

    fn configure(&self, settings: &str) {
        let table = format!("[plugins.puppet]\nread = [{:?}]", self.file);
        self.sandbox.config(format!("{table}\n{settings}"));
    }

    /// Whether a call of `look` with `script` got an earlier call's result.
    #[track_caller]
    fn hits_by(&self, mut script: Value, send: impl FnOnce(Value) -> Value) -> bool {
        self.looks.set(self.looks.get() + 1);
        let value = self.looks.get().to_string();
        self.sandbox.write(&self.file, &value);
        script["read"] = json!(self.file);
        let read = report(&send(call("puppet_look", script)))["read"].take();
        read.as_str().unwrap() != value
    }

    #[track_caller]
    fn hits_with(&self, client: &mut Client, script: Value) -> bool {
        self.hits_by(script, |params| client.result("tools/call", params))
    }

    /// For two calls in a row.
    #[track_caller]
    fn hits(&self, client: &mut Client) -> [bool; 2] {
        [(); 2].map(|()| self.hits_with(client, json!({})))
    }
}

const ON: &str = "cache = '1h'";
const MISS_THEN_HIT: [bool; 2] = [false, true];
const MISSES: [bool; 2] = [false, false];

#[test]
fn only_what_is_asked_for_is_cached() {
    let scene = Scene::new("");
    let mut client = scene.sandbox.serve();
    for (settings, expected) in [
        ("", MISSES),
        (ON, MISS_THEN_HIT),
        ("cache = { look = '1h' }", MISS_THEN_HIT),
        ("cache = { sum = '1h' }", MISSES),
    ] {
        scene.configure(settings);
        assert_eq!(scene.hits(&mut client), expected, "{settings}");
    }
    let count = || json!({"count": "check"});
    scene.configure(ON);
    let counts = [(); 2].map(|()| report(&client.call("puppet_act", count()))["count"].take());
    assert_eq!(counts, [1, 2]);
}

#[test]
fn a_tool_can_ask_to_be_cached_and_the_user_can_say_no() {
    let wish = r#"env = { EXTRA = '{"_meta": {"cubby/cacheMs": 300000}}' }"#;
    let scene = Scene::new(wish);
    let mut client = scene.sandbox.serve();
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);
    scene.configure(&format!("{wish}\ncache = false"));
    assert_eq!(scene.hits(&mut client), MISSES);
}

#[test]
fn a_result_is_for_its_own_caller_and_arguments() {
    let scene = Scene::new(ON);
    let [first, second] = ["first", "second"].map(|name| token(&scene.sandbox, name));
    let server = Server::start(&scene.sandbox, &[]);
    let hits = |token: &str, n: u32| {
        scene.hits_by(json!({"n": n}), |params| {
            server
                .stateless("tools/call", params)
                .token(token)
                .send()
                .result()
        })
    };
    assert_eq!([hits(&first, 1), hits(&first, 1)], MISS_THEN_HIT);
    assert_eq!([hits(&second, 1), hits(&first, 2)], MISSES);
}

#[test]
fn a_result_is_for_its_own_workspace() {
    let scene = Scene::new(&format!("{ON}\nstate = 'workspace'"));
    let mut client = scene.sandbox.serve_as(WITH_HANDSHAKE, json!({"roots": {}}));
    for name in ["one", "two"] {
        let file = scene.sandbox.write(format!("{name}/file"), "");
        let uri = url::Url::from_directory_path(file.parent().unwrap()).unwrap();
        client.notify("notifications/roots/list_changed", json!({}));
        client.answer_with(move |_, _| json!({"roots": [{"uri": uri.as_str()}]}));
        assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);
    }
}

#[test]
fn no_result_outlasts_a_change_of_settings_secrets_or_plugin() {
    let scene = Scene::new(ON);
    let mut client = scene.sandbox.serve();
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);

    scene.configure(&format!("{ON}\nhide = ['**/drafts']"));
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);

    Run::of(&mut scene.sandbox.command(["secret", "set", "key"]), "new").ok();
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);

    scene.sandbox.install("puppet");
    eventually("the new file to be served", || {
        (!scene.hits_with(&mut client, json!({}))).then_some(())
    });

    scene.sandbox.config(format!("[plugins.puppet]\n{ON}"));
    let revoked = client.call("puppet_look", json!({"read": scene.file}));
    assert_eq!(report(&revoked)["read"], Value::Null);
}

#[test]
fn a_write_in_any_process_drops_its_plugins_results_even_if_it_fails_or_is_cancelled() {
    let scene = Scene::new(ON);
    let mut client = scene.sandbox.serve();
    scene.hits(&mut client);
    client.fails("puppet_act", json!({"fail": "half done"}));
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);

    scene.sandbox.cubby(["call", "puppet_act"]).ok();
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);

    let mut other = scene.sandbox.serve();
    let id = other.start("tools/call", hanging_call());
    other.incoming("notifications/progress");
    other.notify("notifications/cancelled", json!({"requestId": id}));
    eventually("the cancelled write to count", || {
        (!scene.hits_with(&mut client, json!({}))).then_some(())
    });
}

#[test]
fn errors_refusals_answers_approvals_and_uses_of_meta_are_not_cached() {
    let scene = Scene::new(ON);
    let mut client = scene.sandbox.serve_as(LATEST, json!({"elicitation": {}}));
    client.answer_with(|_, _| accept(json!({"approve": true})));
    for script in [
        json!({"write": scene.file}),
        json!({"ask": [elicitation("key", "Which?")]}),
        json!({"meta": true}),
    ] {
        let hits = [(); 2].map(|()| scene.hits_with(&mut client, script.clone()));
        assert_eq!(hits, MISSES, "{script}");
    }
    for _ in 0..2 {
        client.fails("puppet_look", json!({"fail": "no"}));
    }
    scene.configure(&format!("{ON}\napprove = ['look']"));
    assert_eq!(scene.hits(&mut client), MISSES);
    client.close();
    let records = records(&scene.sandbox, &[]);
    assert!(records.iter().all(|record| record["cached"] != true));
}

#[test]
fn a_hit_counts_against_rates_and_is_recorded() {
    let scene = Scene::new(&format!("{ON}\nrate = '2/h'"));
    let mut client = scene.sandbox.serve();
    assert_eq!(scene.hits(&mut client), MISS_THEN_HIT);
    let third = client.fails("puppet_look", json!({"read": scene.file}));
    assert_mentions(third, "plugins.puppet.rate");
    client.close();
    let records = records(&scene.sandbox, &[]);
    let cached: Vec<_> = records.iter().map(|it| it["cached"] == true).collect();
    assert_eq!(cached, [false, true, false]);
}

#[test]
fn results_expire_and_give_way_at_the_limit() {
    let scene = Scene::new("cache = '20ms'");
    let mut client = scene.sandbox.serve();
    scene.hits(&mut client);
    eventually("the result to expire", || {
        (!scene.hits_with(&mut client, json!({}))).then_some(())
    });

    scene.configure(&format!("{ON}\n[limits]\nresult_cache_size = '16KiB'"));
    let mut hits = |script: Value| scene.hits_with(&mut client, script);
    assert!((0..20).all(|n| !hits(json!({"n": n}))));
    assert_eq!([0, 19].map(|n| hits(json!({"n": n}))), MISS_THEN_HIT);
    let large = json!({"padding": "x".repeat(4096)});
    assert_eq!([hits(large.clone()), hits(large)], MISSES);
}
