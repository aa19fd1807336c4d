//! The request being served.

pub use crate::bindings::context::{Folder, Level, Listing};
use crate::{Error, Result, Stop, Value, host::context as host};

/// The id that the audit log has for this request.
pub fn request_id() -> String {
    host::request_id()
}

/// A stable id of the authenticated caller; none on a local connection.
pub fn subject() -> Option<String> {
    host::subject()
}

/// The client's MCP capabilities, less those that this plugin is not granted.
pub fn client_capabilities() -> Result<Value> {
    Ok(serde_json::from_str(&host::client_capabilities())?)
}

/// The request's `_meta`, less the protocol's own keys.
pub fn meta() -> Result<Option<Value>> {
    Ok(host::meta()
        .as_deref()
        .map(serde_json::from_str)
        .transpose()?)
}

/// The folders and files that this call may read and write, at their real paths.
pub fn folders() -> Vec<Folder> {
    host::folders()
}

/// Whether this call runs as a task.
pub fn in_task() -> bool {
    host::in_task()
}

/// Goes on only in a task. Otherwise `?` has the host start the call again as one, with the answers so far.
pub fn require_task() -> Result<()> {
    if in_task() {
        Ok(())
    } else {
        Err(Error(Stop::NeedsTask))
    }
}

/// What the last round gave to [`Error::resume_with`].
pub fn resumed() -> Option<String> {
    host::resumed()
}

/// Says how far the call has come. `done` has to grow from one report to the next.
pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
    host::progress(done, total, message);
}

/// Writes to the plugin's log, and to the client if it listens at `level`.
pub fn log(level: Level, message: &str) {
    host::log(level, message);
}

/// Tells this caller's subscribers that one of the plugin's resources changed.
pub fn resource_updated(uri: &str) {
    host::resource_updated(uri);
}

/// Has the host make a list again and tell its clients.
pub fn list_changed(which: Listing) {
    host::list_changed(which);
}
