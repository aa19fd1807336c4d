//! Getting a plugin from one machine to another, and knowing that it is the one that was meant.

pub mod changes;
mod http;
pub mod lock;
pub mod oci;
pub mod pin;
pub mod previous;
mod remote;
pub mod signature;
pub mod staged;

use cubby_model::Digest;

pub use remote::Remote;

/// A component, and the signature that came with it. Neither has been checked.
pub struct Package {
    pub component: Vec<u8>,
    pub signature: Option<String>,
}

/// What to fetch from a source.
#[derive(Clone, Copy)]
pub struct FetchOptions<'a> {
    /// This version, where the source keeps more than its latest.
    pub digest: Option<&'a Digest>,
    pub wants_signature: bool,
    pub max_bytes: u64,
    /// Is told how many bytes have come, and how many will if that is known.
    pub progress: &'a (dyn Fn(u64, Option<u64>) + Sync),
}
