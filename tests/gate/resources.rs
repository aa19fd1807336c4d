use super::*;

/// A puppet under each name, with that `env`.
fn puppets(envs: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut config = String::new();
    for (name, env) in envs {
        sandbox.install_as("puppet", name);
        config += &format!("plugins.{name}.env = {{ {env} }}\n");
    }
    sandbox.config(config)
}

fn pages(client: &mut Client) -> Vec<Vec<String>> {
    let (mut pages, mut params) = (Vec::new(), json!({}));
    loop {
        let page = client.result("resources/list", params);
        let links = page["resources"].as_array().unwrap().iter();
        pages.push(
            links
                .map(|link| link["uri"].as_str().unwrap().to_owned())
                .collect(),
        );
        match page.get("nextCursor") {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => return pages,
        }
    }
}

fn reader_of(client: &mut Client, uri: &str) -> Value {
    let read = client.result("resources/read", json!({"uri": uri}));
    parse(&read["contents"][0]["text"])["prefix"].take()
}

#[test]
fn small_lists_fit_the_first_page_and_a_long_one_goes_on_under_one_cursor() {
    let sandbox = puppets(&[
        ("big", "LINKS = '1100', PREFIX = 'b:'"),
        ("small", "LINKS = '150', PREFIX = 's:'"),
    ]);
    let mut client = sandbox.serve();
    let uris =
        |prefix, numbers: std::ops::Range<u32>| numbers.map(move |n| format!("{prefix}:{n}"));
    let first: Vec<_> = uris("b", 0..500).chain(uris("s", 0..150)).collect();
    assert_eq!(
        pages(&mut client),
        [
            first,
            uris("b", 500..1000).collect(),
            uris("b", 1000..1100).collect()
        ]
    );
    assert_eq!(
        client.error("resources/list", json!({"cursor": "nonsense"}))["code"],
        -32602
    );
    assert_eq!(reader_of(&mut client, "b:1099"), "b:");
    assert_eq!(reader_of(&mut client, "s:0"), "s:");
    assert_eq!(
        client.error("resources/read", json!({"uri": "s:150"}))["code"],
        -32002
    );
}

#[test]
fn plugins_that_crash_or_hang_while_listing_harm_no_other() {
    let sandbox = puppets(&[
        ("crashes", r#"SCRIPT = '{"panic":"no list"}'"#),
        ("hangs", r#"SCRIPT = '{"hang":true}'"#),
        ("works", "LINKS = '1', PREFIX = 'w:'"),
    ]);
    let mut client = sandbox.serve();
    assert_eq!(pages(&mut client), [["w:0"]]);
    assert_eq!(reader_of(&mut client, "w:0"), "w:");
    client.close();
    for (plugin, reason) in [("crashes", "no list"), ("hangs", "took more than 5s")] {
        let log = sandbox.cubby(["log", plugin, "--output"]).ok();
        assert!(log.contains(reason), "{log}");
    }
}

#[test]
fn a_uri_that_two_plugins_claim_is_served_by_neither() {
    let mut client = puppets(&[
        ("first", "LINKS = '1', PREFIX = 'a:'"),
        ("second", "LINKS = '2', PREFIX = 'a:'"),
        ("lister", "LINKS = '1', PREFIX = 't:'"),
        ("templated", "TEMPLATE = 't:{x}', PREFIX = 'by template'"),
    ])
    .serve();
    for (uri, both) in [("a:0", "first and second"), ("t:0", "templated and lister")] {
        let error = client.error("resources/read", json!({"uri": uri}));
        assert!(error["message"].as_str().unwrap().contains(both), "{error}");
    }
    assert_eq!(reader_of(&mut client, "a:1"), "a:");
    assert_eq!(reader_of(&mut client, "t:1"), "by template");
}

#[test]
fn a_uri_is_routed_by_the_lists_of_the_present_settings() {
    let sandbox = puppets(&[
        ("first", "LINKS = '1', PREFIX = 'a:'"),
        ("second", "LINKS = '1', PREFIX = 'b:'"),
    ]);
    let mut client = sandbox.serve();
    assert_eq!(reader_of(&mut client, "a:0"), "a:");
    let env = "env = { LINKS = '1', PREFIX = 'a:' }";
    sandbox.config(format!("plugins.first.{env}\nplugins.second.{env}"));
    let error = client.error("resources/read", json!({"uri": "a:0"}));
    let message = error["message"].as_str().unwrap();
    assert!(message.contains("first and second"), "{error}");
}

#[test]
fn a_prompt_needs_its_arguments_and_completes_under_its_own_name() {
    let mut client = puppet("").serve();
    let error = client.error("prompts/get", json!({"name": "puppet_brief"}));
    assert_eq!(error["message"], "The prompt puppet_brief needs `topic`.");
    let params = json!({"ref": {"type": "ref/prompt", "name": "puppet_brief"}, "argument": {"name": "topic", "value": ""}});
    assert_eq!(
        client.result("completion/complete", params)["completion"]["values"],
        json!(["brief"])
    );
}
