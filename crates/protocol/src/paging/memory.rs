//! Long results that are not in the store. Only this process can serve their parts.

use std::collections::VecDeque;
use std::time::Instant;

use cubby_config::Limits;
use cubby_model::Caller;
use parking_lot::Mutex;

use super::Part;

/// The oldest first.
#[derive(Default)]
pub struct Memory(Mutex<VecDeque<Held>>);

struct Held {
    caller: Caller,
    id: String,
    pieces: Vec<String>,
    bytes: u64,
    expires: Instant,
}

impl Memory {
    /// Older results give way. The newest stays whatever its size, or it would have to be sent whole.
    pub fn put(&self, caller: &Caller, id: &str, pieces: &[&str], limits: &Limits) {
        let weight = |piece: &&str| (size_of::<String>() + piece.len()) as u64;
        let now = Instant::now();
        let new = Held {
            caller: caller.clone(),
            id: id.to_owned(),
            pieces: pieces.iter().copied().map(str::to_owned).collect(),
            bytes: pieces.iter().map(weight).sum(),
            expires: now + limits.retention,
        };
        let mut all = self.0.lock();
        all.retain(|held| now < held.expires);
        let mut bytes = new.bytes + all.iter().map(|held| held.bytes).sum::<u64>();
        while bytes > limits.result_cache_size
            && let Some(oldest) = all.pop_front()
        {
            bytes -= oldest.bytes;
        }
        all.push_back(new);
    }

    pub fn get(&self, caller: &Caller, key: &str) -> Option<Part> {
        let (id, number) = key.split_once('/')?;
        let index = number.parse::<usize>().ok()?.checked_sub(1)?;
        let (mut all, now) = (self.0.lock(), Instant::now());
        all.retain(|held| now < held.expires);
        let held = all.iter().find(|it| it.id == id && it.caller == *caller)?;
        Some(Part {
            text: held.pieces.get(index)?.clone(),
            of: held.pieces.len(),
        })
    }
}
