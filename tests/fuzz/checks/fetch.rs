//! What the `fetch` plugin reads from a site. The site is a function in this process.

use cubby_sdk::http::{Response, Url};
use cubby_sdk::testing;

use super::check::{Check, Input};
use crate::charset;
use crate::download::Download;
use crate::page::{self, Page};
use crate::robots::Robots;

pub const CHECKS: &[Check] = &[PAGES, CHARSETS, EXCERPTS, ROBOTS];

const PAGES: Check = Check {
    run: a_page_loses_its_scripts_and_is_whole_when_raw,
    seeds: &[
        &[
            "text/html",
            "<title>T - é</title><h1>T</h1><p>a, <a href=../b>b</a><ol start=2><li><pre><code class=language-c>`</code></pre></ol>",
        ],
        &[
            "",
            "<html><table><tr><th colspan=2>a<tr><td><img src=b alt=c><td><em>d</em></table><blockquote>e<br></blockquote>",
        ],
        &["text/plain; charset=utf-8", "é"],
    ],
    words: "<div> </div> <article> <noscript> <svg> <template> <base <meta href= srcset= style= <!-- --> &amp; &#0; xml é \u{a0}",
};

fn a_page_loses_its_scripts_and_is_whole_when_raw(input: &mut Input) -> Option<()> {
    let (content_type, body) = (input.text()?, input.text()?);
    let page = |raw| {
        let download = Download {
            url: Url::parse("https://a.test/b/c").unwrap(),
            content_type: content_type.into(),
            body: format!("<script>track()</script>{body}").into(),
        };
        Page::new(download, raw).ok()
    };
    let Page { notice, text } = page(false)?;
    assert!(
        !notice.is_empty() || body.contains("track") || !text.contains("track()"),
        "{text}"
    );
    let declarations = format!("{content_type} {body}").to_lowercase();
    if !declarations.contains("charset") && !declarations.contains("encoding") {
        assert!(page(true).unwrap().text.ends_with(body));
    }
    Some(())
}

const CHARSETS: Check = Check {
    run: a_declaration_counts_after_a_comment_and_below_the_header,
    seeds: &[
        &["<meta charset=utf-8>", "<?xml encoding='gbk'?>"],
        &["[if IE]><p><![endif]", ""],
    ],
    words: "<!-- --> <! -- > charset= utf-16",
};

fn a_declaration_counts_after_a_comment_and_below_the_header(input: &mut Input) -> Option<()> {
    let (comment, rest) = (input.text()?, input.bytes()?);
    let comment = format!("<!--{comment}-->");
    (comment.find("-->") == Some(comment.len() - 3)).then_some(())?;
    let body = [
        comment.as_bytes(),
        b"<meta charset='koi8-r'>",
        rest,
        b"\xc1",
    ]
    .concat();
    assert!(charset::decode(&body, "text/html", true).ends_with('а'));
    assert!(charset::decode(&body, "text/html; Charset=\"latin1\"", true).ends_with('Á'));
    Some(())
}

const EXCERPTS: Check = Check {
    run: excerpts_make_the_whole,
    seeds: &[&["one é two 🔑", "3"]],
    words: "é 🔑",
};

fn excerpts_make_the_whole(input: &mut Input) -> Option<()> {
    let text = input
        .text()
        .filter(|it| (1..200).contains(&it.len()) && !it.contains('<'))?;
    let length = 1 + input.number(20)?;
    let (mut whole, mut start) = (String::new(), Some(0));
    while let Some(at) = start {
        let excerpt = page::excerpt(text, at, length);
        let (part, advice) = excerpt.split_once("\n\n<error>").unwrap_or((&excerpt, ""));
        whole += part;
        start = advice.split(' ').find_map(|word| word.parse().ok());
    }
    assert_eq!(whole, text);
    Some(())
}

const ROBOTS: Check = Check {
    run: a_ban_holds_whatever_else_the_file_says,
    seeds: &[&[
        "User-agent: *\nDisallow: /a*b$ # why\nSitemap: /c\n\nuser-agent: cubby/1\ndisallow: /%7e",
        "a/b?c",
    ]],
    words: "Allow: Disallow: User-agent: * $ % é /index.html \u{feff}",
};

fn a_ban_holds_whatever_else_the_file_says(input: &mut Input) -> Option<()> {
    let (rules, path) = (input.bytes()?, input.text()?);
    let url = Url::parse(&format!("https://a.test/{path}")).ok()?;
    let allows = |file: Vec<u8>| {
        testing::serve_http(move |_| Response::new(200, &[], file.clone()));
        Robots::new("cubby/1.0").check(&url).is_ok()
    };
    let is_allowed = allows(rules.to_vec());
    let text = String::from_utf8_lossy(rules).to_lowercase();
    // The library takes some misspellings of `disallow` too.
    assert!(is_allowed || text.contains("di") || text.contains('\0'));
    if !text.replace("disallow", "").contains("allow") {
        assert!(!allows(
            [b"User-agent: cubby\nDisallow: /\n", rules].concat()
        ));
    }
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
