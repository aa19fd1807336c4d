//! Serves the exported functions of a component that knows nothing of cubby, as tools.

mod docs;
pub mod json;
pub mod shape;

use cubby_model::{
    CallError, Content, Effect, Exceeded, Label, Listing, Manifest, Output, TaskSupport, Tool,
};
use itertools::Itertools;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};
use wasmtime::component::types::{ComponentFunc, ComponentItem};
use wasmtime::component::{Component, ComponentExportIndex, Val};

pub use docs::Docs;

use self::json::Typed;
use self::shape::{Budget, Shape};
use crate::contract::Answer;
use crate::error::RunError;
use crate::instance::Run;

/// A component's functions, by the names of their tools.
#[derive(Default)]
pub(super) struct Functions {
    served: Vec<Function>,
    unserved: Vec<String>,
    budget: Budget,
    main: Option<ComponentExportIndex>,
}

struct Function {
    tool_name: String,
    interface: Option<String>,
    name: String,
    export: ComponentExportIndex,
    /// A record with a field for each parameter.
    parameters: Shape,
    result: Option<Shape>,
}

impl Functions {
    pub(super) fn of(component: &Component) -> Self {
        let mut functions = Self::default();
        let engine = component.engine();
        for (name, export) in component.component_type().exports(engine) {
            match export.ty {
                ComponentItem::ComponentFunc(function) => {
                    functions.add(component, None, name, &function)
                }
                ComponentItem::ComponentInstance(interface) => {
                    for (member, export) in interface.exports(engine) {
                        if let ComponentItem::ComponentFunc(function) = export.ty {
                            functions.add(component, Some(name), member, &function);
                        }
                    }
                }
                _ => {}
            }
        }
        functions.qualify_shared_names();
        functions
    }

    fn add(
        &mut self,
        component: &Component,
        interface: Option<&str>,
        name: &str,
        ty: &ComponentFunc,
    ) {
        // Toolchains leave these behind once they have taken their snapshot.
        if matches!(
            (interface, name),
            (Some("exports"), "init") | (None, "wizer-initialize")
        ) {
            return;
        }
        let parent = interface.and_then(|interface| component.get_export_index(None, interface));
        let export = component
            .get_export_index(parent.as_ref(), name)
            .ok_or("it can't be found");
        if interface.is_some_and(|it| it.starts_with("wasi:cli/run@0.2.")) {
            self.main = export.ok();
            return;
        }
        let signature = Shape::of_function(ty, &mut self.budget);
        match signature.and_then(|signature| Ok((signature, export?))) {
            Ok(((parameters, result), export)) => self.served.push(Function {
                tool_name: name.to_owned(),
                interface: interface.map(|interface| short_name(interface).to_owned()),
                name: name.to_owned(),
                export,
                parameters,
                result,
            }),
            Err(why) => self.unserved.push(format!("function {name:?}: {why}")),
        }
    }

    fn qualify_shared_names(&mut self) {
        let counts = self.served.iter().counts_by(|it| it.name.clone());
        for function in &mut self.served {
            if let Some(interface) = &function.interface
                && counts[&function.name] > 1
            {
                function.tool_name = format!("{interface}_{}", function.name);
            }
        }
    }

    /// The `main` of a command. One that has functions for tools is served by those.
    pub(super) fn main(&self) -> Option<ComponentExportIndex> {
        self.main.filter(|_| self.served.is_empty())
    }

    pub(super) fn listing(&self, docs: &Docs) -> Result<Listing, RunError> {
        if self.served.is_empty() && self.unserved.is_empty() {
            return Err(RunError::Rejected("it exports no functions".into()));
        }
        Ok(Listing {
            manifest: Manifest {
                description: docs.of_component(),
                ..Manifest::default()
            },
            tools: self
                .served
                .iter()
                .map(|function| function.tool(docs))
                .collect(),
            unserved: self.unserved.clone(),
            ..Listing::default()
        })
    }
}

/// `weather` of `example:forecast/weather@1.0.0`.
fn short_name(interface: &str) -> &str {
    let unversioned = interface.split('@').next().unwrap_or_default();
    unversioned.rsplit('/').next().unwrap_or_default()
}

impl Function {
    fn tool(&self, docs: &Docs) -> Tool {
        let raw = |schema: Value| to_raw_value(&schema).expect("a JSON value can be written");
        let description = docs.of_function(self.interface.as_deref(), &self.name);
        Tool {
            label: Label {
                name: self.tool_name.clone(),
                description: description
                    .or_else(|| Some(format!("Calls the function `{}`.", self.name))),
                ..Label::default()
            },
            // It has not said that it does less.
            effect: Effect::Overwrites,
            input_schema: raw(self.parameters.schema()),
            output_schema: match self.success() {
                None | Some(Shape::String) => None,
                Some(record @ Shape::Record(_)) => Some(raw(record.schema())),
                Some(other) => Some(raw(json!({
                    "type": "object",
                    "properties": { "result": other.schema() },
                    "required": ["result"],
                }))),
            },
            task: TaskSupport::Never,
        }
    }

    /// What it returns when it does not fail.
    fn success(&self) -> Option<&Shape> {
        match self.result.as_ref()? {
            Shape::Result(ok, _) => ok.as_deref(),
            other => Some(other),
        }
    }

    fn output(&self, returned: Option<Val>) -> Output {
        let value = match (returned, &self.result) {
            (Some(Val::Result(Err(error))), Some(Shape::Result(_, shape))) => {
                return Output::error(match (error.map(|it| *it), shape) {
                    (Some(Val::String(message)), _) => message,
                    (Some(error), Some(shape)) => Typed(&error, shape).to_string(),
                    _ => format!("{} failed, and gave no reason.", self.name),
                });
            }
            (Some(Val::Result(Ok(value))), _) => value.map(|it| *it),
            (value, _) => value,
        };
        match value.zip(self.success()) {
            None => Output::text("Done."),
            Some((Val::String(text), _)) => Output::text(text),
            Some((value, shape)) => {
                let text = Typed(&value, shape).to_string();
                let structured = match shape {
                    Shape::Record(_) => text.clone(),
                    _ => format!(r#"{{"result":{text}}}"#),
                };
                Output {
                    structured: RawValue::from_string(structured).ok(),
                    ..Output::text(text)
                }
            }
        }
    }
}

impl Run {
    pub(super) async fn call_function(
        self,
        functions: &Functions,
        name: &str,
        arguments: &RawValue,
    ) -> Answer<Output> {
        let Some(function) = functions
            .served
            .iter()
            .find(|function| function.tool_name == name)
        else {
            return Ok(Err(CallError::NotFound(format!(
                "There is no function {name:?}."
            ))));
        };
        let bounds = self.bounds;
        if json::footprint(arguments, &function.parameters) > bounds.memory {
            return Err(Exceeded::Memory(bounds.memory).into());
        }
        let parameters = match json::arguments(arguments, &function.parameters) {
            Ok(parameters) => parameters,
            Err(invalid) => return Ok(Err(invalid)),
        };
        let returned = self.in_instance(async |store, instance| {
            // Each element of a list costs the host tens of bytes, which count against this.
            store.set_hostcall_fuel(bounds.memory.try_into()?);
            let export = instance.get_func(&mut *store, function.export);
            let export =
                export.ok_or_else(|| wasmtime::format_err!("the export is not a function"))?;
            let mut results = Vec::from_iter(function.result.is_some().then_some(Val::Bool(false)));
            export.call_async(store, &parameters, &mut results).await?;
            Ok(results.pop())
        });
        let output = function.output(returned.await.map_err(|fault| match fault {
            RunError::Exceeded(Exceeded::Transfer(_)) => Exceeded::Memory(bounds.memory).into(),
            other => other,
        })?);
        let texts = output.content.iter().filter_map(Content::text);
        let texts = texts.chain(output.structured.as_deref().map(RawValue::get));
        if texts.map(str::len).sum::<usize>() as u64 > bounds.result_size {
            return Err(Exceeded::Result(bounds.result_size).into());
        }
        Ok(Ok(output))
    }
}
