//! Which IP addresses lead to the public internet. The blocks are those of IANA's registries of
//! special-purpose addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

const RESERVED_V4: [([u8; 4], u32); 15] = [
    ([0, 0, 0, 0], 8),        // this network
    ([10, 0, 0, 0], 8),       // private
    ([100, 64, 0, 0], 10),    // carriers' NAT, and overlay networks
    ([127, 0, 0, 0], 8),      // loopback
    ([168, 63, 129, 16], 32), // Azure's platform services, though not reserved by IANA
    ([169, 254, 0, 0], 16),   // link-local, and cloud metadata
    ([172, 16, 0, 0], 12),    // private
    ([192, 0, 0, 0], 24),     // protocol assignments
    ([192, 0, 2, 0], 24),     // documentation
    ([192, 88, 99, 0], 24),   // 6to4 relays
    ([192, 168, 0, 0], 16),   // private
    ([198, 18, 0, 0], 15),    // benchmarking
    ([198, 51, 100, 0], 24),  // documentation
    ([203, 0, 113, 0], 24),   // documentation
    ([224, 0, 0, 0], 3),      // multicast, future use and broadcast
];

/// Whether a wildcard may reach the address. One that wraps an IPv4 address is judged by that.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    !RESERVED_V4.iter().any(|&(start, prefix)| {
        (address.to_bits() ^ u32::from_be_bytes(start)).leading_zeros() >= prefix
    })
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let wraps_public = |high: u16, low: u16| {
        is_public_v4(Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low)))
    };
    match address.segments() {
        // NAT64, and 6to4.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => wraps_public(high, low),
        // Protocol assignments such as Teredo, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] | [0x3fff, ..0x1000, ..] => false,
        // ISATAP.
        [0x2000..0x4000, .., 0 | 0x200, 0x5efe, high, low] => wraps_public(high, low),
        [first, ..] => (0x2000..0x4000).contains(&first),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn judge(text: &str) -> bool {
        is_public(text.parse().unwrap())
    }

    #[test]
    fn only_addresses_of_the_internet_are_public() {
        let inside = "0.0.0.0 0.1.2.3 10.255.255.255 100.64.0.0 100.127.255.255 127.9.9.9 \
            168.63.129.16 169.254.169.254 172.16.0.0 172.31.255.255 192.0.0.192 192.168.1.1 \
            198.19.255.255 224.0.0.1 255.255.255.255 :: ::1 ::8.8.8.8 ::ffff:0:8.8.8.8 \
            64:ff9b:1::808:808 100::1 2001::1 2001:db8::1 3fff::1 fc00::1 fd00:ec2::254 fe80::1 \
            fec0::1 ff02::1";
        for address in inside.split_whitespace() {
            assert!(!judge(address), "{address}");
        }
        let outside = "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 \
            172.32.0.0 198.20.0.0 223.255.255.255 2001:200::1 2606:4700::1111 2a00::1";
        for address in outside.split_whitespace() {
            assert!(judge(address), "{address}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn ipv4_inside_ipv6_is_judged_as_itself(
            a in prop::sample::select(vec![0u8, 8, 10, 100, 127, 172, 192, 200]),
            [b, c, d] in any::<[u8; 3]>(),
        ) {
            let plain = format!("{a}.{b}.{c}.{d}");
            let groups = format!("{a:02x}{b:02x}:{c:02x}{d:02x}");
            for wrapped in [
                format!("::ffff:{plain}"),
                format!("64:ff9b::{plain}"),
                format!("2002:{groups}::1"),
                format!("2a00::5efe:{groups}"),
            ] {
                prop_assert_eq!(judge(&wrapped), judge(&plain), "{}", wrapped);
            }
        }
    }
}
