//! `cubby:plugin/context`: the request being served, and the way back to its client.

use cubby_config::PathGrant;
use cubby_model::text::shorten;
use cubby_model::{Level, ListKind, MAX_NOTICE_BYTES, Object, Progress, Request, Workspace};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker};

use super::bindings::cubby::plugin::{context, types};
use super::files::workspace_paths;
use super::{Capabilities, HasCapabilities, Served};

pub(super) fn link<T: HasCapabilities>(linker: &mut Linker<T>) -> Result<()> {
    types::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)?;
    context::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)
}

impl Capabilities {
    fn of_request<'a, T>(&'a self, read: impl FnOnce(&'a Request) -> Option<T>) -> Option<T> {
        read(&self.call.served.as_ref()?.request)
    }

    /// A plugin that finds no folders tries no path, so no other refusal would say why.
    fn note_a_missing_workspace(&self) {
        if let Some(served) = &self.call.served
            && served.grants.config.files.name_the_workspace()
            && let Err(why) = workspace_paths(&served.request.workspace)
        {
            self.call.log.refused(why.refusal());
        }
    }

    /// Plugins start a relative path from their first folder. Where that would be a project which
    /// is not known, the next folder must not take its place.
    fn stand_in_for_unknown_project(&self) -> Option<context::Folder> {
        let served = self.call.served.as_ref()?;
        let files = &served.grants.config.files;
        let first = files.write.iter().chain(&files.read).next()?;
        let is_unknown = matches!(served.request.workspace, Workspace::Unknown { .. });
        (is_unknown && matches!(first, PathGrant::Workspace(_))).then(|| context::Folder {
            path: "/${workspace}".to_owned(),
            writable: false,
        })
    }
}

impl types::Host for Capabilities {}

impl context::Host for Capabilities {
    fn request_id(&mut self) -> Result<String> {
        Ok(self
            .of_request(|request| Some(request.id.to_string()))
            .unwrap_or_default())
    }

    fn subject(&mut self) -> Result<Option<String>> {
        Ok(self
            .of_request(|request| request.caller.subject())
            .map(str::to_owned))
    }

    fn client_capabilities(&mut self) -> Result<String> {
        let Some(Served {
            request, grants, ..
        }) = &self.call.served
        else {
            return Ok("{}".to_owned());
        };
        let json = request
            .capabilities
            .as_deref()
            .map_or("{}", |json| json.get());
        let mut capabilities: Object = serde_json::from_str(json).unwrap_or_default();
        capabilities.retain(|name, _| match name.as_str() {
            "sampling" => grants.config.client.sampling,
            "roots" => grants.config.client.roots,
            _ => true,
        });
        Ok(serde_json::to_string(&capabilities)?)
    }

    fn meta(&mut self) -> Result<Option<String>> {
        self.call.log.saw_meta();
        Ok(self
            .of_request(|request| request.meta.as_ref())
            .map(ToString::to_string))
    }

    fn in_task(&mut self) -> Result<bool> {
        Ok(self
            .call
            .served
            .as_ref()
            .is_some_and(|served| served.request.in_task))
    }

    fn folders(&mut self) -> Result<Vec<context::Folder>> {
        let folders = self.files().files.folders();
        if folders.is_empty() {
            self.note_a_missing_workspace();
        }
        let folders = folders.into_iter().map(|folder| context::Folder {
            path: folder.path,
            writable: folder.writable,
        });
        let stand_in = self.stand_in_for_unknown_project();
        Ok(stand_in.into_iter().chain(folders).collect())
    }

    fn answer(&mut self, key: String) -> Result<Option<String>> {
        Ok(self
            .of_request(|request| request.round.answers.get(&key))
            .map(ToString::to_string))
    }

    fn resumed(&mut self) -> Result<Option<String>> {
        Ok(self.of_request(|request| request.round.resumed.clone()))
    }

    fn progress(&mut self, done: f64, total: Option<f64>, message: Option<String>) -> Result<()> {
        // JSON has no form for infinity or NaN.
        if let Some(sink) = self.of_request(|request| request.sink.as_ref())
            && done.is_finite()
        {
            sink.progress(Progress {
                done,
                total: total.filter(|total| total.is_finite()),
                message: message.map(|text| shorten(&text, MAX_NOTICE_BYTES).into_owned()),
            });
        }
        Ok(())
    }

    fn log(&mut self, level: context::Level, message: String) -> Result<()> {
        let level = match level {
            context::Level::Debug => Level::Debug,
            context::Level::Info => Level::Info,
            context::Level::Warning => Level::Warning,
            context::Level::Error => Level::Error,
        };
        self.call.log.logged(level, &message);
        if let Some(served) = &self.call.served
            && let Some(sink) = &served.request.sink
        {
            let message = shorten(&message, MAX_NOTICE_BYTES);
            sink.log(&served.grants.plugin, level, &message);
        }
        Ok(())
    }

    fn resource_updated(&mut self, uri: String) -> Result<()> {
        if let Some(served) = &self.call.served
            && uri.len() <= MAX_NOTICE_BYTES
        {
            served
                .grants
                .announcer
                .resource_updated(&served.request.caller, &uri);
        }
        Ok(())
    }

    fn list_changed(&mut self, which: context::Listing) -> Result<()> {
        if let Some(served) = &self.call.served {
            served.grants.announcer.list_changed(match which {
                context::Listing::Tools => ListKind::Tools,
                context::Listing::Resources => ListKind::Resources,
                context::Listing::Prompts => ListKind::Prompts,
            });
        }
        Ok(())
    }
}
