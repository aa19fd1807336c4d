//! A web server on loopback for plugins to call.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use anyhow::Result;

pub struct Request {
    /// The first line and the headers.
    pub head: String,
    pub body: Vec<u8>,
}

/// A media type and a text, or none for 404.
type Page = Option<(&'static str, String)>;

/// Serves until the driver exits, and returns the site's origin.
pub fn serve(pages: impl Fn(&Request) -> Page + Send + Sync + 'static) -> Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let origin = format!("http://{}", listener.local_addr()?);
    let pages = Arc::new(pages);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let pages = pages.clone();
            thread::spawn(move || answer(&stream, &*pages));
        }
    });
    Ok(origin)
}

fn answer(mut stream: &TcpStream, pages: impl Fn(&Request) -> Page) -> Result<()> {
    stream.set_nodelay(true)?;
    let mut input = BufReader::new(stream);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if input.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let mut headers = head.lines().filter_map(|line| line.split_once(": "));
        let length = headers.find(|(name, _)| name.eq_ignore_ascii_case("content-length"));
        let mut body = vec![0; length.map_or(Ok(0), |(_, length)| length.parse())?];
        input.read_exact(&mut body)?;
        let response = match pages(&Request { head, body }) {
            Some((kind, text)) => format!(
                "HTTP/1.1 200 OK\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\n\r\n{text}",
                text.len()
            ),
            None => "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n".to_owned(),
        };
        stream.write_all(response.as_bytes())?;
    }
}
