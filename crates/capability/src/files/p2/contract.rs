//! The functions of `cubby:plugin/files`.

use cubby_model::Exceeded;
use cubby_platform::fs::FileKind;

use super::FilesView;
use crate::bindings::cubby::plugin::files::{Error, Kind, Listing};
use crate::files::error::{ErrorCode, FileError};
use crate::files::filesystem::GuestPath;

/// Keeps an offset within 32 bits. No plugin could take more.
const MAX_LISTING_BYTES: u64 = 3 << 30;

impl FilesView<'_> {
    /// It traps once the entries take more than the plugin's own `memory`.
    pub async fn list_folder(
        self,
        path: &str,
        with_sizes: bool,
        memory: u64,
    ) -> wasmtime::Result<Result<Listing, Error>> {
        let (filesystem, limit) = (self.files.filesystem(), memory.min(MAX_LISTING_BYTES));
        let entries = match filesystem.list(from_root(path), with_sizes, limit).await {
            Ok(entries) => entries.ok_or(Exceeded::Memory(memory))?,
            Err(error) => return Ok(Err(self.report(error))),
        };
        let mut names = String::new();
        let ends = entries.iter().map(|entry| {
            names.push_str(&entry.name);
            names.len() as u32
        });
        let kinds = entries.iter().map(|entry| match entry.kind {
            FileKind::File => Kind::File,
            FileKind::Directory => Kind::Folder,
            FileKind::Symlink => Kind::Link,
            _ => Kind::Other,
        });
        let sizes = entries.iter().filter(|_| with_sizes).map(|it| it.size);
        let (ends, kinds, sizes) = (ends.collect(), kinds.collect(), sizes.collect());
        Ok(Ok(Listing {
            names,
            ends,
            kinds,
            sizes,
        }))
    }

    pub fn real_path(self, path: &str) -> Result<String, Error> {
        let real = self.files.filesystem().real_path(from_root(path));
        real.map_err(|error| self.report(error))
    }

    fn report(&self, error: FileError) -> Error {
        match self.files.filesystem().report(error) {
            ErrorCode::NoEntry => Error::NotFound,
            ErrorCode::NotDirectory => Error::NotAFolder,
            ErrorCode::Access | ErrorCode::NotPermitted => Error::Denied,
            ErrorCode::Loop => Error::Other("Too many levels of symbolic links".to_owned()),
            other => Error::Other(other.to_string()),
        }
    }
}

fn from_root(path: &str) -> GuestPath<'_> {
    let path = match path.trim_start_matches('/') {
        "" if !path.is_empty() => ".",
        relative => relative,
    };
    GuestPath { base: "/", path }
}
