//! Existing npm and PyPI servers: what they are called, what they need, and running the converters
//! in `sdk/` that make components of them.

mod converter;
mod package;
mod recipe;

pub use converter::{Built, Conversion, Converter, Installed, Request, Settings, Variable};
pub use package::{Ecosystem, Package};
pub use recipe::{Folder, FolderAccess, Key, Recipe, Setting};
