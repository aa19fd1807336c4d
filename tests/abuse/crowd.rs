//! Eight processes that start together on one new home.

use std::thread;

use super::*;

const PROCESSES: usize = 8;

#[test]
fn no_update_grant_or_record_is_lost() {
    let sandbox = Sandbox::new().install("puppet");
    // Small files, so that the processes also race to start the next.
    sandbox.config("limits.timeout = '1h'\naudit = { file_size = '16KiB', files = 1000 }");
    install_tiny(&sandbox, 8);
    let rounds = size(2, 200);
    let work = |process: usize| {
        let mut client = sandbox.serve();
        let mut counts = Vec::new();
        for round in 0..rounds {
            let calls = [(); 8].map(|()| client.start_call("puppet_act", counting()));
            assert_tiny(&mut client, 8);
            Run::of(&mut allow(&sandbox, round * PROCESSES + process), "").ok();
            counts.extend(calls.map(|id| count_in(&client.response(id)["result"])));
        }
        assert!(client.close().success());
        assert_eq!(client.stderr(), "");
        counts
    };
    let mut counts = thread::scope(|scope| {
        let threads: [_; PROCESSES] = std::array::from_fn(|n| scope.spawn(move || work(n)));
        threads.map(|thread| thread.join().unwrap()).concat()
    });

    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=counts.len() as u64));
    let text = settings(&sandbox);
    (0..rounds * PROCESSES).for_each(|number| assert_mentions(&text, &host(number)));
    let recorded = records(&sandbox, &["--all", "--tool", "puppet_act"]);
    assert_eq!(recorded.len(), counts.len());
}
