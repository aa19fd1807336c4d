//! What a plugin's `net` entries let it reach. Every request, socket and lookup is decided here.

use std::net::IpAddr;
use std::sync::Arc;

use cubby_config::{Host, NetRule, Origin, RequestLine, Scheme, is_public, is_safe_method};
use cubby_model::Refusal;

#[derive(Clone, Default)]
pub struct NetGrants(Arc<[NetRule]>);

/// The addresses that a granted host may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A wildcard matches it.
    Public,
    /// An entry names it.
    Anywhere,
}

impl NetGrants {
    pub fn new(entries: &[NetRule]) -> Self {
        Self(entries.into())
    }

    pub fn check(&self, origin: &Origin) -> Result<Reach, Refusal> {
        match self.widest(|entry| entry.matches(origin)) {
            Some(Reach::Public) if !origin.host.may_be_public() => Err(not_public(origin)),
            Some(reach) => Ok(reach),
            None => Err(lifted_by(origin, format!("connect to {origin}"))),
        }
    }

    /// As [`Self::check`], for one request. Only the entries that admit it decide its reach.
    pub fn check_request(
        &self,
        origin: &Origin,
        request: RequestLine<'_>,
        only_reads: bool,
    ) -> Result<Reach, Refusal> {
        let reach = |only_reads| {
            self.widest(|entry| entry.matches(origin) && entry.admits(request, only_reads))
                .filter(|&reach| reach == Reach::Anywhere || origin.host.may_be_public())
        };
        if let Some(reach) = reach(only_reads) {
            return Ok(reach);
        }
        let needs_its_method = only_reads && !is_safe_method(request.method);
        if !needs_its_method {
            self.check(origin)?;
        }
        let target = format!("{origin}{}", plain_start(request.path));
        let (method, why) = (
            request.method,
            if needs_its_method {
                " in a call that may only read"
            } else {
                ""
            },
        );
        let action = format!("send {method} to {target}{why}");
        Err(Refusal::allowable(
            action,
            "--net",
            format!("{method} {target}"),
        ))
    }

    /// Whether the plugin may learn the host's addresses, which only a raw connection needs.
    pub fn check_lookup(&self, host: &Host) -> Result<Reach, Refusal> {
        self.widest(|entry| entry.matches_host(Scheme::Tcp, host))
            .filter(|&reach| reach == Reach::Anywhere || host.may_be_public())
            .ok_or_else(|| no_lookup(host))
    }

    fn widest(&self, matches: impl Fn(&NetRule) -> bool) -> Option<Reach> {
        let reach = |entry: &NetRule| match entry.is_wildcard() {
            true => Reach::Public,
            false => Reach::Anywhere,
        };
        self.0.iter().filter(|e| matches(e)).map(reach).max()
    }
}

impl Reach {
    pub fn admits(self, address: IpAddr) -> bool {
        self == Self::Anywhere || is_public(address)
    }
}

pub fn not_public(origin: &Origin) -> Refusal {
    let action = format!("connect to {origin}, as a wildcard reaches only public addresses");
    lifted_by(origin, action)
}

/// A lookup carries no port. A person knows it, and `*` in its place would grant too much.
pub fn no_lookup(host: &Host) -> Refusal {
    let action = format!("look up {host} for a raw connection (put the service's port for PORT)");
    Refusal::allowable(action, "--net", format!("tcp://{host}:PORT"))
}

/// The first segments of `path`, as long as they are words or versions. What follows may be an id,
/// which the next request would not have, or a token, which must reach neither the model nor the log.
fn plain_start(path: &str) -> String {
    let is_plain = |segment: &&str| {
        let is_word = segment.len() <= 24
            && segment.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && segment
                .chars()
                .all(|c| c.is_ascii_alphabetic() || "_-:".contains(c));
        is_word || segment.trim_start_matches('v').parse::<u8>().is_ok()
    };
    let segments = path.split('/').skip(1).take_while(is_plain).take(8);
    segments.flat_map(|segment| ["/", segment]).collect()
}

fn lifted_by(origin: &Origin, action: String) -> Refusal {
    Refusal::allowable(action, "--net", origin.to_string())
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;

    use super::*;
    use cubby_model::Remedy;

    pub fn grants(entries: &[&str]) -> NetGrants {
        NetGrants(entries.iter().map(|text| text.parse().unwrap()).collect())
    }

    const WILDCARDS: &[&str] = &["*", "https://*:*", "*.localhost", "*.a.test", "tcp://*:80"];
    const PRIVATE: &[&str] = &[
        "localhost",
        "A.LOCALHOST.",
        "0",
        "127.1",
        "0x7f000001",
        "012.0.0.1",
        "2852039166",
        "[::]",
        "[::1]",
        "[::ffff:192.168.0.1]",
        "[64:ff9b::a00:1]",
        "[2002:7f00:1::]",
        "[fe80::1]",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_private_host_is_refused_until_the_entry_in_its_refusal_is_granted(
            entries in subsequence(WILDCARDS, 0..=WILDCARDS.len()),
            scheme in "https|http|tcp",
            host in select(PRIVATE),
            port in "80|443|8080",
        ) {
            let origin = format!("{scheme}://{host}:{port}").parse().unwrap();
            let refusal = grants(&entries).check(&origin).unwrap_err();
            let Remedy::Allow { value, .. } = refusal.remedy else { panic!("{refusal:?}") };
            let entries = [&entries[..], &[value.as_str()]].concat();
            prop_assert_eq!(grants(&entries).check(&origin), Ok(Reach::Anywhere));
        }
    }

    #[test]
    fn naming_a_host_for_some_requests_does_not_widen_a_wildcard_for_others() {
        let grants = grants(&["*", "GET a.test/open", "GET localhost/open"]);
        let check = |host: &str, path| {
            let request = RequestLine {
                method: "GET",
                path,
            };
            grants
                .check_request(&host.parse().unwrap(), request, false)
                .ok()
        };
        assert_eq!(check("a.test", "/open"), Some(Reach::Anywhere));
        assert_eq!(check("a.test", "/admin"), Some(Reach::Public));
        assert_eq!(check("localhost", "/admin"), None);
    }

    #[test]
    fn a_refusal_leaves_ids_and_tokens_out_of_its_path() {
        for (path, start) in [
            ("/v1/search", "/v1/search"),
            ("/services/T0A1/B0B2/secret", "/services"),
            ("/bot12:AAbb/sendMessage", ""),
            ("/", ""),
        ] {
            assert_eq!(plain_start(path), start);
        }
    }

    #[test]
    fn naming_a_host_on_one_port_does_not_widen_a_wildcard_on_another() {
        let grants = grants(&["*", "http://a.test:8080"]);
        let check = |origin: &str| grants.check(&origin.parse().unwrap());
        assert_eq!(check("http://a.test:8080"), Ok(Reach::Anywhere));
        assert_eq!(check("http://a.test:22"), Ok(Reach::Public));
    }
}
