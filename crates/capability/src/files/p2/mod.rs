//! The adapter for `wasi:filesystem` 0.2 and `cubby:plugin/files`. It is linked by hand: wasmtime's
//! generated traits would tie the resources to its own types, and make every function async or none.

mod contract;
mod convert;
mod streams;
mod types;

use std::sync::Arc;

use cubby_platform::fs::Metadata;
use futures::future::BoxFuture;
use wasmtime::component::{ComponentNamedList, Lift, Linker, LinkerInstance, Lower};
use wasmtime::component::{Resource, ResourceTable, ResourceTableError, ResourceType};
use wasmtime_wasi::p2::IoError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

use super::Files;
use super::descriptor::Descriptor;
use super::error::FileError;
use super::filesystem::{Filesystem, GuestPath};
use super::listing::Listing;
use super::open_file::OpenFile;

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

type Fd = Resource<Descriptor>;
type View<T> = fn(&mut T) -> FilesView<'_>;

/// Defines both interfaces. A linker gives them to a guest that imports any 0.2 version.
pub fn link<T: Send + 'static>(linker: &mut Linker<T>, view: View<T>) -> wasmtime::Result<()> {
    let mut preopens = linker.instance("wasi:filesystem/preopens@0.2.12")?;
    preopens.func_wrap("get-directories", move |mut store, ()| {
        let root = view(store.data_mut()).table.push(Descriptor::root())?;
        Ok((vec![(root, "/")],))
    })?;
    let mut instance = linker.instance("wasi:filesystem/types@0.2.12")?;
    instance.func_wrap("filesystem-error-code", move |mut store, (error,)| {
        let error: &IoError = view(store.data_mut()).table.get(&error)?;
        Ok((error.downcast_ref::<ErrorCode>().copied(),))
    })?;
    let name = "[method]descriptor.is-same-object";
    instance.func_wrap(name, move |mut store, (one, other)| {
        let view = view(store.data_mut());
        let id = |fd| view.metadata(fd).map(|metadata| metadata.id);
        match id(&one).and_then(|one| Ok(one == id(&other)?)) {
            Err(Error::Trap(trap)) => Err(trap.into()),
            outcome => Ok((outcome.unwrap_or(false),)),
        }
    })?;
    let mut types = Interface { instance, view };
    types.resource::<Descriptor>("descriptor")?;
    types.resource::<Listing>("directory-entry-stream")?;
    types::link_descriptor(&mut types)?;
    types::link_paths(&mut types)
}

/// Defines functions that can fail with an `error-code`.
struct Interface<'a, T: 'static> {
    instance: LinkerInstance<'a, T>,
    view: View<T>,
}

impl<T: Send + 'static> Interface<'_, T> {
    fn resource<R: 'static>(&mut self, name: &str) -> wasmtime::Result<()> {
        let (view, host_type) = (self.view, ResourceType::host::<R>());
        self.instance
            .resource(name, host_type, move |mut store, rep| {
                let table = view(store.data_mut()).table;
                Ok(table.delete(Resource::<R>::new_own(rep)).map(drop)?)
            })
    }

    fn method<P: ComponentNamedList + Lift + 'static, R: Lower + 'static>(
        &mut self,
        name: &str,
        body: fn(&mut FilesView, P) -> Result<R, Error>,
    ) -> wasmtime::Result<()> {
        self.function(&format!("[method]descriptor.{name}"), body)
    }

    fn function<P: ComponentNamedList + Lift + 'static, R: Lower + 'static>(
        &mut self,
        name: &str,
        body: fn(&mut FilesView, P) -> Result<R, Error>,
    ) -> wasmtime::Result<()> {
        let view = self.view;
        self.instance.func_wrap(name, move |mut store, params| {
            let mut view = view(store.data_mut());
            let outcome = body(&mut view, params);
            view.reply(outcome)
        })
    }

    fn async_method<P: ComponentNamedList + Lift + 'static>(
        &mut self,
        name: &str,
        body: fn(FilesView<'_>, P) -> BoxFuture<'_, Result<(), Error>>,
    ) -> wasmtime::Result<()> {
        let (name, view) = (format!("[method]descriptor.{name}"), self.view);
        (self.instance).func_wrap_async(&name, move |mut store, params| {
            Box::new(async move {
                let outcome = body(view(store.data_mut()), params).await;
                view(store.data_mut()).reply(outcome)
            })
        })
    }
}

impl<'a> FilesView<'a> {
    fn fs(&self) -> &'a Filesystem {
        self.files.filesystem()
    }

    fn get(&self, fd: &Fd) -> Result<&Descriptor, Error> {
        self.table.get(fd).map_err(Error::Trap)
    }

    fn push<R: Send + 'static>(&mut self, resource: R) -> Result<Resource<R>, Error> {
        self.table.push(resource).map_err(Error::Trap)
    }

    fn file(&self, fd: &Fd) -> Result<&Arc<OpenFile>, Error> {
        Ok(self.get(fd)?.file()?)
    }

    fn metadata(&self, fd: &Fd) -> Result<Metadata, Error> {
        Ok(self.fs().metadata(self.get(fd)?)?)
    }

    /// It takes a `String`, from which each method infers the type of its parameter.
    #[allow(clippy::ptr_arg)]
    fn at<'b>(&'b self, fd: &Fd, path: &'b String) -> Result<GuestPath<'b>, Error> {
        Ok(self.get(fd)?.place(path)?)
    }

    fn reply<R>(&self, outcome: Result<R, Error>) -> wasmtime::Result<(Result<R, ErrorCode>,)> {
        Ok((match outcome {
            Ok(value) => Ok(value),
            Err(Error::Guest(error)) => Err(convert::error_code(self.fs().report(error))),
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
