//! Short texts that name something. None is ever connected to.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;

use cubby_catalog::template::Template as UriTemplate;
use cubby_config::{NetRule, Origin, PathGrant, Template};
use cubby_gate::addresses::entry_for;
use cubby_model::text::{escape, shell_word};
use cubby_model::{Digest, PluginName};
use cubby_sharing::Remote;
use cubby_sharing::signature::{Signature, claims_one_of};
use cubby_store::postgres::address::Address;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use super::check::{Check, Input};

pub const CHECKS: &[Check] = &[NET, URLS, WORDS, SOURCES, SIGNATURES, STORE, URI_TEMPLATES];

fn round_trip<T>(text: &str) -> Option<T>
where
    T: FromStr + Display + Debug + PartialEq,
{
    let value: T = text.parse().ok()?;
    assert_eq!(value.to_string().parse().ok().as_ref(), Some(&value));
    Some(value)
}

const NET: Check = Check {
    run: an_entry_matches_all_that_those_which_it_covers_match,
    seeds: &[
        &["*.a.test:*", "HTTPS://*.b.a.test./", "c.b.a.test"],
        &["*", "http://0x7f.1:80", "http://127.0.0.1"],
        &[
            "tcp://*:5432",
            "tcp://[::ffff:127.0.0.1]:5432",
            "tcp://bücher.test:5432",
        ],
    ],
    words: "*. :* http:// tcp:// xn-- 。 %2e localhost [::1] :443",
};

fn an_entry_matches_all_that_those_which_it_covers_match(input: &mut Input) -> Option<()> {
    let outer: NetRule = round_trip(input.text()?)?;
    let inner: NetRule = round_trip(input.text()?)?;
    let origin: Origin = round_trip(input.text()?)?;
    assert!(outer.covers(&outer));
    if outer.covers(&inner) && inner.matches(&origin) {
        assert!(outer.matches(&origin));
    }
    let is_reached =
        outer.matches(&origin) && (!outer.is_wildcard() || origin.host.may_be_public());
    assert_eq!(outer.covers(&origin.into()), is_reached);
    Some(())
}

const URLS: Check = Check {
    run: the_entry_for_a_url_names_where_a_browser_would_go,
    seeds: &[
        &["https://A.test:443/b?c#d"],
        &["ws://[::1]:81"],
        &["http:2130706433"],
    ],
    words: r"@ \ wss: *. %40 :0",
};

fn the_entry_for_a_url_names_where_a_browser_would_go(input: &mut Input) -> Option<()> {
    let text = input.text()?;
    let origin: Origin = entry_for(text)?.to_string().parse().ok()?;
    let url = Url::parse(text).unwrap();
    assert_eq!(url.port_or_known_default(), Some(origin.port));
    assert_eq!(url.host_str().unwrap().parse().ok(), Some(origin.host));
    assert_eq!(url.scheme().replace("ws", "http"), origin.scheme.as_str());
    Some(())
}

const WORDS: Check = Check {
    run: a_word_reads_back_as_it_is_shown,
    seeds: &[
        &["Bearer ${secret:a} $${b} ${env:C}"],
        &["${workspace}/a/./b"],
        &["~/a/${subject}"],
        &["My_HTTPTool.v2"],
        &["sha256:00112233445566778899AABBCCDDEEFF00112233445566778899aabbccddeeff"],
    ],
    words: "$ ${ } .. ' ! \u{202e}",
};

fn a_word_reads_back_as_it_is_shown(input: &mut Input) -> Option<()> {
    let text = input.text()?;
    round_trip::<Template>(text);
    round_trip::<Digest>(text);
    if let Some(name) = round_trip::<PluginName>(text) {
        let is_word = |word: &str| {
            !word.is_empty()
                && word
                    .bytes()
                    .all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'))
        };
        assert!(name.as_str().split('-').all(is_word), "{name}");
    }
    if let Ok(path) = PathGrant::parse(text, Path::new("/base")) {
        assert_eq!(
            PathGrant::parse(&path.to_string(), Path::new("/other")),
            Ok(path)
        );
    }
    if let Some(word) = shell_word(text) {
        assert_eq!(shlex::split(&word).unwrap(), [text]);
    }
    assert!(!escape(text, &[]).contains(char::is_control));
    Some(())
}

const SOURCES: Check = Check {
    run: a_source_is_recorded_as_it_was_read,
    seeds: &[
        &[
            "oci://Registry.test:5000/a/b__c:v1.0@sha256:00112233445566778899aabbccddeeff00112233445566778899aabbccddeeff",
        ],
        &["[::1]/a"],
        &["https://a.test/b%20c.wasm?d"],
    ],
    words: "http://localhost .. %2f @ --",
};

fn a_source_is_recorded_as_it_was_read(input: &mut Input) -> Option<()> {
    let source: Remote = input.text()?.parse().ok()?;
    let recorded: Remote = source.to_string().parse().unwrap();
    assert_eq!(format!("{recorded:?}"), format!("{source:?}"));
    Some(())
}

/// Its secret half signed the bytes `component`, and was thrown away.
const KEY: &str = "RWRmdXp6ZnV6egWyFMQPDFTa/LuNxOOigVfYukg3XVbPOkB/Mzl3Th+f";

const SIGNATURES: Check = Check {
    run: a_signature_holds_only_for_what_was_signed,
    seeds: &[&[
        "untrusted comment: any\n\
         RURmdXp6ZnV6eqERIWf7USCcMrlIOnYEsxqNiCSvkhRHFB20h2SOcj+hG3GecFKu34UY9w6gWgmCL/RXHGduxVSX30X2NYyr6A0=\n\
         trusted comment: timestamp:1\tfile:notes.wasm\thashed\n\
         6snUwY7F3ICH8Q40LZEvNT4KjqXBdOuPrwz136hNGXc6vNkL6yVCJAW7OIZioQ8Vd3RyLPSVI4Jw1Tna2gBQDA==\n",
        "component",
    ]],
    words: "file:other.wasm RWRm \u{feff} =",
};

fn a_signature_holds_only_for_what_was_signed(input: &mut Input) -> Option<()> {
    let (text, component, keys) = (input.text()?, input.bytes()?, [KEY.parse().unwrap()]);
    let signature = Signature::verify(Some(text), component, &keys).ok()?;
    assert_eq!(component, b"component");
    assert!(claims_one_of(&signature.text(), &keys));
    assert_eq!(signature.check_name("Notes.wasm"), Ok(()));
    assert!(signature.check_name("other.wasm").is_err());
    Some(())
}

const STORE: Check = Check {
    run: a_store_address_keeps_its_password_and_its_tls,
    seeds: &[
        &["", "db.test:5432/name?sslmode=prefer&sslrootcert=a%20b"],
        &["a?b", "localhost/name?hostaddr=127.0.0.1"],
        &["%40", "db.test/?sslmode=none"],
    ],
    words: "sslmode=disable host= port= & ? @ , %2f [::1]",
};

fn a_store_address_keeps_its_password_and_its_tls(input: &mut Input) -> Option<()> {
    let (password, rest) = (input.text()?, input.text()?);
    (!password.contains("hunter2") && !rest.contains("hunter2")).then_some(())?;
    let url = format!("postgres://user:{password}hunter2@{rest}");
    match Address::parse(&url, Path::new("/")) {
        Err(error) => assert!(!error.to_string().contains("hunter2"), "{error}"),
        Ok(Address { config, .. }) => {
            let is_plain = format!("{:?}", config.get_ssl_mode()) != "Require";
            let is_remote = format!("{:?}", config.get_hosts()).contains("Tcp(\"db.test\")");
            assert!(!(is_plain && is_remote) || url.contains("sslmode=disable"));
        }
    }
    Some(())
}

const URI_TEMPLATES: Check = Check {
    run: a_template_matches_its_expansions,
    seeds: &[
        &["a://b.(c)/{d}{/e}{.f}/{+g}{;h}{?i}{&j}{#k}", "v/é"],
        &["a:{b}.txt", ""],
    ],
    words: r"{a} {+a} {} $ \ *",
};

fn a_template_matches_its_expansions(input: &mut Input) -> Option<()> {
    let (template, value) = (
        input.text()?,
        utf8_percent_encode(input.text()?, NON_ALPHANUMERIC),
    );
    UriTemplate::vet(template).ok()?;
    let (mut uri, mut rest) = (String::new(), template);
    while let Some((literal, opened)) = rest.split_once('{') {
        let lead = opened.get(..1).filter(|lead| "#/.;?&".contains(lead));
        uri += &format!("{literal}{}{value}", lead.unwrap_or_default());
        rest = opened.split_once('}').unwrap().1;
    }
    let matcher = UriTemplate::default();
    assert!(matcher.matches(template, &format!("{uri}{rest}")));
    if !rest.is_empty() && !rest.ends_with('~') {
        assert!(!matcher.matches(template, &format!("{uri}{rest}~")));
    }
    Some(())
}

#[test]
fn the_checks_hold_near_their_seeds() {
    super::check::replay::all(CHECKS);
}
