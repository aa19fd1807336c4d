//! The Rust SDK's URI templates.

use cubby_sdk::__glue::{Template, Variable};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[Check {
    run: a_uri_gives_back_the_values_that_it_was_made_of,
    seeds: &[&["é /", "a/b.txt", "c&d", "a://b/c/%41.txt?q=1&r"]],
    words: "% %2f %ff ? # & = .txt",
}];

/// `a://{one}/{+path}.txt{?q}`
const TEMPLATE: Template = Template {
    start: "a://",
    variables: &[
        Variable {
            name: "one",
            reserved: false,
            then: "/",
        },
        Variable {
            name: "path",
            reserved: true,
            then: ".txt",
        },
    ],
    query: true,
};

fn a_uri_gives_back_the_values_that_it_was_made_of(input: &mut Input) -> Option<()> {
    let values = [input.text()?, input.text()?, input.text()?];
    let [one, path, q] = values.map(|it| utf8_percent_encode(it, NON_ALPHANUMERIC).to_string());
    let uri = format!("a://{one}/{}.txt?q={q}", path.replace("%2F", "/"));
    let expected = ["one", "path", "q"]
        .into_iter()
        .zip(values)
        .map(|(name, value)| (name.to_owned(), value.to_owned()));
    assert_eq!(
        TEMPLATE.capture(&uri),
        (!one.is_empty() && !path.is_empty()).then(|| expected.collect())
    );

    let uri = input.text()?;
    TEMPLATE.capture(uri)?;
    assert!(uri.starts_with("a://") && uri.split('?').next()?.ends_with(".txt"));
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
