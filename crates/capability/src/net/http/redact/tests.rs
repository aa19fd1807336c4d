use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use url::form_urlencoded::byte_serialize;

use super::*;

fn filter(values: &[&str]) -> Filter {
    let values: Vec<_> = values.iter().map(|&value| value.to_owned()).collect();
    Filter::new(Arc::new(Redactor::new(&values).unwrap()))
}

fn masked(values: &[&str], text: &str, chunk_size: usize) -> String {
    let mut filter = filter(values);
    let chunks = text.as_bytes().chunks(chunk_size);
    let mut output: Vec<u8> = chunks.flat_map(|chunk| filter.push(chunk)).collect();
    output.extend(filter.finish());
    String::from_utf8(output).unwrap()
}

fn echoes(value: &str) -> [String; 7] {
    let percent = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
    let quoted = serde_json::to_string(value).unwrap();
    let json = &quoted[1..quoted.len() - 1];
    [
        value.to_owned(),
        percent(value),
        percent(&percent(value)).to_lowercase(),
        byte_serialize(value.as_bytes()).collect(),
        json.to_owned(),
        json.replace('/', "\\/")
            .replace('+', "\\u002B")
            .replace('🔑', "\\ud83d\\udd11"),
        value.replace('&', "&amp;").replace('=', "&#x3D;"),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn an_echo_is_masked_in_any_encoding_and_however_it_is_split(
        value in "K[a-c /+=&%\"\\\\é🔑]{2,10}[a-c%\\\\]",
        before in "[x-z\n]{0,20}",
        after in "[x-z\n]{0,20}",
        chunk_size in 1..40usize,
    ) {
        let echoes = echoes(&value);
        let stars = echoes.each_ref().map(|echo| "*".repeat(echo.len()));
        let page = |parts: &[String]| format!("{before}{}{after}", parts.join(&after));
        prop_assert_eq!(masked(&[&value], &page(&echoes), chunk_size), page(&stars));
    }

    #[test]
    fn exactly_the_bytes_of_values_are_masked_even_where_they_overlap(
        values in vec("[ab]{2,5}", 1..4),
        text in "[ab\n]{0,60}",
        chunk_size in 1..20usize,
    ) {
        let mut expected = text.clone();
        for value in &values {
            for start in (0..text.len()).filter(|&at| text[at..].starts_with(value)) {
                expected.replace_range(start..start + value.len(), &"*".repeat(value.len()));
            }
        }
        let values: Vec<_> = values.iter().map(String::as_str).collect();
        prop_assert_eq!(masked(&values, &text, chunk_size), expected);
    }
}

#[test]
fn what_is_held_back_does_not_tell_a_good_guess_from_a_bad_one() {
    let released = |text: &str| filter(&["hunter2"]).push(text.as_bytes()).len();
    assert_eq!(released("my guess is hunt"), released("my guess is fish"));
}

#[test]
fn a_whole_line_is_not_held_back() {
    assert_eq!(
        filter(&["hunter2"]).push(b"data: hunt\n\n"),
        "data: hunt\n\n"
    );
}

#[test]
fn a_control_character_is_masked_in_its_short_escape() {
    assert_eq!(masked(&["a\t\u{8}\u{c}z"], r"a\t\b\fz", 3), "********");
}

#[test]
fn one_value_does_not_cut_short_the_echo_of_another() {
    assert_eq!(masked(&["k/", "k%"], "k%252F", 6), "******");
}

#[test]
fn a_long_token_is_masked() {
    let token: String = (0..1500).map(|n| format!("{n}-")).collect();
    assert_eq!(masked(&[&token], &token, 4096), "*".repeat(token.len()));
}
