//! Calls a component that exports interfaces of `cubby:plugin`.

use cubby_capability::bindings::cubby::plugin::types;
use cubby_capability::bindings::exports::cubby::plugin::{
    about, completions, prompts, resources, tools,
};
use cubby_model::{CallError, Completion, Contents, Conversation, Listing, Output, Page, Target};
use serde_json::value::RawValue;
use wasmtime::Store;
use wasmtime::component::{
    Component, ComponentExportIndex, ComponentNamedList, Instance, Lift, Lower,
};

use super::error::RunError;
use super::instance::{Guest, Run};
use super::lift::{Checked, Reader};

/// A plugin's own answer, or why it gave none.
pub type Answer<T> = Result<Result<T, CallError>, RunError>;

type Export = Option<ComponentExportIndex>;

/// Where each function of the contract is, if the component has it.
pub(super) struct Exports {
    describe: Export,
    list_tools: Export,
    call_tool: Export,
    list_templates: Export,
    list_resources: Export,
    read_resource: Export,
    list_prompts: Export,
    get_prompt: Export,
    complete: Export,
}

impl Exports {
    pub(super) fn of(component: &Component) -> Self {
        let find = |interface: &str, function: &str| {
            let interface = component
                .get_export_index(None, format!("cubby:plugin/{interface}@0.1.0").as_str())?;
            component.get_export_index(Some(&interface), function)
        };
        Self {
            describe: find("about", "describe"),
            list_tools: find("tools", "list-tools"),
            call_tool: find("tools", "call-tool"),
            list_templates: find("resources", "list-templates"),
            list_resources: find("resources", "list-resources"),
            read_resource: find("resources", "read-resource"),
            list_prompts: find("prompts", "list-prompts"),
            get_prompt: find("prompts", "get-prompt"),
            complete: find("completions", "complete"),
        }
    }
}

impl Run {
    pub(super) async fn describe_by_contract(self) -> Result<Listing, RunError> {
        let exports = &self.code.clone().exports;
        let (manifest, tools, templates, prompts) = self
            .in_instance(async |store, instance| {
                let manifest: Option<about::Manifest> =
                    ask(store, instance, exports.describe).await?;
                let tools: Option<Vec<tools::Tool>> =
                    ask(store, instance, exports.list_tools).await?;
                let templates: Option<Vec<types::Link>> =
                    ask(store, instance, exports.list_templates).await?;
                let prompts: Option<Vec<prompts::Prompt>> =
                    ask(store, instance, exports.list_prompts).await?;
                Ok((manifest, tools, templates, prompts))
            })
            .await?;
        let mut reader = Reader::new(Listing::MAX_BYTES);
        let mut unserved = Vec::new();
        let listing = (|| {
            Ok(Listing {
                manifest: reader.read(manifest)?.unwrap_or_default(),
                tools: reader.read_each(tools, "tool", |tool| &tool.label, &mut unserved)?,
                templates: reader.read_each(
                    templates,
                    "template",
                    |link| &link.label,
                    &mut unserved,
                )?,
                prompts: reader.read_each(
                    prompts,
                    "prompt",
                    |prompt| &prompt.label,
                    &mut unserved,
                )?,
                has_resources: exports.read_resource.is_some(),
                has_completions: exports.complete.is_some(),
                unserved,
                ..Listing::default()
            })
        })();
        listing.map_err(|fault| match fault {
            RunError::Exceeded(_) => RunError::Malformed("its listing is larger than 4 MiB".into()),
            other => other,
        })
    }

    pub(super) async fn call_by_contract(self, name: &str, arguments: &RawValue) -> Answer<Output> {
        let export = self.code.exports.call_tool;
        self.request::<_, tools::Output>(export, (name, arguments.get()))
            .await
    }

    pub async fn list_resources(self, cursor: Option<String>) -> Answer<Page> {
        let export = self.code.exports.list_resources;
        self.request::<_, resources::Page>(export, (cursor,)).await
    }

    pub async fn read_resource(self, uri: String) -> Answer<Contents> {
        let export = self.code.exports.read_resource;
        self.request::<_, resources::Contents>(export, (uri,)).await
    }

    pub async fn get_prompt(
        self,
        name: String,
        arguments: Vec<(String, String)>,
    ) -> Answer<Conversation> {
        let export = self.code.exports.get_prompt;
        self.request::<_, prompts::Conversation>(export, (name, arguments))
            .await
    }

    pub async fn complete(self, completion: Completion) -> Answer<Vec<String>> {
        let Completion {
            target,
            argument,
            typed,
            chosen,
        } = completion;
        let target = match target {
            Target::Prompt(name) => completions::Target::Prompt(name),
            Target::Template(uri) => completions::Target::Template(uri),
        };
        let export = self.code.exports.complete;
        self.request::<_, Vec<String>>(export, (target, argument, typed, chosen))
            .await
    }

    async fn request<P, R>(self, export: Export, parameters: P) -> Answer<R::Model>
    where
        P: ComponentNamedList + Lower + Send + Sync,
        R: Checked + Lift + Send + Sync + 'static,
    {
        let export =
            export.ok_or_else(|| RunError::Rejected("it does not serve such requests".into()))?;
        let mut reader = Reader::new(self.bounds.result_size);
        let answer: Result<R, types::Stop> = self
            .in_instance(async |store, instance| invoke(store, instance, export, parameters).await)
            .await?;
        Ok(match answer {
            Ok(value) => Ok(reader.read(value)?),
            Err(stop) => Err(reader.read(stop)?),
        })
    }
}

async fn ask<R>(
    store: &mut Store<Guest>,
    instance: Instance,
    export: Export,
) -> wasmtime::Result<Option<R>>
where
    R: Lift + Send + Sync + 'static,
{
    match export {
        Some(export) => invoke(store, instance, export, ()).await.map(Some),
        None => Ok(None),
    }
}

async fn invoke<P, R>(
    store: &mut Store<Guest>,
    instance: Instance,
    export: ComponentExportIndex,
    parameters: P,
) -> wasmtime::Result<R>
where
    P: ComponentNamedList + Lower + Send + Sync,
    R: Lift + Send + Sync + 'static,
{
    let function = instance.get_typed_func::<P, (R,)>(&mut *store, export)?;
    Ok(function.call_async(store, parameters).await?.0)
}
