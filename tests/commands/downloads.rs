//! `add` from servers that these tests start on loopback. `tests/services` has a real registry.

use std::io::{self, BufReader, Write};
use std::path::PathBuf;
use std::sync::Arc;

use cubby_model::Digest;
use parking_lot::Mutex;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use super::signatures::Author;
use super::versions::{component, served, settings};
use super::*;
use crate::net::server::{Request, Server, head, reply};

/// A user who trusts a certificate authority of the test's own.
struct Web {
    sandbox: Sandbox,
    authority: PathBuf,
    tls: Arc<ServerConfig>,
}

impl Web {
    fn new() -> Self {
        let key = || KeyPair::generate().unwrap();
        let mut root = CertificateParams::default();
        root.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        root.distinguished_name
            .push(rcgen::DnType::CommonName, "Test");
        let root = CertifiedIssuer::self_signed(root, key()).unwrap();
        let (leaf, key) = (CertificateParams::new(["localhost".into()]).unwrap(), key());
        let leaf = leaf.signed_by(&key, &root).unwrap();
        let tls = ServerConfig::builder_with_provider(cubby_support::web::cryptography().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap();
        let tls = tls.with_no_client_auth();
        let tls = tls.with_single_cert(vec![leaf.der().clone()], key.into());
        let sandbox = Sandbox::new();
        Self {
            authority: sandbox.write("authority.pem", root.pem()),
            tls: Arc::new(tls.unwrap()),
            sandbox,
        }
    }

    /// The server, and its origin.
    fn https(
        &self,
        answer: impl Fn(&Request) -> Vec<u8> + Send + Sync + 'static,
    ) -> (Server, String) {
        let tls = self.tls.clone();
        let server = Server::tcp(move |stream, log| {
            let connection = ServerConnection::new(tls.clone()).map_err(io::Error::other)?;
            let mut stream = BufReader::new(StreamOwned::new(connection, stream));
            loop {
                let request = Request::read(&mut stream, log)?;
                stream.get_mut().write_all(&answer(&request))?;
                stream.get_mut().flush()?;
            }
        });
        let origin = format!("https://localhost:{}", server.port());
        (server, origin)
    }

    fn add(&self, source: &str, flags: &[&str]) -> Run {
        let mut command = self.sandbox.command(["add", source]);
        Run::of(
            command.args(flags).env("SSL_CERT_FILE", &self.authority),
            "",
        )
    }

    #[track_caller]
    fn assert_refused(&self, source: &str, why: &str) {
        let error = self.add(source, &["--yes"]).fails();
        assert!(error.contains(why), "{error}");
        assert!(installed(&self.sandbox).is_empty());
    }
}

fn notes() -> Vec<u8> {
    component(1, &["get"])
}

fn redirect(to: &str) -> Vec<u8> {
    reply(307, &[("location", to)], "")
}

#[test]
fn https_needs_a_trusted_certificate_and_finds_the_signature_beside_the_file() {
    let (web, author) = (Web::new(), Author::new());
    let signature = author.release(&web.sandbox, "notes", 1);
    let (server, origin) = web.https(move |request| match &*request.target {
        "/notes.wasm?v=1" => redirect("/blob"),
        "/blob" | "/unsigned.wasm" => reply(200, &[], notes()),
        "/notes.wasm.minisig?v=1" => reply(200, &[], &signature),
        _ => reply(404, &[], ""),
    });
    let url = format!("{origin}/notes.wasm?v=1");
    assert!(Web::new().add(&url, &[]).fails().contains("certificate"));
    web.assert_refused(&url.replace("localhost", "127.0.0.1"), "certificate");
    assert!(server.requests().is_empty());

    web.assert_refused(&format!("{origin}/missing.wasm"), "404");
    let unsigned = web.add(&format!("{origin}/unsigned.wasm"), &["--key", &author.key]);
    assert!(unsigned.fails().contains("not signed"));
    web.add(&url, &["--key", &author.key]).ok();
    assert_eq!(served(&web.sandbox), "1");
    assert!(settings(&web.sandbox).contains(&format!("source = {url:?}")));
}

#[test]
fn nothing_leads_from_https_down_to_http() {
    let web = Web::new();
    let plain = Server::http(|_| reply(200, &[], notes()));
    let below = format!("{}/notes.wasm", plain.origin());
    let (to, challenge) = (below.clone(), format!("Bearer realm={below:?}"));
    let (_server, origin) = web.https(move |request| match &*request.target {
        "/loop.wasm" => redirect("/loop.wasm"),
        "/v2/login/manifests/1" => reply(401, &[("www-authenticate", &challenge)], ""),
        _ => redirect(&to),
    });
    let registry = origin.replace("https", "oci");
    web.assert_refused(&format!("{origin}/notes.wasm"), "not HTTPS");
    web.assert_refused(&format!("{registry}/notes:1"), "not HTTPS");
    web.assert_refused(&format!("{registry}/login:1"), "not HTTPS");
    web.assert_refused(&format!("{origin}/loop.wasm"), "too many redirects");
    assert_eq!(plain.connections(), 0);
    web.add(&below, &[]).ok();
}

#[test]
fn a_download_that_is_too_large_endless_or_cut_short_is_refused() {
    let web = Web::new();
    web.sandbox.config("limits.plugin_size = '1MiB'");
    let server = Server::tcp(|mut stream, log| {
        let length = |length| head(200, &[("content-length", length)]).into_bytes();
        match &*Request::read(&mut BufReader::new(&stream), log)?.target {
            "/large.wasm" => stream.write_all(&length("2000000")),
            "/short.wasm" => stream.write_all(&[length("1000"), notes()].concat()),
            _ => {
                stream.write_all(head(200, &[]).as_bytes())?;
                io::copy(&mut io::repeat(0), &mut stream).map(drop)
            }
        }
    });
    for (name, why) in [
        ("large", "plugin_size"),
        ("endless", "plugin_size"),
        ("short", "broke off"),
    ] {
        web.assert_refused(&format!("{}/{name}.wasm", server.origin()), why);
    }
}

#[test]
fn adding_a_url_again_is_an_update_that_asks_and_grants_nothing() {
    let web = Web::new();
    let latest = Arc::new(Mutex::new(notes()));
    let served = latest.clone();
    let server = Server::http(move |_| reply(200, &[], &*served.lock()));
    let url = format!("{}/notes.wasm", server.origin());
    web.add(&url, &[]).ok();
    let before = config(&web.sandbox);
    *latest.lock() = fs::read(plugin("needy")).unwrap();
    let asked = web.add(&url, &[]).fails();
    assert!(
        asked.contains("BREAKS") && asked.contains("Update notes?"),
        "{asked}"
    );
    web.add(&url, &["--yes"]).ok();
    assert_eq!(config(&web.sandbox), before);
}

#[test]
fn a_registry_gives_a_token_for_dockers_login_and_its_storage_sees_neither() {
    let web = Web::new();
    let (storage, elsewhere) = web.https(|request| match &*request.target {
        "/first" => redirect("/second"),
        _ => reply(200, &[], notes()),
    });
    let (tokens, realm) = web.https(|request| {
        if request.header("authorization") == "Basic Zmlyc3Q6cHc=" || request.method == "POST" {
            reply(200, &[], r#"{"token": "pass"}"#)
        } else {
            reply(401, &[], "")
        }
    });
    let digest = Digest::of(&notes()).to_string();
    let blob = |kind| json!({"mediaType": kind, "digest": digest, "size": notes().len()});
    let manifest = json!({
        "schemaVersion": 2,
        "config": blob("application/vnd.wasm.config.v0+json"),
        "layers": [blob("application/wasm")],
    });
    let challenge = format!(r#"Bearer realm="{realm}/token",service="test""#);
    let (_registry, origin) = web.https(move |request| match &*request.target {
        _ if request.header("authorization") != "Bearer pass" => {
            reply(401, &[("www-authenticate", &challenge)], "")
        }
        "/v2/team/notes/manifests/latest" => reply(200, &[], manifest.to_string()),
        _ => redirect(&format!("{elsewhere}/first")),
    });
    let host = origin.trim_start_matches("https://");
    let reference = format!("{host}/team/notes");
    web.assert_refused(&reference, &format!("docker login {host}"));

    web.sandbox.write("user/.docker/config.json", "{");
    web.assert_refused(&reference, ".docker/config.json is not the JSON");

    let log_in = |login| {
        let config = format!("\u{feff}{}\r\n", json!({"auths": {host: login}}));
        web.sandbox.write("user/.docker/config.json", config);
        web.add(&reference, &[]).ok();
    };
    log_in(json!({"auth": "Zmlyc3Q6cHc="}));
    let scope = "/token?scope=repository%3Ateam%2Fnotes%3Apull&service=test";
    assert_eq!(tokens.last().target, scope);
    log_in(json!({"identitytoken": "refresh"}));
    assert_eq!(tokens.last().method, "POST");
    assert_eq!(served(&web.sandbox), "1");
    let seen = storage
        .requests()
        .into_iter()
        .map(|it| it.header("authorization"));
    assert_eq!(seen.collect::<Vec<_>>(), [""; 4]);
}
