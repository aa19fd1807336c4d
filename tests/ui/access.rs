//! Who gets in.

use super::*;
use crate::mcp::web::Server;

const QUESTIONS: [&str; 6] = ["catalog", "activity", "call", "approvals", "grant", "deny"];

#[test]
fn only_the_token_of_this_start_opens_the_api_and_it_opens_nothing_else() {
    let sandbox = Sandbox::new();
    let for_mcp = sandbox.cubby(["token", "create", "first"]).ok();
    let (other, ui) = (Ui::start(&sandbox), Ui::start(&sandbox));
    assert!(ui.address.starts_with("127.0.0.1:") && ui.token.len() == 32);
    for question in QUESTIONS {
        let post = || ui.post(question, json!({}));
        for request in [
            post().without("authorization"),
            post().token(""),
            post().token(for_mcp.trim()),
            post().token(&other.token),
        ] {
            assert_eq!(request.send().status, 401, "{question}");
        }
        let get = Request::new(&ui.address, "GET", &format!("/api/{question}"));
        assert_eq!(get.send().status, 404);
    }
    assert_eq!(ui.ask("approvals", json!({})), json!([]));
    assert!(!ui.process.stderr().contains(&ui.token));

    let server = Server::start(&sandbox, &[]);
    let list = server.stateless("tools/list", json!({}));
    assert_eq!(list.token(&ui.token).send().status, 401);
}

#[test]
fn other_pages_and_names_are_refused_even_if_mcp_takes_them() {
    let sandbox = Sandbox::new()
        .config("[http]\nhosts = ['mcp.example.com']\norigins = ['https://app.example.com']");
    let ui = Ui::start(&sandbox);
    let own = format!("http://{}", ui.address);
    for (name, value, status) in [
        ("origin", own.as_str(), 200),
        ("host", "localhost:9000", 200),
        ("host", "mcp.example.com", 403),
        ("origin", "https://app.example.com", 403),
        ("origin", "http://127.0.0.1", 403),
        ("origin", "null", 403),
    ] {
        let page = Request::new(&ui.address, "GET", "/");
        for request in [page, ui.post("catalog", json!({}))] {
            let response = request.header(name, value).send();
            assert_eq!(response.status, status, "{name}: {value}");
            assert!(!response.headers.contains_key("access-control-allow-origin"));
        }
    }
}

#[test]
fn every_file_of_the_page_is_served_under_the_policy_and_no_other_is() {
    let sandbox = Sandbox::new();
    let ui = Ui::start(&sandbox);
    let get = |path: &str| Request::new(&ui.address, "GET", path).send();
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/ui")).unwrap() {
        let path = format!("/{}", file.unwrap().file_name().display());
        let response = get(&path);
        assert_eq!(response.status, 200, "{path}");
        let policy = &response.headers["content-security-policy"];
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        assert!(policy.contains("frame-ancestors 'none'"));
        assert_eq!(response.headers["referrer-policy"], "no-referrer");
    }
    assert_eq!(get("/../Cargo.toml").status, 404);
}

#[test]
fn bad_requests_are_told_why() {
    let sandbox = Sandbox::new().config("limits.message_size = '1KiB'");
    let ui = Ui::start(&sandbox);
    for (question, body, expected) in [
        ("allow", json!({}), "no /api/allow"),
        ("activity", json!({"range": "year"}), "`week`"),
        ("call", json!({"tool": "a", "arguments": "{"}), "not JSON"),
        ("call", call("absent", json!({})), "absent"),
        ("call", call("a", "a".repeat(1024).into()), "message_size"),
        ("grant", json!({"id": "0123456789"}), "0123456789"),
    ] {
        let message = ui.refusal(question, body);
        assert!(message.contains(expected), "{message}");
    }
    let port = ui.address.rsplit(':').next().unwrap();
    let taken = sandbox.cubby(["ui", "--port", port]).fails();
    assert!(taken.contains("leave out --port"), "{taken}");
}
