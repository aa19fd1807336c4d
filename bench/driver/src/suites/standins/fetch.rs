//! The fetch server, and the site on loopback that it fetches from.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;

use super::Stage;
use super::side::{Race, Side};
use crate::process::Program;
use crate::table::Table;
use crate::text::{KB, sentence};

const PAGES: [(&str, usize); 2] = [("5 kB", 5 * KB), ("200 kB", 200 * KB)];
const LAST_WORDS: &str = "Here the article ends";

pub fn original(stage: &Stage) -> Result<Program> {
    // Its switch for a site on loopback, as `net` is cubby's.
    Ok(stage
        .pypi_server("mcp-server-fetch", "2026.10.24")?
        .arg("--allow-private-ips"))
}

pub fn greet(stage: &Stage, side: &mut Side) -> Result<()> {
    fetch(stage, side, PAGES[0].1, false)
}

pub fn compare(stage: &Stage, table: &mut Table) -> Result<()> {
    let mut race = Race {
        sides: stage.start(original)?,
        pace: stage.lab.pace,
        table,
    };
    for (input, size) in PAGES {
        race.run(&format!("{input} of HTML"), |side| {
            fetch(stage, side, size, false)
        })?;
        race.run(&format!("{input} raw"), |side| {
            fetch(stage, side, size, true)
        })?;
    }
    table.note("The original fetch finds no Node, so it extracts in Python and starts no process for each page.");
    Ok(())
}

fn fetch(stage: &Stage, side: &mut Side, size: usize, raw: bool) -> Result<()> {
    let arguments =
        json!({"url": format!("{}/{size}", stage.site), "max_length": 900_000, "raw": raw});
    side.call("fetch", arguments, |text| {
        text.contains(LAST_WORDS) && text.len() > size / 2 && text.contains("<p>") == raw
    })
}

/// Serves the pages until the driver exits, and returns the site's origin.
pub fn serve() -> Result<String> {
    let pages = PAGES.map(|(_, size)| (format!("/{size}"), response("text/html", &article(size))));
    let mut site = HashMap::from(pages);
    site.insert(
        "/robots.txt".to_owned(),
        response("text/plain", "User-agent: *\nDisallow: /private\n"),
    );
    let site = Arc::new(site);

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let origin = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let site = site.clone();
            thread::spawn(move || answer(&stream, &site));
        }
    });
    Ok(origin)
}

fn answer(mut stream: &TcpStream, site: &HashMap<String, String>) -> io::Result<()> {
    const NOT_FOUND: &str = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
    while let Some(request) = lines.next() {
        // Past the headers.
        lines.find(String::is_empty);
        let page = request.split(' ').nth(1).and_then(|path| site.get(path));
        stream.write_all(page.map_or(NOT_FOUND, String::as_str).as_bytes())?;
    }
    Ok(())
}

fn response(kind: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 200 OK\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {length}\r\n\r\n{body}"
    )
}

fn article(size: usize) -> String {
    let mut rng = Rng::with_seed(2);
    let mut html = String::from(
        "<!doctype html><html><head><title>An article</title><style>p { margin: 1em }</style></head>\
         <body><nav><a href=\"/\">Home</a></nav><article><h1>An article</h1>\n",
    );
    while html.len() < size {
        let [heading, first, link, strong, second, item] =
            [4, 60, 3, 2, 60, 8].map(|words| sentence(&mut rng, words));
        html += &format!(
            "<h2>{heading}</h2>\n<p>{first}, <a href=\"/more\">{link}</a> &amp; <strong>{strong}</strong>.</p>\n\
             <p>{second}.</p>\n<ul><li>{item}</li><li><code>{strong}</code></li></ul>\n"
        );
    }
    html + &format!("<p>{LAST_WORDS}.</p></article><footer>A footer</footer></body></html>")
}
