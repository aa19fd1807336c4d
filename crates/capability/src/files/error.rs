//! The ways in which a file operation fails, and the words for those that are refusals.

use cubby_model::Refusal;
pub use cubby_platform::fs::ErrorCode;

use super::grants::NoWorkspace;
use super::names::{self, fold};
use super::policy::Policy;
use super::{markers, path};

pub type Result<T> = std::result::Result<T, FileError>;

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// For the guest alone.
    #[error(transparent)]
    Code(#[from] ErrorCode),
    /// `Access` for the guest, and an explanation for the model.
    #[error(transparent)]
    Denied(#[from] Denied),
}

#[derive(Debug, thiserror::Error)]
#[error("the disk did not take the files that it renamed ({0}), so a crash may undo that")]
pub struct NotSynced(pub(super) ErrorCode);

/// What a path is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// To learn whether it is there, and what it is.
    Look,
    Read,
    Write,
    /// To add it to its folder, or take it out.
    Arrange,
}

impl Intent {
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Arrange)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Denial {
    NotGranted,
    ReadOnlyGrant,
    Secret,
    Obeyed,
    Hidden,
    ReadOnlyCall,
    Own,
    ProjectFile,
    System,
    Special,
    Pinned,
    HoldsProtected,
    StrayLink,
    LinkAcrossGrants,
    OtherOwner,
}

#[derive(Debug, thiserror::Error)]
#[error("access to {path} is denied")]
pub struct Denied {
    pub path: String,
    pub intent: Intent,
    pub denial: Denial,
}

impl Denied {
    pub fn new(path: impl Into<String>, intent: Intent, denial: Denial) -> Self {
        Self {
            path: path.into(),
            intent,
            denial,
        }
    }

    /// Made without a look at the disk, so it is the same whether or not the path exists.
    pub fn refusal(&self, policy: &Policy) -> Refusal {
        let (verb, flag) = match self.intent {
            Intent::Look | Intent::Read => ("read", "--read"),
            Intent::Write => ("write", "--write"),
            Intent::Arrange => ("create, move or remove", "--write"),
        };
        let action = format!("{verb} {}", self.path);
        let allowable = |aside: &str| {
            let action = format!("{action}{aside}");
            if policy.is_in_caller_folders(&self.path) {
                let why = "Each caller has a folder of their own there, and a grant for this path would open it to all of them.";
                return Refusal::never(action, why);
            }
            Refusal::allowable(action, flag, self.path_to_grant(policy))
        };
        let why = match self.denial {
            Denial::NotGranted if policy.is_outside_its_project(&self.path) => {
                "A project's plugin can reach nothing outside that project."
            }
            Denial::NotGranted | Denial::ReadOnlyGrant => {
                return match policy.no_workspace() {
                    Some(why @ NoWorkspace::Unknown { .. }) => why.refusal(),
                    Some(why) => allowable(&format!(" (${{workspace}} has no value: {why})")),
                    None => allowable(""),
                };
            }
            Denial::Secret | Denial::Obeyed if policy.is_projects() => {
                "It may hold secrets, or other programs obey it, and a project's file can't lift that protection."
            }
            Denial::Secret => return allowable(", which is hidden as it may hold secrets"),
            Denial::Obeyed => return allowable(", which is read-only as other programs obey it"),
            Denial::Hidden => "A `hide` pattern of this plugin in cubby.toml covers it.",
            Denial::ReadOnlyCall => {
                "This call may only read: it is a resource, a prompt, a completion or a tool that says it only reads."
            }
            Denial::Own => "No plugin can reach cubby's own files.",
            Denial::ProjectFile => "No plugin can change the file that names a project's plugins.",
            Denial::System => "No plugin can reach /proc, /sys or /dev.",
            Denial::Special => "No plugin can open a FIFO, a socket or a device.",
            Denial::Pinned => {
                "It is a granted folder, or on the way to a grant or to cubby's own files, so it has to stay as it is."
            }
            Denial::HoldsProtected => {
                "A folder can't be moved or linked to if anything in it is hidden, is read-only or leads out of the grant, now or afterwards."
            }
            Denial::StrayLink => {
                "A link can be made or moved only if it leads to a writable path in the same grant, and has no `..` that leaves what is moved."
            }
            Denial::LinkAcrossGrants => "All hard links to a file have to stay in one grant.",
            Denial::OtherOwner => {
                "A file that took its place could not have its owner and group, so it can only be written in place."
            }
        };
        Refusal::never(action, why)
    }

    /// The path itself, or its folder where that is what changes: the name may be that of a
    /// temporary file, which the next try would not use.
    fn path_to_grant(&self, policy: &Policy) -> &str {
        let folder = path::parent(&self.path);
        let (folded, start) = (fold(&self.path), fold(folder).len());
        let must_be_named = names::has_secret(&folded, start)
            || names::has_obeyed(&folded, start)
            || policy.is_pinned(&self.path)
            || policy.is_link_target(&self.path)
            || markers::protects_name(&self.path);
        if self.intent == Intent::Arrange && !must_be_named && folder != "/" {
            folder
        } else {
            &self.path
        }
    }
}

impl From<std::io::Error> for FileError {
    fn from(error: std::io::Error) -> Self {
        Self::Code(error.into())
    }
}
