//! A project can't use a secret that a person already has.

use super::*;

/// The puppet's prompt plays this script, so it shows which value it got.
const USES_KEY: &str = "env.SCRIPT = '${secret:key}'\n";

fn store(sandbox: &Sandbox, line: &str, value: &str) -> Run {
    Run::of(&mut sandbox.command(line.split(' ')), value)
}

fn prompt(sandbox: &Sandbox, plugin: &str) -> String {
    let params = json!({"name": format!("{plugin}_brief"), "arguments": {"topic": ""}});
    sandbox.serve().request("prompts/get", params).to_string()
}

#[test]
fn a_secrets_name_means_the_projects_own() {
    let sandbox = cloned(USES_KEY);
    store(&sandbox, "secret set key", r#"{"fail": "the person's"}"#).ok();
    store(&sandbox, "project secret set key", "early").fails();
    let line = "cubby project secret set key";
    assert!(sandbox.cubby(["sync", "--yes"]).ok().contains(line));
    assert!(sandbox.cubby(["doctor"]).fails().contains(line));
    let seen = prompt(&sandbox, "puppet");
    assert!(!seen.contains("the person's"), "{seen}");

    store(
        &sandbox,
        "project secret set key",
        r#"{"fail": "the project's"}"#,
    )
    .ok();
    let seen = prompt(&sandbox, "puppet");
    assert!(seen.contains("the project's"), "{seen}");

    sandbox
        .install_as("puppet", "mine")
        .config(format!("[plugins.mine]\n{USES_KEY}"));
    let own = prompt(&sandbox, "mine");
    assert!(own.contains("the person's"), "{own}");
}

#[test]
fn a_changed_file_can_not_put_a_stored_secret_to_a_new_use() {
    let credential = |host| {
        format!("credentials = [{{ net = '{host}', basic = true, value = '${{secret:key}}' }}]\n")
    };
    let (first, visible) = (credential("a.test"), "env.OTHER = '${secret:other}'\n");
    let sandbox = accepted(&format!("{first}{visible}"));
    for name in ["key", "other"] {
        store(&sandbox, &format!("project secret set {name}"), "value").ok();
    }
    for (settings, secret) in [
        (credential("b.test"), "key"),
        (format!("{first}{USES_KEY}"), "key"),
        (format!("[plugins.new]\nsource = 'time'\n{first}"), "key"),
        (format!("{first}{visible}net = ['b.test']"), "other"),
    ] {
        write_file(&sandbox, &settings);
        let error = sandbox.cubby(["sync", "--yes"]).fails();
        assert!(
            error.contains(&format!("stored as {secret} in a new way")),
            "{error}"
        );
        assert!(!has_puppet(&mut sandbox.serve()));
    }

    write_file(&sandbox, &format!("{first}{visible}timeout = '1min'"));
    sandbox.cubby(["sync", "--yes"]).ok();
    write_file(&sandbox, &credential("b.test"));
    sandbox.cubby(["project", "secret", "remove", "key"]).ok();
    assert!(
        sandbox
            .cubby(["sync", "--yes"])
            .ok()
            .contains("secret set key")
    );
}

#[test]
fn a_variable_that_looks_like_a_key_is_pointed_out() {
    let sandbox = Sandbox::new();
    let line = "project add time --env API_TOKEN=abcdefgh --env TZ=Europe/Warsaw";
    for line in [line, "list"] {
        let warnings = sandbox.cubby(line.split(' ')).stderr;
        assert_eq!(
            warnings.matches("looks like a key").count(),
            1,
            "{warnings}"
        );
        assert!(warnings.contains("API_TOKEN of time"), "{warnings}");
    }
}

#[test]
fn a_remote_servers_key_stays_out_of_the_file_and_each_clone_sets_its_own() {
    let upstream = Sandbox::new().install("echo");
    let token = upstream.cubby(["token", "create", "team"]).ok();
    let (token, server) = (token.trim(), crate::mcp::web::Server::start(&upstream, &[]));
    let url = format!("mcp+http://{}/mcp", server.address);
    let header = format!("Authorization: Bearer {token}");
    let echo = |sandbox: &Sandbox| sandbox.cubby(["call", "api_echo_echo", r#"{"text": "hi"}"#]);

    let author = Sandbox::new();
    author
        .cubby([
            "project", "add", &url, "--as", "api", "--header", &header, "--yes",
        ])
        .ok();
    assert!(echo(&author).ok().contains("hi"));
    assert!(!read_file(&author).contains(token));

    let clone = Sandbox::new();
    clone.write(FILE, read_file(&author));
    store(&clone, "secret set api-authorization", token).ok();
    let line = "project secret set api-authorization";
    assert!(clone.cubby(["sync", "--yes"]).fails().contains(line));
    echo(&clone).fails();
    store(&clone, line, token).ok();
    clone.cubby(["sync", "--yes"]).ok();
    assert!(echo(&clone).ok().contains("hi"));
}
