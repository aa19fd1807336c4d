//! TLS, and the proxy variables. `service.test` is a name that only these tests' proxies know.

use std::convert::Infallible;
use std::io::{self, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::thread;

use http_body::Body;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use rustls::ServerConfig;
use serde_json::json;
use tokio_rustls::TlsAcceptor;

use super::server::{Request, Server, head, reply};
use super::*;

/// `me:pw`.
const LOGIN: &str = "Basic bWU6cHc=";

/// Speaks `protocol` over TLS, and has `sandbox` hold its certificate in the file that is returned.
fn secure(sandbox: &Sandbox, protocol: &str) -> (Server, String) {
    let names = ["localhost".to_owned(), "service.test".to_owned()];
    let identity = rcgen::generate_simple_self_signed(names).unwrap();
    #[expect(deprecated, reason = "the provider that the host has")]
    let mut config = ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(
            vec![identity.cert.der().clone()],
            identity.signing_key.into(),
        )
        .unwrap();
    config.alpn_protocols = vec![protocol.into()];
    let acceptor = TlsAcceptor::from(Arc::new(config));
    let server = Server::tcp(move |stream, _| {
        stream.set_nonblocking(true)?;
        cubby_support::executor::handle().block_on(async {
            let stream = tokio::net::TcpStream::from_std(stream)?;
            let stream = acceptor.accept(stream).await?;
            auto::Builder::new(TokioExecutor::new())
                .serve_connection(TokioIo::new(stream), service_fn(describe))
                .await
                .map_err(io::Error::other)
        })
    });
    let file = sandbox.write(format!("{}.pem", server.port()), identity.cert.pem());
    (server, file.into_os_string().into_string().unwrap())
}

async fn describe(request: http::Request<Incoming>) -> Result<http::Response<String>, Infallible> {
    assert!(request.body().is_end_stream(), "a GET came with content");
    assert!(!request.headers().contains_key("proxy-authorization"));
    Ok(http::Response::new(format!("{:?}", request.version())))
}

/// Tunnels to `upstream` whatever it is asked for, and answers other requests itself.
fn proxy(upstream: SocketAddr) -> Server {
    Server::tcp(move |mut stream, log| {
        let request = Request::read(&mut BufReader::new(&stream), log)?;
        if request.method != "CONNECT" {
            return stream.write_all(&reply(200, &[("connection", "close")], "forwarded"));
        }
        stream.write_all(head(200, &[]).as_bytes())?;
        splice(&stream, upstream)
    })
}

fn splice(mut client: &TcpStream, upstream: SocketAddr) -> io::Result<()> {
    let mut upstream = &TcpStream::connect(upstream)?;
    thread::scope(|scope| {
        scope.spawn(move || io::copy(&mut upstream, &mut client));
        io::copy(&mut client, &mut upstream).map(drop)
    })
}

#[test]
fn tls_needs_a_trusted_certificate_for_that_host() {
    let sandbox = spy(&["localhost:*", "127.0.0.1:*"], "");
    let (stranger, _) = secure(&sandbox, "h2");
    for (protocol, version) in [("http/1.1", "HTTP/1.1"), ("h2", "HTTP/2.0")] {
        let (server, roots) = secure(&sandbox, protocol);
        let mut client = serve_with(&sandbox, &[("SSL_CERT_FILE", &roots)]);
        let plan = |host, port| json!({"origin": format!("https://{host}:{port}")});
        assert_eq!(
            send(&mut client, plan("localhost", server.port()))["body"],
            version
        );
        for wrong in [
            plan("127.0.0.1", server.port()),
            plan("localhost", stranger.port()),
        ] {
            assert_has(&fail(&mut client, wrong), "TlsCertificateError");
        }
    }
}

#[test]
fn https_is_tunnelled_and_http_is_forwarded_with_the_proxys_login() {
    let sandbox = spy(&["service.test", "http://service.test"], "");
    let (server, roots) = secure(&sandbox, "h2");
    let proxy = proxy(server.address);
    let url = format!("http://me:pw@{}", proxy.address);
    let variables = [
        ("HTTPS_PROXY", &*url),
        ("http_proxy", &url),
        ("SSL_CERT_FILE", &roots),
    ];
    let mut client = serve_with(&sandbox, &variables);
    for (origin, body, target) in [
        ("https://service.test", "HTTP/2.0", "service.test:443"),
        ("http://service.test", "forwarded", "http://service.test/"),
    ] {
        assert_eq!(send(&mut client, json!({"origin": origin}))["body"], body);
        assert_eq!(proxy.last().target, target);
        assert_eq!(proxy.last().header("proxy-authorization"), LOGIN);
    }
}

#[test]
fn a_socks_proxy_is_used() {
    let server = Server::hello();
    let proxy = Server::tcp(move |mut stream, _| {
        let greeting = (&b"\x05\x01\x00"[..], &b"\x05\x00"[..]);
        let request = b"\x05\x01\x00\x03\x0cservice.test\x00\x50";
        for (expected, answer) in [greeting, (request, b"\x05\x00\x00\x01\0\0\0\0\0\0")] {
            let mut received = vec![0; expected.len()];
            stream.read_exact(&mut received)?;
            assert_eq!(received, expected);
            stream.write_all(answer)?;
        }
        splice(&stream, server.address)
    });
    let url = format!("socks5://{}", proxy.address);
    let mut client = serve_with(&spy(&["http://service.test"], ""), &[("ALL_PROXY", &url)]);
    let seen = send(&mut client, json!({"origin": "http://service.test"}));
    assert_eq!(seen["body"], "hello");
}

#[test]
fn a_proxy_is_no_way_around_the_grants() {
    let server = Server::hello();
    let proxy = proxy(server.address);
    let variables = [("ALL_PROXY", &*proxy.origin())];
    let mut client = serve_with(&spy(&["*"], ""), &variables);
    let by_name = format!("http://localhost:{}", server.port());
    for origin in [server.origin(), by_name, proxy.origin()] {
        assert_suggests(&fail(&mut client, json!({"origin": origin})), &origin);
    }
    assert_eq!(server.connections(), 0);

    let mut client = serve_with(&spy(&[&server.origin()], ""), &variables);
    assert_eq!(
        send(&mut client, json!({"origin": server.origin()}))["body"],
        "hello"
    );
    assert_eq!(proxy.connections(), 0);
}

#[test]
fn idle_connections_to_many_hosts_do_not_pile_up() {
    let proxy = Server::hello();
    let origins: Vec<_> = (0..260)
        .map(|n| format!("http://{n}.service.test"))
        .collect();
    let net: Vec<_> = origins.iter().map(String::as_str).collect();
    let mut client = serve_with(&spy(&net, ""), &[("HTTP_PROXY", &proxy.origin())]);
    for origin in origins.iter().chain(&origins[..1]) {
        send(&mut client, json!({"origin": origin}));
    }
    assert_eq!(proxy.connections(), origins.len() + 1, "the first was kept");
}
