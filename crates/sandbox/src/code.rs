//! A compiled component, linked and ready to be instantiated.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use cubby_model::{Json, Listing, Output};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ComponentExportIndex, InstancePre, Linker};

use super::contract::{Answer, Exports};
use super::error::RunError;
use super::instance::{Guest, Run};
use super::plain::{Docs, Functions};
use super::runtime::Runtime;

pub struct Code {
    pub(super) runtime: Arc<Runtime>,
    pub(super) pre: InstancePre<Guest>,
    pub(super) exports: Exports,
    /// Some for a component that exports nothing of the contract.
    functions: Option<Functions>,
    /// How many tries in a row have given no spare instance.
    pub(super) spare_misses: AtomicU32,
}

impl Code {
    pub(super) fn link(
        runtime: Arc<Runtime>,
        linker: &Linker<Guest>,
        component: &Component,
    ) -> Result<Self, RunError> {
        let pre = linker
            .instantiate_pre(component)
            .map_err(|error| RunError::Rejected(unlinkable(component, &error)))?;
        let ty = component.component_type();
        let mut contract = ty
            .exports(component.engine())
            .map(|it| it.0)
            .filter(|name| name.starts_with("cubby:plugin/"));
        let functions = match contract.next() {
            None => Some(Functions::of(component)),
            Some(name) if name.contains("@0.1.") => None,
            Some(name) => {
                return Err(RunError::Rejected(format!(
                    "it exports {name}, and this cubby knows 0.1. Upgrade cubby"
                )));
            }
        };
        drop(contract);
        Ok(Self {
            runtime,
            exports: Exports::of(component),
            functions,
            pre,
            spare_misses: 0.into(),
        })
    }

    /// Some for a WASI command.
    pub(super) fn main(&self) -> Option<ComponentExportIndex> {
        self.functions.as_ref()?.main()
    }
}

fn unlinkable(component: &Component, error: &wasmtime::Error) -> String {
    let engine = component.engine();
    let ty = component.component_type();
    let needs_code = |item: &ComponentItem| match item {
        ComponentItem::ComponentInstance(interface) => interface
            .exports(engine)
            .any(|(_, member)| !matches!(member.ty, ComponentItem::Type(_))),
        other => !matches!(other, ComponentItem::Type(_)),
    };
    let missing = ty
        .imports(engine)
        .filter(|(name, import)| needs_code(&import.ty) && !cubby_capability::provides(name));
    let missing = match Vec::from_iter(missing.map(|it| it.0)).join(", ") {
        names if names.is_empty() => format!("{error:#}"),
        names => names,
    };
    format!(
        "it has imports that cubby lacks: {missing}. cubby provides WASI 0.2, wasi:config, wasi:tls and cubby:plugin. \
         Build it without the others, or plug in components that export them, as `wac plug` does"
    )
}

impl Run {
    pub async fn describe(self, docs: &Docs) -> Result<Listing, RunError> {
        match &self.code.functions {
            Some(functions) => functions.listing(docs),
            None => self.describe_by_contract().await,
        }
    }

    pub async fn call_tool(self, name: String, arguments: Json) -> Answer<Output> {
        match &self.code.clone().functions {
            Some(functions) => Box::pin(self.call_function(functions, &name, &arguments)).await,
            None => self.call_by_contract(&name, &arguments).await,
        }
    }
}
