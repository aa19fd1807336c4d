//! Entries that name a URL. Another cubby is the remote server.

use super::*;

#[test]
fn a_url_and_its_proxy_become_one_remote_plugin_with_the_key_as_a_secret() {
    let far = Sandbox::new().install("echo");
    let token = far.cubby(["token", "create", "me"]).ok().trim().to_owned();
    let server = Process::spawn(&mut far.command(["serve", "--http", "0"]));
    let url = eventually("its address", || {
        let log = server.stderr();
        let (address, _) = log.split_once("Listening on ")?.1.split_once("/mcp")?;
        Some(format!("{address}/mcp?apiKey={KEY}"))
    });

    let (sandbox, bearer) = (Sandbox::new(), format!("Bearer {token}"));
    let direct = |key: &str| json!({"type": "http", "url": url, "headers": {"Authorization": key, "X-Team": "a"}});
    write_servers(
        &sandbox,
        CLAUDE,
        json!({"far": direct(&bearer), "refused": direct("Bearer wrong")}),
    );
    let mut proxy = npx(&format!(
        "mcp-remote '{url}' --allow-http --header 'Authorization:${{AUTH}}' --header 'X-Team: a'"
    ));
    proxy["env"] = json!({"AUTH": bearer});
    proxy["disabledTools"] = json!(["delete_*"]);
    write_servers(&sandbox, CURSOR, json!({"far": proxy}));

    let said = sandbox.cubby(["import", "claude-code", "--yes"]).fails();
    assert!(
        said.contains("refused in claude-code stays where it is"),
        "{said}"
    );
    assert!(!said.contains(KEY) && !said.contains(&token), "{said}");
    assert!(
        sandbox
            .cubby(["import", "cursor", "--yes"])
            .ok()
            .contains("far, which is installed")
    );
    assert!(
        sandbox
            .cubby(["call", "far_echo_echo", r#"{"text": "Hello"}"#])
            .ok()
            .contains("Hello")
    );
    assert_eq!(table(&sandbox, "far")["headers"], json!({"x-team": "a"}));
    assert_eq!(table(&sandbox, "far")["pin"], true);
    assert_eq!(plain_files_with(&sandbox, &token), "");
    assert!(!settings(&sandbox).contains(KEY));

    undo(&sandbox);
    assert_eq!(
        parsed(&sandbox, CURSOR)["mcpServers"],
        json!({"far": proxy})
    );
    assert_eq!(
        sandbox.cubby(["secret", "list", "--json"]).json(),
        json!([])
    );
}
