//! The adapter for `wasi:filesystem` 0.2 and `cubby:plugin/files`. It is linked by hand: wasmtime's
//! generated traits would tie the resources to its own types, and make every function async or none.

mod contract;
mod convert;
mod streams;
mod types;

use wasmtime::StoreContextMut;
use wasmtime::component::{
    Linker, LinkerInstance, Resource, ResourceTable, ResourceTableError, ResourceType,
};
use wasmtime_wasi::p2::IoError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::Files;
use super::descriptor::Descriptor;
use super::error::FileError;
use super::listing::Listing;

/// What [`link`] needs of a store's data.
pub struct FilesView<'a> {
    pub files: &'a Files,
    pub table: &'a mut ResourceTable,
}

enum Error {
    Guest(FileError),
    Trap(ResourceTableError),
}

impl<E: Into<FileError>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Guest(error.into())
    }
}

type View<T> = fn(&mut T) -> FilesView<'_>;

/// Defines both interfaces. A linker gives them to a guest that imports any 0.2 version.
pub fn link<T: Send + 'static>(linker: &mut Linker<T>, view: View<T>) -> wasmtime::Result<()> {
    link_types(&mut linker.instance("wasi:filesystem/types@0.2.12")?, view)?;
    linker
        .instance("wasi:filesystem/preopens@0.2.12")?
        .func_wrap(
            "get-directories",
            move |mut store: StoreContextMut<'_, T>, (): ()| {
                let root = view(store.data_mut()).table.push(Descriptor::root())?;
                Ok((vec![(root, "/")],))
            },
        )
}

fn link_types<T: Send + 'static>(
    types: &mut LinkerInstance<'_, T>,
    view: View<T>,
) -> wasmtime::Result<()> {
    macro_rules! inline {
        ($($name:literal => $method:ident($($arg:ident),*);)*) => {$(
            types.func_wrap($name, move |mut store: StoreContextMut<'_, T>, ($($arg,)*)| {
                let view = &mut view(store.data_mut());
                let outcome = view.$method($($arg),*);
                view.reply(outcome)
            })?;
        )*};
    }
    macro_rules! waiting {
        ($($name:literal => $method:ident($($arg:ident),*);)*) => {$(
            types.func_wrap_async($name, move |mut store: StoreContextMut<'_, T>, ($($arg,)*)| {
                Box::new(async move {
                    let view = &mut view(store.data_mut());
                    let outcome = view.$method($($arg),*).await;
                    view.reply(outcome)
                })
            })?;
        )*};
    }

    link_resource::<T, Descriptor>(types, "descriptor", view)?;
    link_resource::<T, Listing>(types, "directory-entry-stream", view)?;
    inline! {
        "[method]descriptor.read-via-stream" => read_via_stream(fd, offset);
        "[method]descriptor.write-via-stream" => write_via_stream(fd, offset);
        "[method]descriptor.append-via-stream" => append_via_stream(fd);
        "[method]descriptor.advise" => advise(fd, offset, length, advice);
        "[method]descriptor.get-flags" => get_flags(fd);
        "[method]descriptor.get-type" => get_type(fd);
        "[method]descriptor.set-size" => set_size(fd, size);
        "[method]descriptor.set-times" => set_times(fd, accessed, modified);
        "[method]descriptor.set-times-at" => set_times_at(fd, flags, path, accessed, modified);
        "[method]descriptor.read" => read(fd, length, offset);
        "[method]descriptor.write" => write(fd, bytes, offset);
        "[method]descriptor.sync" => sync(fd);
        "[method]descriptor.sync-data" => sync(fd);
        "[method]descriptor.read-directory" => read_directory(fd);
        "[method]descriptor.stat" => stat(fd);
        "[method]descriptor.stat-at" => stat_at(fd, flags, path);
        "[method]descriptor.metadata-hash" => metadata_hash(fd);
        "[method]descriptor.metadata-hash-at" => metadata_hash_at(fd, flags, path);
        "[method]descriptor.open-at" => open_at(fd, path_flags, path, how, flags);
        "[method]descriptor.readlink-at" => readlink_at(fd, path);
        "[method]descriptor.create-directory-at" => create_directory_at(fd, path);
        "[method]descriptor.remove-directory-at" => remove_directory_at(fd, path);
        "[method]descriptor.unlink-file-at" => unlink_file_at(fd, path);
        "[method]directory-entry-stream.read-directory-entry" => read_directory_entry(listing);
    }
    waiting! {
        "[method]descriptor.symlink-at" => symlink_at(fd, target, path);
        "[method]descriptor.link-at" => link_at(fd, flags, from, to_fd, to);
        "[method]descriptor.rename-at" => rename_at(fd, from, to_fd, to);
    }
    types.func_wrap(
        "[method]descriptor.is-same-object",
        move |mut store: StoreContextMut<'_, T>, (one, other)| match view(store.data_mut())
            .is_same_object(one, other)
        {
            Err(Error::Trap(trap)) => Err(trap.into()),
            outcome => Ok((outcome.unwrap_or(false),)),
        },
    )?;
    types.func_wrap(
        "filesystem-error-code",
        move |mut store: StoreContextMut<'_, T>, (error,): (Resource<IoError>,)| {
            let error = view(store.data_mut()).table.get(&error)?;
            Ok((error.downcast_ref::<ErrorCode>().copied(),))
        },
    )
}

fn link_resource<T: 'static, R: 'static>(
    types: &mut LinkerInstance<'_, T>,
    name: &str,
    view: View<T>,
) -> wasmtime::Result<()> {
    types.resource(name, ResourceType::host::<R>(), move |mut store, rep| {
        view(store.data_mut())
            .table
            .delete(Resource::<R>::new_own(rep))?;
        Ok(())
    })
}

impl FilesView<'_> {
    fn reply<R>(&self, outcome: Result<R, Error>) -> wasmtime::Result<(Result<R, ErrorCode>,)> {
        Ok((match outcome {
            Ok(value) => Ok(value),
            Err(Error::Guest(error)) => {
                Err(convert::error_code(self.files.filesystem().report(error)))
            }
            Err(Error::Trap(trap)) => return Err(trap.into()),
        },))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guest_of_any_0_2_version_links() {
        let engine = wasmtime::Engine::default();
        let mut linker = wasmtime::component::Linker::new(&engine);
        fn view((files, table): &mut (Files, ResourceTable)) -> FilesView<'_> {
            FilesView { files, table }
        }
        link(&mut linker, view).unwrap();
        for (version, links) in [
            ("0.2.0", true),
            ("0.2.6", true),
            ("0.2.99", true),
            ("0.3.0", false),
        ] {
            let text = format!(
                r#"(component (import "wasi:filesystem/types@{version}"
                (instance (export "descriptor" (type (sub resource))))))"#
            );
            let guest = wasmtime::component::Component::new(&engine, wat::parse_str(text).unwrap());
            assert_eq!(
                linker.instantiate_pre(&guest.unwrap()).is_ok(),
                links,
                "{version}"
            );
        }
    }
}
