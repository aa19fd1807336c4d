//! What `${workspace}` stands for: a local client's roots, else the working directory.

use std::path::PathBuf;

use cubby_model::{Caller, Request, Workspace};
use serde_json::Value;
use serde_json::value::RawValue;
use url::Url;

use super::exchange::Exchange;

impl Exchange {
    /// The client's name in `cubby setup`, if it may have started cubby in another project's folder.
    pub fn doubts_its_project(&self) -> Option<&'static str> {
        let name = self.client.profile?.hides_project;
        name.filter(|_| !self.server.is_in_project)
    }

    /// As far as it is known before the client is asked.
    pub fn workspace(&self) -> Workspace {
        if self.peer.caller != Caller::Local {
            return Workspace::None;
        }
        if !self.client.offers.roots {
            return match self.doubts_its_project() {
                Some(client) => Workspace::Unknown { client },
                None => Workspace::WorkingDirectory,
            };
        }
        let session = self.peer.session.as_ref();
        let session = session.filter(|_| !self.client.revision.is_stateless());
        let known = session.and_then(|session| session.state.lock().workspace.clone());
        known.unwrap_or(Workspace::Unasked)
    }
}

pub fn set_roots(request: &mut Request, roots: Vec<PathBuf>) {
    if request.workspace == Workspace::Unasked {
        request.workspace = if roots.is_empty() {
            Workspace::WorkingDirectory
        } else {
            Workspace::Roots(roots.into())
        };
    }
}

/// The folders in an answer to `roots/list`.
pub fn folders(answer: &RawValue) -> Vec<PathBuf> {
    let answer: Value = serde_json::from_str(answer.get()).unwrap_or_default();
    let roots = answer["roots"].as_array().into_iter().flatten();
    roots
        .filter_map(|root| folder(root["uri"].as_str()?))
        .collect()
}

fn folder(uri: &str) -> Option<PathBuf> {
    // Cursor sends bare paths.
    if uri.starts_with('/') {
        return Some(uri.into());
    }
    let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
    url.to_file_path().ok()
}
