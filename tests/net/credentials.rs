//! How a credential gets into a request.

use serde_json::json;

use super::server::Server;
use super::*;

pub const BEARER: &str = "header = 'Authorization'\nvalue = 'Bearer ${secret:key}'";

pub fn credential(server: &Server, keys: &str) -> String {
    format!(
        "[[plugins.spy.credentials]]\nnet = {:?}\n{keys}\n",
        server.origin()
    )
}

#[test]
fn a_credential_replaces_the_plugins_own_and_goes_to_its_origin_only() {
    let (server, other) = (Server::hello(), Server::hello());
    let by_name = format!("http://localhost:{}", server.port());
    let query = credential(&server, "query = 'key'\nvalue = '${env:KEY}'");
    let net = [&*server.origin(), &other.origin(), &by_name];
    let sandbox = spy(&net, &(credential(&server, BEARER) + &query));
    set_secret(&sandbox, "key", "hunter2").ok();
    let mut client = serve_with(&sandbox, &[("KEY", "a&b=c d")]);
    let headers = json!([["authorization", "one"], ["AUTHORIZATION", "two"]]);
    let plan =
        |origin: &str| json!({"origin": origin, "path": "/?key=mine&q=1", "headers": headers});

    send(&mut client, plan(&server.origin()));
    assert_eq!(server.last().header("authorization"), "Bearer hunter2");
    assert_eq!(server.last().target, "/?q=1&key=a%26b%3Dc%20d");

    for (origin, receiver) in [(other.origin(), &other), (by_name.clone(), &server)] {
        send(&mut client, plan(&origin));
        assert_eq!(receiver.last().header("authorization"), "one, two");
        assert_eq!(receiver.last().target, "/?key=mine&q=1");
    }
    assert_eq!(client.ok("spy_environment", json!({})), "[]");
}

#[test]
fn a_credential_grants_nothing_by_itself() {
    let server = Server::hello();
    let sandbox = spy(&[], &credential(&server, BEARER));
    set_secret(&sandbox, "key", "hunter2").ok();
    let refusal = fail(&mut sandbox.serve(), json!({"origin": server.origin()}));
    assert_suggests(&refusal, &server.origin());
    assert_eq!(server.connections(), 0);
}

#[test]
fn a_secret_is_read_at_each_use_and_a_missing_one_stops_the_request() {
    let server = Server::hello();
    let sandbox = spy(&[&server.origin()], &credential(&server, BEARER));
    let mut client = sandbox.serve();
    let plan = json!({"origin": server.origin()});
    for value in ["first", "second"] {
        assert_has(&fail(&mut client, plan.clone()), "cubby secret set key");
        set_secret(&sandbox, "key", value).ok();
        send(&mut client, plan.clone());
        assert_eq!(
            server.last().header("authorization"),
            format!("Bearer {value}")
        );
        sandbox.cubby(["secret", "remove", "key"]).ok();
    }
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn a_value_that_cannot_be_sent_is_refused_without_being_shown() {
    let server = Server::hello();
    let basic = credential(&server, "basic = true\nvalue = '${env:LOGIN}'");
    let sandbox = spy(&[&server.origin()], &basic);
    for (variable, complaint) in [
        (("OTHER", "x"), "LOGIN is not set"),
        (("LOGIN", ""), "is empty"),
        (("LOGIN", "hunter2"), "user:password"),
        (("LOGIN", "me:hunter2\r\nx-admin: yes"), "a line break"),
    ] {
        let mut client = serve_with(&sandbox, &[variable]);
        let refusal = fail(&mut client, json!({"origin": server.origin()}));
        assert_has(&refusal, complaint);
        assert!(!refusal.contains("hunter2"), "{refusal}");
    }
    assert_eq!(server.connections(), 0);
}
