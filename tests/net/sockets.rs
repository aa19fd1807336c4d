//! Raw TCP, and names.

use std::io;

use serde_json::json;

use super::server::Server;
use super::*;

fn echoing() -> Server {
    Server::tcp(|stream, _| io::copy(&mut &stream, &mut &stream).map(drop))
}

fn ping(address: impl ToString) -> Value {
    json!({"address": address.to_string(), "count": 1, "rounds": 1})
}

#[test]
fn raw_tcp_needs_a_tcp_entry_for_that_port() {
    let (server, other) = (echoing(), echoing());
    let entry = format!("tcp://{}", server.address);
    let mut client = spy(&["*", "tcp://*:*", &server.origin()], "").serve();
    assert_suggests(&client.fails("spy_tcp", ping(server.address)), &entry);
    assert_eq!(server.connections(), 0);

    let mut client = spy(&[&entry], "").serve();
    assert_eq!(client.ok("spy_tcp", ping(server.address)), "ping");
    let refusal = client.fails("spy_tcp", ping(other.address));
    assert_suggests(&refusal, &format!("tcp://{}", other.address));
    assert_suggests(
        &fail(&mut client, json!({"origin": server.origin()})),
        &server.origin(),
    );
    assert_eq!((server.connections(), other.connections()), (1, 0));
}

#[test]
fn only_a_granted_name_resolves_and_only_its_port_is_reached() {
    let (server, other) = (echoing(), echoing());
    let by_name = |server: &Server| format!("localhost:{}", server.port());
    let localhost = json!({"name": "localhost"});
    let mut client = spy(&["*", &format!("http://{}", by_name(&server))], "").serve();
    assert_suggests(
        &client.fails("spy_resolve", localhost.clone()),
        "tcp://localhost:PORT",
    );

    let mut client = spy(&[&format!("tcp://{}", by_name(&server))], "").serve();
    assert_has(&client.ok("spy_resolve", localhost), "127.0.0.1");
    assert_eq!(client.ok("spy_tcp", ping(by_name(&server))), "ping");
    let refusal = client.fails("spy_tcp", ping(by_name(&other)));
    assert_suggests(&refusal, &format!("tcp://{}", by_name(&other)));
    // What an earlier call looked up does not count.
    client.fails("spy_tcp", ping(server.address));
    assert_eq!((server.connections(), other.connections()), (1, 0));
}

#[test]
fn a_plugin_can_neither_listen_nor_use_udp() {
    let mut client = spy(&["tcp://127.0.0.1:*"], "").serve();
    let address = json!({"address": "127.0.0.1:0"});
    assert_has(
        &client.fails("spy_listen", address.clone()),
        "may not listen",
    );
    assert_has(&client.fails("spy_udp", address), "may not use UDP");
    assert_eq!(client.ok("spy_tcp", ping(echoing().address)), "ping");
}

#[test]
fn a_call_may_have_only_so_many_sockets_open() {
    let server = echoing();
    let mut client = spy(&[&format!("tcp://{}", server.address)], "").serve();
    let hoard = |count| json!({"address": server.address, "count": count, "rounds": 3});
    assert_has(
        &client.fails("spy_tcp", hoard(33)),
        "A call may have 32 open at once",
    );
    assert_eq!(client.ok("spy_tcp", hoard(32)), "ping");
    let all_closed = || (server.closed() == server.connections()).then_some(());
    eventually("the sockets to close", all_closed);
}
