//! What a plugin can reach: one module for each thing, with its grant, its link and its refusal.

pub mod files;
pub mod net;
