//! The Rust SDK on the real host. `sdk/rust/tests` has the rest.

use std::{convert::Infallible, net::SocketAddr};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpListener;

use crate::support::{Client, LATEST, Sandbox, WITH_HANDSHAKE, text};

async fn respond(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let size = body.collect().await.unwrap().to_bytes().len();
    let response = match head.uri.path() {
        "/redirect" => Response::builder()
            .status(307)
            .header("location", head.uri.query().unwrap()),
        "/silent" => std::future::pending().await,
        _ => Response::builder(),
    };
    let said = format!(
        "{} of {size}, declared {:?}",
        head.method,
        head.headers.get("content-length")
    );
    Ok(response.body(said.into()).unwrap())
}

fn upstream() -> SocketAddr {
    let runtime = cubby_support::executor::handle();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(
                http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(respond)),
            );
        }
    });
    address
}

/// The plugin, and the origin of a server that it may reach.
fn courier() -> (Client, String) {
    let origin = format!("http://{}", upstream());
    let config = format!("[plugins.courier]\nnet = ['{origin}']");
    (
        Sandbox::new().install("courier").config(config).serve(),
        origin,
    )
}

#[test]
fn a_body_is_sent_whole_or_as_a_stream() {
    let (mut client, url) = courier();
    assert_eq!(
        client.ok("courier_post", json!({"url": url})),
        r#"POST of 0, declared Some("0")"#
    );
    let whole = client.ok("courier_post", json!({"url": url, "size": 3_000_000}));
    assert_eq!(whole, r#"POST of 3000000, declared Some("3000000")"#);
    let streamed = client.ok(
        "courier_post",
        json!({"url": url, "size": 3_000_000, "stream": true}),
    );
    assert_eq!(streamed, "POST of 3000000, declared None");
}

#[test]
fn each_hop_of_a_redirect_needs_a_grant() {
    let (mut client, origin) = courier();
    let followed = client.ok(
        "courier_post",
        json!({"url": format!("{origin}/redirect?/end"), "size": 2}),
    );
    assert!(followed.starts_with("POST of 2"), "{followed}");
    let other = format!("http://{}", upstream());
    let refusal = client.fails(
        "courier_post",
        json!({"url": format!("{origin}/redirect?{other}"), "size": 2}),
    );
    assert!(
        refusal.contains("cubby allow courier --net") && refusal.contains(&other),
        "{refusal}"
    );
}

#[test]
fn a_silent_server_runs_into_the_timeout() {
    let (mut client, origin) = courier();
    let error = client.fails(
        "courier_post",
        json!({"url": format!("{origin}/silent"), "timeout_ms": 100}),
    );
    assert!(error.contains("the server took too long"), "{error}");
}

#[test]
fn parallel_transactions_lose_no_update() {
    let mut client = Sandbox::new().install("courier").serve();
    let ids: Vec<_> = (0..20)
        .map(|_| client.start_call("courier_count", json!({})))
        .collect();
    let mut counts: Vec<u64> = ids
        .into_iter()
        .map(|id| text(&client.response(id)["result"]).parse().unwrap())
        .collect();
    counts.sort();
    assert_eq!(counts, Vec::from_iter(1..=20));
}

#[test]
fn a_panic_tells_its_message() {
    let error = Sandbox::new()
        .install("courier")
        .serve()
        .fails("courier_crash", json!({"message": "out of cheese"}));
    assert!(error.contains("out of cheese"), "{error}");
}

#[test]
fn one_round_of_questions_serves_both_kinds_of_client() {
    let sandbox = Sandbox::new()
        .install("conformance")
        .config("[plugins.conformance]\nprefix = ''\nclient = ['sampling', 'roots']");
    for revision in [WITH_HANDSHAKE, LATEST] {
        let mut client = sandbox.serve_as(
            revision,
            json!({"elicitation": {}, "sampling": {}, "roots": {}}),
        );
        client.answer_with(|method, _| match method {
            "elicitation/create" => json!({"action": "accept", "content": {"name": "The user"}}),
            "roots/list" => json!({"roots": []}),
            _ => json!({"role": "assistant", "model": "test", "content": {"type": "text", "text": "Hello."}}),
        });
        let said = client.ok("test_input_required_result_multiple_inputs", json!({}));
        assert_eq!(said, "Hello. The user has 0 roots.");
    }
}
