//! The short form: the seeds and some changes to them, the same at every run.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::panic;

use super::Check;

const ROUNDS: usize = 200;

pub fn all(checks: &[Check]) {
    for check in checks {
        let (seeds, words) = (Vec::from_iter(check.seeds()), Vec::from_iter(check.words()));
        for seed in &seeds {
            assert!(attempt(check, seed), "{} proves nothing", shown(seed));
        }
        let mut dice = Dice(0);
        for seed in seeds.iter().cycle().take(ROUNDS) {
            let mut input = seed.clone();
            for _ in 0..=dice.below(3) {
                change(&mut input, &words, &mut dice);
            }
            attempt(check, &input);
        }
    }
}

fn attempt(check: &Check, input: &[u8]) -> bool {
    let outcome = panic::catch_unwind(|| check.attempt(input).is_some());
    outcome.unwrap_or_else(|_| panic!("the input was {}", shown(input)))
}

fn shown(input: &[u8]) -> String {
    format!("b\"{}\"", input.escape_ascii())
}

fn change(input: &mut Vec<u8>, words: &[&[u8]], dice: &mut Dice) {
    let start = dice.below(input.len() + 1);
    let end = input.len().min(start + dice.below(4));
    let new = match dice.below(4) {
        0 => Vec::new(),
        1 => input[start..end].repeat(2),
        2 => vec![dice.below(128) as u8],
        _ => words[dice.below(words.len())].to_vec(),
    };
    input.splice(start..end, new);
}

/// A hash of a count, so that the crates under test need no library for this.
struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.0) as usize % bound
    }
}
