//! What several layers need: the runtime, the memory budget, randomness, sealed values, and the host's own HTTP client.

pub mod cipher;
pub mod executor;
pub mod memory;
pub mod pem;
pub mod random;
pub mod web;
