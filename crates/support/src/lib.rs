//! What several layers need: the runtime, randomness, sealed values, and the host's own HTTP client.

pub mod cipher;
pub mod executor;
pub mod pem;
pub mod random;
pub mod web;
