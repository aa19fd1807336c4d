//! Whatever becomes of the cache, the next start gives the right answer.

use super::*;

/// Its bytes are easy to find in machine code.
const NUMBER: usize = 0x1234_5678;

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for start in memchr::memmem::find_iter(bytes, old).collect::<Vec<_>>() {
        bytes[start..][..new.len()].copy_from_slice(new);
    }
}

/// The first kinds leave a file well formed, so that only its checksum tells.
fn damage(round: usize, bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let at = random.usize(..bytes.len());
    match round % 7 {
        0 => replace(bytes, &0x5678_u16.to_le_bytes(), &[0, 0]),
        1 => replace(bytes, b"\"number\"", b"\"lumber\""),
        2 => bytes[at] ^= 1 << random.u8(..8),
        3 => bytes[at..].fill(0),
        4 => random.fill(&mut bytes[at..]),
        5 => bytes.truncate(at),
        _ => bytes.clear(),
    }
}

#[test]
fn a_cache_that_was_copied_is_still_used() {
    let sandbox = Sandbox::cold();
    install_tiny(&sandbox, NUMBER);
    sandbox.cubby(["list"]).ok();
    let code = &tree(&sandbox.home().join("cache/code"))[0];
    fs::write(code, fs::read(code).unwrap()).unwrap();
    let copied = fs::metadata(code).unwrap().modified().unwrap();
    assert_tiny(&mut sandbox.serve(), NUMBER);
    assert_eq!(fs::metadata(code).unwrap().modified().unwrap(), copied);
}

#[test]
fn damaged_code_and_listings_are_made_anew() {
    let (sandbox, mut random) = (Sandbox::cold(), fastrand::Rng::with_seed(1));
    install_tiny(&sandbox, NUMBER);
    sandbox.cubby(["list"]).ok();
    for round in 0..size(7, 200) {
        let mut damaged = 0;
        for file in tree(&sandbox.home().join("cache")) {
            let Some(whole) = fs::read(&file).ok().filter(|bytes| !bytes.is_empty()) else {
                continue;
            };
            let mut bytes = whole.clone();
            damage(round, &mut bytes, &mut random);
            if bytes != whole {
                fs::write(file, bytes).unwrap();
                damaged += 1;
            }
        }
        assert!(damaged > 0, "round {round} damaged nothing");
        let mut client = sandbox.serve();
        assert_eq!(client.tool_names()[0], "tiny_number", "round {round}");
        assert_tiny(&mut client, NUMBER);
        assert!(client.close().success());
    }
}
