//! What a plugin's `net` entries let it reach. Every request, socket and lookup is decided here.

use std::net::IpAddr;
use std::sync::Arc;

use crate::config::{Host, NetRule, Origin, Scheme, is_public};
use crate::model::Refusal;

#[derive(Clone, Default)]
pub struct Grants(Arc<[NetRule]>);

/// The addresses that a granted host may stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A wildcard matches it.
    Public,
    /// An entry names it.
    Anywhere,
}

impl Grants {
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

    /// Whether the plugin may learn the host's addresses, which only a raw connection needs.
    pub fn check_lookup(&self, host: &Host) -> Result<Reach, Refusal> {
        self.widest(|entry| entry.matches_host(Scheme::Tcp, host))
            .filter(|&reach| reach == Reach::Anywhere || host.may_be_public())
            .ok_or_else(|| no_lookup(host))
    }

    pub fn cover(&self, wanted: &NetRule) -> bool {
        self.0.iter().any(|entry| entry.covers(wanted))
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

fn lifted_by(origin: &Origin, action: String) -> Refusal {
    Refusal::allowable(action, "--net", origin.to_string())
}

#[cfg(test)]
pub mod tests {
    use proptest::prelude::*;
    use proptest::sample::{select, subsequence};
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::model::Remedy;

    pub fn grants(entries: &[&str]) -> Grants {
        Grants(entries.iter().map(|text| text.parse().unwrap()).collect())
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
    fn naming_a_host_on_one_port_does_not_widen_a_wildcard_on_another() {
        let grants = grants(&["*", "http://a.test:8080"]);
        let check = |origin: &str| grants.check(&origin.parse().unwrap());
        assert_eq!(check("http://a.test:8080"), Ok(Reach::Anywhere));
        assert_eq!(check("http://a.test:22"), Ok(Reach::Public));
    }
}
