//! A key that the server never sees. `tests/fuzz/checks/placeholders.rs` has the rules by place.

use super::*;
use crate::net::server::{Server, reply};

const KEY: &str = "real-key-1234";

/// With the placeholder that the server is given.
fn with_key(service: &Server, other: &Server, fields: &[&str]) -> (Client, String) {
    let (origin, other) = (service.origin(), other.origin());
    let sandbox = server(&format!(
        "net = [{origin:?}, {other:?}]\n[[plugins.server.credentials]]\nnet = {origin:?}\n\
         variable = 'API_KEY'\nprefix = 'sk-'\nvalue = '${{secret:key}}'\nfields = {fields:?}"
    ));
    Run::of(&mut sandbox.command(["secret", "set", "key"]), KEY).ok();
    let mut client = sandbox.serve();
    let seen: Value = serde_json::from_str(&client.ok("surroundings", json!({}))).unwrap();
    let placeholder = seen["env"]["API_KEY"].as_str().unwrap().to_owned();
    assert!(placeholder.starts_with("sk-") && !placeholder.contains(KEY));
    (client, placeholder)
}

#[test]
fn the_key_goes_to_its_origin_in_headers_for_keys_and_never_comes_back() {
    let echo = Server::http(|request| reply(200, &[], request.header("x-api-key")));
    let other = Server::hello();
    let (mut client, placeholder) = with_key(&echo, &other, &[]);
    let headers = json!({"authorization": format!("Bearer {placeholder}"), "x-api-key": placeholder, "x-title": placeholder});
    let mut fetch = |to: &Server| {
        let url = format!("{}/?key={placeholder}", to.origin());
        client.ok("fetch", json!({"url": url, "headers": headers}))
    };

    assert_eq!(fetch(&echo), "*".repeat(KEY.len()));
    assert_eq!(echo.last().header("authorization"), format!("Bearer {KEY}"));
    assert_eq!(echo.last().header("x-title"), placeholder);
    assert_eq!(echo.last().target, format!("/?key={placeholder}"));

    fetch(&other);
    assert_eq!(other.last().header("x-api-key"), placeholder);
}

#[test]
fn the_key_goes_in_a_query_or_a_body_at_the_named_field() {
    let service = Server::hello();
    let (mut client, placeholder) = with_key(&service, &service, &["query:key", "body:api_key"]);
    let body = |key: &str| json!({"api_key": key, "text": placeholder}).to_string();
    let url = format!("{}/?key={placeholder}&q={placeholder}", service.origin());
    let headers = json!({"content-type": "application/json"});
    client.ok(
        "fetch",
        json!({"url": url, "headers": headers, "body": body(&placeholder)}),
    );
    assert_eq!(
        service.last().target,
        format!("/?key={KEY}&q={placeholder}")
    );
    assert_eq!(service.last().body_length, body(KEY).len() as u64);
}
