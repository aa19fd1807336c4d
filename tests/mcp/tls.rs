//! HTTPS from a certificate file.

use std::net::TcpStream;

use rcgen::{CertifiedKey, KeyPair};
use reqwest::Certificate;

use super::web::Server;
use super::*;

const FILES: &str = "[http]\ncertificate = 'chain.pem'\nkey = 'key.pem'";

fn certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap()
}

/// Whether a new connection that trusts only `trusted` gets an answer.
fn answers(server: &Server, trusted: &CertifiedKey<KeyPair>) -> bool {
    cubby_support::web::use_ring();
    let root = Certificate::from_der(trusted.cert.der()).unwrap();
    let client = reqwest::blocking::Client::builder().no_proxy();
    let client = client.tls_certs_only([root]).build().unwrap();
    let post = client.post(format!("https://{}/mcp", server.address));
    let response = post.json(&request(1, "ping", json!({}))).send();
    response.is_ok_and(|response| response.status() == 200)
}

#[test]
fn a_certificate_is_served_and_renewed_without_a_restart() {
    let (sandbox, old, new) = (Sandbox::new().config(FILES), certificate(), certificate());
    let as_windows_saves = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write("home/chain.pem", as_windows_saves(old.cert.pem()));
    sandbox.write("home/key.pem", old.signing_key.serialize_pem());
    let server = Server::open(&sandbox);
    let _silent = TcpStream::connect(&server.address).unwrap();
    assert!(answers(&server, &old) && !answers(&server, &new));

    sandbox.write("home/chain.pem", new.cert.pem());
    assert!(answers(&server, &old));
    sandbox.write("home/key.pem", new.signing_key.serialize_pem());
    assert!(answers(&server, &new));
}

#[test]
fn a_server_does_not_start_without_the_tls_that_it_was_told_to_have() {
    let sandbox = Sandbox::new().config(FILES);
    let error = || sandbox.cubby(["serve", "--http", "0"]).fails();
    assert_mentions(error(), "can't read");
    sandbox.write("home/chain.pem", certificate().cert.der());
    assert_mentions(error(), "chain.pem has no PEM certificate");
    sandbox.write("home/chain.pem", certificate().cert.pem());
    sandbox.write("home/key.pem", certificate().signing_key.serialize_pem());
    assert_mentions(error(), "key.pem is not the key of the first certificate");
}
