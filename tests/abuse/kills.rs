//! `kill -9` during writes. What was acknowledged is there, and the next start is clean.

use std::process::Stdio;
use std::time::Instant;

use super::*;

fn rounds() -> usize {
    size(8, 200)
}

/// Runs `whole` to its end, and then kills `cut` at a random part of the time that this took.
fn finish_then_kill(
    whole: &mut Command,
    cut: impl FnOnce() -> Command,
    random: &mut fastrand::Rng,
) {
    let start = Instant::now();
    let output = whole.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let took = start.elapsed();
    let _killed_on_drop = Process::spawn(cut().stdout(Stdio::null()));
    std::thread::sleep(took.mul_f64(random.f64()));
}

#[test]
fn state_and_files_keep_every_acknowledged_write() {
    const WRITES: usize = 12;
    let (sandbox, mut random) = (writers(), fastrand::Rng::with_seed(1));
    let file = |number: usize| sandbox.work().join(number.to_string());
    let content = |round: usize| format!("{round:7}\n").repeat(8 << 10);
    // The least and the most that the counter can be.
    let (mut acknowledged, mut asked) = (0, 0);
    for round in 1..=rounds() {
        let mut client = sandbox.serve();
        let found = count(&mut client) - 1;
        assert!(
            (acknowledged..=asked).contains(&found),
            "{found} in round {round}"
        );
        assert_eq!(client.stderr(), "");
        (acknowledged, asked) = (found + 1, found + 1 + WRITES as u64);

        let mut start = |number| {
            fs::write(file(number), "old").unwrap();
            let write = json!({"path": file(number), "content": content(round)});
            client.start_call("puppet_act", counting());
            client.start_call("write_file", write)
        };
        let writes: Vec<_> = (0..WRITES).map(&mut start).collect();
        let mut written = Vec::new();
        for _ in 0..random.usize(1..2 * WRITES) {
            let reply = client.wait_for(|message| message.get("id").is_some());
            assert_ne!(reply["result"]["isError"], true, "{reply}");
            match writes.iter().position(|id| reply["id"] == *id) {
                Some(number) => written.push(number),
                None => acknowledged = acknowledged.max(count_in(&reply["result"])),
            }
        }
        drop(client);

        for number in 0..WRITES {
            let text = fs::read_to_string(file(number)).unwrap();
            let is_right = text == content(round) || (text == "old" && !written.contains(&number));
            assert!(is_right, "{} bytes in round {round}", text.len());
        }
    }
    assert!(count(&mut sandbox.serve()) > acknowledged);
    // No torn line keeps the log from being read.
    assert!(!records(&sandbox, &["--all"]).is_empty());
}

#[test]
fn the_settings_keep_every_acknowledged_grant() {
    let (sandbox, mut random) = (writers(), fastrand::Rng::with_seed(1));
    let original = settings(&sandbox);
    for round in 0..rounds() {
        let cut = || allow(&sandbox, 2 * round + 1);
        finish_then_kill(&mut allow(&sandbox, 2 * round), cut, &mut random);
        let text = settings(&sandbox);
        assert!(text.starts_with(&original), "{text}");
        (0..=round).for_each(|earlier| assert_mentions(&text, &host(2 * earlier)));
    }
    assert_eq!(count(&mut sandbox.serve()), 1);
}

#[test]
fn the_cache_never_serves_half_a_write_or_an_earlier_file() {
    let (sandbox, mut random) = (Sandbox::cold(), fastrand::Rng::with_seed(1));
    for round in 0..rounds() {
        install_tiny(&sandbox, 2 * round);
        let cut = || {
            install_tiny(&sandbox, 2 * round + 1);
            sandbox.command(["list"])
        };
        finish_then_kill(&mut sandbox.command(["list"]), cut, &mut random);
        let mut client = sandbox.serve();
        assert_tiny(&mut client, 2 * round + 1);
        assert_eq!(client.stderr(), "");
    }
}
