//! Results that are too long to send at once.

use serde_json::json;

use super::{advised_arguments, assert_mentions, fixtures};
use crate::support::{eventually, text};

const SMALL: &str = "[limits]\ninline_result_size = \"4KiB\"";

fn long_text() -> String {
    (0..1500).map(|n| format!("line {n} é\n")).collect()
}

#[test]
fn a_long_result_is_read_in_parts_through_the_tool_or_its_links() {
    let mut client = fixtures(SMALL).serve();
    let mut result = client.call("echo_echo", json!({ "text": long_text() }));
    let mut gathered = String::new();
    loop {
        let part = result["content"][0]["text"].as_str().unwrap();
        assert!(part.len() <= 4096);
        gathered += part;
        let Some(link) = result["content"].get(2) else {
            break;
        };
        assert_mentions(text(&result), "limits.inline_result_size");
        let linked = client.result("resources/read", json!({ "uri": link["uri"] }));
        result = client.call("cubby_read_result", advised_arguments(&text(&result)));
        assert_eq!(linked["contents"][0]["text"], result["content"][0]["text"]);
    }
    assert_eq!(gathered, long_text());
}

#[test]
fn a_result_at_the_limit_is_sent_whole() {
    let full = "a".repeat(4096);
    assert_eq!(
        fixtures(SMALL)
            .serve()
            .ok("echo_echo", json!({ "text": full })),
        full
    );
}

#[test]
fn a_result_that_cannot_be_kept_is_not_cut() {
    let mut client = fixtures(&format!("{SMALL}\nstate_size = \"4KiB\"")).serve();
    assert_eq!(
        client.ok("echo_echo", json!({ "text": long_text() })),
        long_text()
    );
}

#[test]
fn a_kept_result_expires() {
    let mut client = fixtures(&format!("{SMALL}\nretention = \"1ms\"")).serve();
    let next = advised_arguments(&client.ok("echo_echo", json!({ "text": long_text() })));
    let gone = eventually("expiry", || {
        Some(client.call("cubby_read_result", next.clone()))
            .filter(|result| result["isError"] == true)
    });
    assert_mentions(gone, "limits.retention");
}
