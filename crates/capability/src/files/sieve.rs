//! Which entries of a folder a plugin may see. Most can be told by their name alone, and the
//! policy has the last word on all others.

use std::sync::Arc;

use cubby_platform::disk::DRAFT_PREFIX;

use super::fault::{Denied, Intent};
use super::names::{self, fold};
use super::policy::Policy;
use super::{markers, path};

#[derive(Clone)]
pub struct Sieve {
    pub folder: Arc<str>,
    /// The folder's own name, folded, if no rule tells its entries apart by their paths.
    ordinary_name: Option<String>,
    folded: String,
}

impl Sieve {
    pub fn new(policy: &Policy, folder: Arc<str>) -> Self {
        let is_ordinary = policy.goes_by_names_in(&folder);
        Self {
            ordinary_name: is_ordinary.then(|| fold(path::split(&folder).1)),
            folded: String::new(),
            folder,
        }
    }

    pub fn check(&mut self, policy: &Policy, name: &str) -> Result<(), Denied> {
        if !self.is_plainly_visible(name) {
            policy.check(path::join(&self.folder, name), Intent::Look)?;
        }
        Ok(())
    }

    fn is_plainly_visible(&mut self, name: &str) -> bool {
        let Some(folder) = self.ordinary_name.as_ref().filter(|_| name.is_ascii()) else {
            return false;
        };
        name.clone_into(&mut self.folded);
        self.folded.make_ascii_lowercase();
        !names::is_secret(folder, &self.folded)
            && !markers::may_hide(&self.folded)
            && !self.folded.contains(DRAFT_PREFIX)
    }
}
