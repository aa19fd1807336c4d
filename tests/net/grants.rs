//! Which HTTP requests leave.

use serde_json::json;

use super::server::{Server, reply};
use super::*;

#[test]
fn nothing_is_reached_until_the_line_in_the_refusal_is_run() {
    let server = Server::hello();
    let sandbox = spy(&[], "");
    let plan = json!({"origin": server.origin()});
    let refusal = fail(&mut sandbox.serve(), plan.clone());
    assert_has(
        &refusal,
        &format!("spy may not connect to {}.", server.origin()),
    );
    assert_suggests(&refusal, &server.origin());
    assert_eq!(server.connections(), 0);

    sandbox
        .cubby(["allow", "spy", "--net", &server.origin()])
        .ok();
    let mut client = sandbox.serve();
    assert_eq!(send(&mut client, plan)["body"], "hello");
    // The record is written just after the reply.
    client.close();
    let log = sandbox.cubby(["log", "--json"]).ok();
    assert_has(&log, &format!("\"{}\"", server.origin()));
}

#[test]
fn a_grant_holds_for_one_scheme_host_and_port() {
    let (granted, other) = (Server::hello(), Server::hello());
    let mut client = spy(&[&granted.origin()], "").serve();
    let by_name = format!("http://localhost:{}", granted.port());
    for (origin, entry) in [
        (other.origin(), other.origin()),
        (by_name.clone(), by_name),
        (
            format!("https://{}", granted.address),
            granted.address.to_string(),
        ),
    ] {
        assert_suggests(&fail(&mut client, json!({"origin": origin})), &entry);
    }
    assert_eq!((granted.connections(), other.connections()), (0, 0));
    assert_eq!(
        send(&mut client, json!({"origin": granted.origin()}))["body"],
        "hello"
    );
}

#[test]
fn a_wildcard_does_not_reach_loopback_in_any_spelling() {
    let server = Server::hello();
    let by_name = format!("http://localhost:{}", server.port());
    let mut wild = spy(&["*"], "").serve();
    let mut named = spy(&[&server.origin(), &by_name], "").serve();
    let addresses = "127.0.0.1 127.1 2130706433 0x7f000001 0177.0.0.1 127.0.0.1. [::ffff:7f00:1]";
    let spellings = (addresses.split(' ').map(|host| (host, server.origin()))).chain([
        ("localhost", by_name.clone()),
        ("LOCALHOST.", by_name.clone()),
    ]);
    for (sent, (host, entry)) in spellings.enumerate() {
        let plan = json!({"origin": format!("http://{host}:{}", server.port())});
        assert_suggests(&fail(&mut wild, plan.clone()), &entry);
        assert_eq!(server.requests().len(), sent);
        assert_eq!(send(&mut named, plan)["body"], "hello");
        assert_eq!(format!("http://{}", server.last().header("host")), entry);
    }
}

#[test]
fn each_hop_of_a_redirect_is_checked() {
    let target = Server::hello();
    let location = target.origin();
    let first = Server::http(move |_| reply(302, &[("location", &location)], ""));
    let url = json!({"url": first.origin()});

    let mut client = spy(&[&first.origin()], "").serve();
    assert_eq!(
        send(&mut client, json!({"origin": first.origin()}))["status"],
        302
    );
    assert_suggests(&client.fails("spy_follow", url.clone()), &target.origin());
    assert_eq!(target.connections(), 0);

    let mut client = spy(&[&first.origin(), &target.origin()], "").serve();
    assert_eq!(client.ok("spy_follow", url), "hello");
}

#[test]
fn a_request_cannot_disguise_where_it_goes() {
    let (server, other) = (Server::hello(), Server::hello());
    let origin = server.origin();
    let mut client = spy(&[&origin], "").serve();
    let elsewhere = other.address.to_string();
    for (plan, complaint) in [
        (
            json!({"origin": origin, "method": "CONNECT"}),
            "may not send a CONNECT",
        ),
        (
            json!({"origin": origin, "method": "connect"}),
            "may not send a connect",
        ),
        (
            json!({"origin": origin, "method": "TRACE"}),
            "may not send a TRACE",
        ),
        (
            json!({"origin": format!("{origin}@{elsewhere}")}),
            "a user name",
        ),
        (
            json!({"origin": format!("http://me:pw@{}", server.address)}),
            "a user name",
        ),
        (
            json!({"origin": origin, "headers": [["Host", elsewhere]]}),
            "Forbidden",
        ),
        (
            json!({"origin": origin, "headers": [["upgrade", "h2c"]]}),
            "Forbidden",
        ),
        (
            json!({"origin": origin, "path": format!("@{elsewhere}/")}),
            "nvalid",
        ),
    ] {
        assert_has(&fail(&mut client, plan), complaint);
    }
    assert_eq!((server.connections(), other.connections()), (0, 0));

    send(
        &mut client,
        json!({"origin": origin, "method": "PROPFIND", "path": "/a/../%2f?q"}),
    );
    let request = server.last();
    assert_eq!(
        (&*request.method, &*request.target),
        ("PROPFIND", "/a/../%2f?q")
    );
    assert_has(&request.header("user-agent"), "cubby/");
}

#[test]
fn a_plugins_calls_share_connections_and_other_plugins_do_not() {
    let server = Server::hello();
    let twin = format!("[plugins.twin]\nnet = [{:?}]", server.origin());
    let sandbox = spy(&[&server.origin()], &twin).install_as("hostile-net", "twin");
    let mut client = sandbox.serve();
    let url = json!({"url": server.origin()});
    // A request may come just before the last one's connection is back in the pool.
    eventually("a connection to be used again", || {
        client.ok("spy_follow", url.clone());
        (server.requests().len() > server.connections()).then_some(())
    });
    let before = server.connections();
    client.ok("twin_follow", url);
    assert!(server.connections() > before);
}

#[test]
fn a_revoked_grant_takes_its_connections_with_it() {
    let server = Server::hello();
    let sandbox = spy(&[&server.origin()], "");
    let mut client = sandbox.serve();
    let url = json!({"url": server.origin()});
    client.ok("spy_follow", url.clone());

    sandbox
        .cubby(["revoke", "spy", "--net", &server.origin()])
        .ok();
    assert_suggests(&client.fails("spy_follow", url), &server.origin());
    assert_eq!(server.requests().len(), 1);
    eventually("the connection to close", || {
        (server.closed() == 1).then_some(())
    });
}
