//! The seam between the gate and whatever runs a plugin.
//!
//! The catalog has a [`Loader`] describe each file, and open a [`Backend`] for it. Nothing above
//! this crate knows what kind of plugin it is talking to.

mod file;
mod grants;

use std::future;
use std::pin::Pin;
use std::sync::Arc;

use async_trait::async_trait;
use cubby_model::{
    CallError, CallLog, Completion, Contents, Conversation, Effect, Listing, Output, Page, Request,
};
use cubby_support::executor::Lease;
use serde_json::value::RawValue;
use tokio_util::task::TaskTracker;

pub use self::file::{PluginFile, Wasm};
pub use self::grants::{Announcer, Installation, PluginGrants, listing_variables};

/// Serves one version of one plugin, under one set of grants. A change of either makes a new one,
/// and this one is dropped after its last call, so it may keep whatever should last until then.
///
/// No method may block its thread. Dropping a method's future cancels the call.
#[async_trait]
pub trait Backend: Send + Sync {
    async fn call_tool(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: &RawValue,
    ) -> Result<Output, CallError>;

    async fn list_resources(&self, call: Call<'_>, cursor: Option<&str>)
    -> Result<Page, CallError>;

    async fn read_resource(&self, call: Call<'_>, uri: &str) -> Result<Contents, CallError>;

    async fn get_prompt(
        &self,
        call: Call<'_>,
        name: &str,
        arguments: Vec<(String, String)>,
    ) -> Result<Conversation, CallError>;

    async fn complete(
        &self,
        call: Call<'_>,
        completion: Completion,
    ) -> Result<Vec<String>, CallError>;

    /// Has the plugin announce changes of a resource. Most do that unasked.
    async fn subscribe(&self, _call: Call<'_>, _uri: &str) -> Result<Subscription, CallError> {
        Ok(Box::pin(future::pending()))
    }
}

/// Lasts until it is dropped, and completes if the plugin has forgotten it.
pub type Subscription = Pin<Box<dyn Future<Output = ()> + Send>>;

/// Gets from a plugin's file to its [`Backend`].
#[async_trait]
pub trait Loader: Send + Sync {
    /// Asks a plugin what it offers. If it has to use its grants for that, `call_log` says how.
    async fn describe(
        &self,
        wasm: Wasm,
        grants: Arc<PluginGrants>,
        call_log: &CallLog,
    ) -> Result<Listing, LoadError>;

    /// Called for every plugin at start-up, so all real work waits for the first call.
    fn open(
        &self,
        file: PluginFile,
        listing: &Arc<Listing>,
        grants: Arc<PluginGrants>,
    ) -> Arc<dyn Backend>;

    /// Sets up what pays off only in a process that serves many calls.
    async fn warm_up(&self);
}

/// Keeps what loaders put in the cache within `limits.cache_size`.
pub trait CacheQuota: Send + Sync {
    /// Deletes files until the rest fit. That of the digest `newest` was just added.
    fn trim(&self, newest: Option<&str>);
}

/// One round of a request, on its way to a plugin.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub request: &'a Request,
    pub call_log: &'a CallLog,
    pub effect: Effect,
    /// Holds back the calls that have to follow this one. It is released once the plugin waits.
    pub lead: Option<&'a Lease>,
    /// Tracks work that can't be dropped at once. The call keeps its slot until that has ended.
    pub unfinished: &'a TaskTracker,
}

/// Why a file is not served. Reads on from "`plugin` did not load: ".
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    /// The file itself is at fault.
    #[error("{0}")]
    Rejected(String),
    /// The same file may fare better on another try, or with other settings.
    #[error("{0}")]
    Transient(String),
}
