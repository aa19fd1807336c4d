//! Tokens that were found valid lately, so that a call pays for neither a query nor a signature.

use std::time::Instant;

use ahash::HashMap;
use cubby_gate::tokens::Hash;
use cubby_model::Caller;
use parking_lot::RwLock;

const MAX_TOKENS: usize = 10_000;

/// It holds only valid tokens, so a stranger can't fill it.
#[derive(Default)]
pub struct TokenCache(RwLock<HashMap<Hash, (Caller, Instant)>>);

impl TokenCache {
    pub fn get(&self, token: Hash) -> Option<Caller> {
        let known = self.0.read();
        let (caller, until) = known.get(&token)?;
        (Instant::now() < *until).then(|| caller.clone())
    }

    pub fn insert(&self, token: Hash, caller: Caller, until: Instant) {
        let mut known = self.0.write();
        if known.len() >= MAX_TOKENS {
            known.clear();
        } else if known.len() == known.capacity() {
            let now = Instant::now();
            known.retain(|_, (_, until)| now < *until);
        }
        known.insert(token, (caller, until));
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn tokens_are_trusted_for_a_while_and_up_to_a_number() {
        let (cache, now) = (TokenCache::default(), Instant::now());
        let token = |n: usize| Hash::of(&n.to_le_bytes());
        for n in 1..=MAX_TOKENS * 2 {
            cache.insert(token(n), Caller::Anonymous, now + Duration::from_hours(1));
            assert!(cache.get(token(n)).is_some() && cache.0.read().len() <= MAX_TOKENS);
        }
        cache.insert(token(0), Caller::Anonymous, now);
        assert_eq!(cache.get(token(0)), None);
    }
}
