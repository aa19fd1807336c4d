use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

fn rule(text: &str) -> NetRule {
    text.parse().unwrap()
}

#[test]
fn an_entry_is_matched_by_scheme_host_and_port() {
    for (entry, origin, expected) in [
        ("example.com", "https://example.com:443", true),
        ("example.com", "http://example.com", false),
        ("example.com", "http://example.com:443", false),
        ("example.com", "example.com:8443", false),
        ("example.com", "tcp://example.com:443", false),
        ("example.com", "api.example.com", false),
        ("example.com", "example.com.evil.test", false),
        ("*.example.com", "a.b.example.com", true),
        ("*.example.com", "example.com", false),
        ("*.example.com", "badexample.com", false),
        ("*", "http://example.com:8080", true),
        ("*", "example.com", true),
        ("*", "tcp://example.com:443", false),
        ("https://*", "http://example.com", false),
        ("http://localhost:*", "http://localhost:3000", true),
        ("http://localhost:*", "http://127.0.0.1:3000", false),
        ("tcp://db.test:5432", "tcp://db.test:5432", true),
    ] {
        let matches = rule(entry).matches(&origin.parse().unwrap());
        assert_eq!(matches, expected, "{entry} and {origin}");
    }
}

#[test]
fn an_entry_as_people_type_it_has_one_spelling() {
    for (typed, shown) in [
        (" HTTPS://API.Example.COM.:443/ ", "api.example.com"),
        ("http://example.com:80", "http://example.com"),
        ("*.Bücher.example", "*.xn--bcher-kva.example"),
        ("http://[0:0::1]:8080", "http://[::1]:8080"),
        ("[::1]", "[::1]"),
        ("*:443", "https://*"),
        (
            "post, Get  https://Example.com/V1/",
            "GET,POST example.com/V1",
        ),
        ("get *", "GET *"),
    ] {
        assert_eq!(rule(typed).to_string(), shown);
    }
}

#[test]
fn a_bad_entry_says_what_is_wrong() {
    for (text, error) in [
        ("ftp://example.com", InvalidNetRule::Scheme),
        ("https://me:pw@example.com", InvalidNetRule::UserInfo),
        ("example.com/api/*", InvalidNetRule::Path),
        ("example.com?a=b", InvalidNetRule::Path),
        ("example.com/a/%2e%2e", InvalidNetRule::Path),
        ("10.0.0.0/8", InvalidNetRule::Range),
        ("a.com b.com", InvalidNetRule::Method),
        ("GET tcp://example.com:1", InvalidNetRule::NotHttp),
        ("", InvalidNetRule::Host),
        ("::1", InvalidNetRule::Host),
        ("api.*.com", InvalidNetRule::Host),
        ("*example.com", InvalidNetRule::Host),
        ("*.0.0.1", InvalidNetRule::Host),
        ("a.com,b.com", InvalidNetRule::Host),
        ("example.com:0", InvalidNetRule::Port),
        ("example.com:65536", InvalidNetRule::Port),
        ("tcp://example.com", InvalidNetRule::MissingPort),
    ] {
        assert_eq!(text.parse::<NetRule>(), Err(error), "{text}");
    }
}

#[test]
fn an_entry_is_narrowed_by_methods_and_a_path() {
    // Whether a call that may write can send it, and whether one that only reads can.
    for (entry, method, path, expected) in [
        ("a.test", "GET", "/x/..", [true, true]),
        ("a.test", "POST", "/", [true, false]),
        ("a.test", "get", "/", [true, false]),
        ("a.test/v1", "DELETE", "/v1/x", [true, false]),
        ("GET a.test", "POST", "/", [false; 2]),
        ("POST a.test/v1/find", "POST", "/v1/find", [true; 2]),
        ("POST a.test/v1/find", "POST", "/v1/find/a%2Fb.c", [true; 2]),
        ("POST a.test/v1/find", "DELETE", "/v1/find", [false; 2]),
        ("POST a.test/v1/find", "POST", "/v1/finder", [false; 2]),
        ("POST a.test/v1/find", "POST", "/v1", [false; 2]),
    ] {
        let admits = |only_reads| rule(entry).admits(RequestLine { method, path }, only_reads);
        assert_eq!(
            [false, true].map(admits),
            expected,
            "{entry}: {method} {path}"
        );
    }
    for up in [
        "..",
        "%2e%2E",
        ".%252e",
        "..;x",
        "x%2f..%2f..",
        "..\\x",
        "..%20",
        ".%09.",
    ] {
        let (method, path) = ("GET", &*format!("/v1/{up}/admin"));
        assert!(
            !rule("a.test/v1").admits(RequestLine { method, path }, false),
            "{path}"
        );
    }
}

#[test]
fn a_need_to_post_is_met_only_by_an_entry_that_names_it() {
    let need = rule("POST a.test/v1/find");
    for (entry, covers) in [
        ("a.test", false),
        ("*", false),
        ("GET,POST a.test/v1", true),
    ] {
        assert_eq!(rule(entry).covers(&need), covers, "{entry}");
    }
    assert!(!need.covers(&rule("a.test")) && rule("a.test").covers(&rule("GET a.test/v1")));
}

#[test]
fn a_wildcard_does_not_cover_what_it_cannot_reach() {
    assert!(rule("*").covers(&rule("*.example.com")));
    assert!(rule("*").covers(&rule("http://example.com:*")));
    for private in ["http://localhost:80", "10.0.0.1", "tcp://example.com:1"] {
        assert!(!rule("*").covers(&rule(private)), "{private}");
    }
}

fn origins() -> impl Strategy<Value = Origin> {
    "(https|http|tcp)://([ab]{1,2}\\.){0,2}[ab]:(80|443)".prop_map(|text| text.parse().unwrap())
}

fn rules() -> impl Strategy<Value = NetRule> {
    "\\*|(https|http|tcp)://(\\*|(\\*\\.)?([ab]\\.)?[ab]):(80|443|\\*)".prop_map(|text| rule(&text))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn what_is_shown_reads_back_the_same(
        scheme in select(vec!["", "http://", "tcp://", "HTTPS://"]),
        rest in "(\\*\\.)?[a-cA1.:*%\\[\\]é-]{1,5}(:[0-9*]{1,3})?",
    ) {
        if let Ok(entry) = format!("{scheme}{rest}").parse::<NetRule>() {
            prop_assert_eq!(rule(&entry.to_string()), entry);
        }
    }

    #[test]
    fn the_entry_in_a_refusal_grants_that_origin_alone(origin in origins(), others in prop::collection::vec(origins(), 8)) {
        let entry = rule(&origin.to_string());
        prop_assert!(entry.matches(&origin));
        for other in others {
            prop_assert_eq!(entry.matches(&other), other == origin);
        }
    }

    #[test]
    fn an_entry_matches_whatever_one_that_it_covers_matches(
        outer in rules(),
        inners in prop::collection::vec(rules(), 8),
        origins in prop::collection::vec(origins(), 8),
    ) {
        prop_assert!(outer.covers(&outer));
        for inner in inners.iter().filter(|inner| outer.covers(inner)) {
            for origin in origins.iter().filter(|origin| inner.matches(origin)) {
                prop_assert!(outer.matches(origin), "{} and {}", outer, inner);
            }
        }
    }

    #[test]
    fn every_spelling_of_an_address_is_that_address(octets in any::<[u8; 4]>()) {
        let [a, b, c, d] = octets;
        let whole = u32::from_be_bytes(octets);
        for spelling in [
            format!("{whole}"),
            format!("0x{whole:X}"),
            format!("0{a:o}.0{b:o}.0x{c:x}.{d}"),
            format!("{a}.{}", whole & 0xff_ffff),
            format!("{a}.{b}.{c}.{d}."),
            format!("{a}%2e{b}。{c}.{d}"),
            format!("[::FFFF:{a}.{b}.{c}.{d}]"),
            format!("[0:0:0:0:0:ffff:{:x}:{:x}]", whole >> 16, whole & 0xffff),
        ] {
            prop_assert_eq!(spelling.parse::<Host>().unwrap(), Host::Address(octets.into()));
        }
    }
}
