//! Runs checks under libFuzzer. An input's first byte chooses the check.

use std::sync::LazyLock;
use std::{env, fs};

use rustix::process::{Signal, getpid, kill_process};
use rustix::time::{ClockId, clock_gettime};

use crate::check::{Check, SEPARATOR};

/// Set by `scripts/fuzz`, and not when one saved input is run again.
static SECONDS: LazyLock<Option<i64>> =
    LazyLock::new(|| env::var("CUBBY_FUZZ_SECONDS").ok()?.parse().ok());

macro_rules! fuzz {
    ($($checks:ident),+) => {
        libfuzzer_sys::fuzz_target!(
            init: engine::prepare(&[$($checks::CHECKS),+]),
            |input: &[u8]| engine::run(&[$($checks::CHECKS),+], input)
        );
    };
}
pub(crate) use fuzz;

/// Writes the seeds and the dictionary, before libFuzzer looks for them.
pub fn prepare(groups: &[&[Check]]) {
    if SECONDS.is_none() {
        return;
    }
    let mut dictionary = entry(&[SEPARATOR]);
    for (choice, check) in (0..).zip(groups.iter().copied().flatten()) {
        for (number, seed) in check.seeds().enumerate() {
            let file = format!("corpus/seed-{choice}-{number}");
            fs::write(file, [vec![choice], seed].concat()).expect("the corpus can be written");
        }
        dictionary.extend(check.words().map(entry));
    }
    fs::write("dictionary", dictionary).expect("the dictionary can be written");
}

fn entry(word: &[u8]) -> String {
    let escaped: String = word.iter().map(|byte| format!("\\x{byte:02x}")).collect();
    format!("\"{escaped}\"\n")
}

pub fn run(groups: &[&[Check]], input: &[u8]) {
    if let [choice, input @ ..] = input
        && let Some(check) = groups.iter().copied().flatten().nth((*choice).into())
    {
        check.attempt(input);
    }
    // libFuzzer's own limit is on the clock's time, of which a busy machine gives it little.
    if SECONDS.is_some_and(|most| clock_gettime(ClockId::ProcessCPUTime).tv_sec >= most) {
        kill_process(getpid(), Signal::USR1).expect("a process may signal itself");
    }
}
