//! The fetch server, and the site on loopback that it fetches from.

use anyhow::Result;
use fastrand::Rng;
use serde_json::json;

use super::Stage;
use super::side::{Race, Side};
use crate::process::Program;
use crate::site;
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
    let articles = PAGES.map(|(_, size)| (format!("/{size}"), article(size)));
    site::serve(move |request| match request.head.split(' ').nth(1)? {
        "/robots.txt" => Some(("text/plain", "User-agent: *\nDisallow: /private\n".into())),
        path => Some((
            "text/html",
            articles.iter().find(|it| it.0 == path)?.1.clone(),
        )),
    })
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
