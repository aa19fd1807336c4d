//! Bytes to messages, and who is calling.

pub mod http;
pub mod stdio;
