//! A plugin that does whatever a test tells it to, with no SDK in between to keep it honest.
//!
//! Tools take their script as arguments. The rest is set by the environment: `SCRIPT` for
//! resources and prompts, `LINKS` for how many resources there are under `PREFIX`, `TEMPLATE`,
//! `EXTRA` for every label and document, `INSTRUCTIONS`, `TASKS` and `NEEDY`.

mod script;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({ path: "../../../wit", world: "plugin" });

    #[cfg(target_family = "wasm")]
    use super::Puppet;
    #[cfg(target_family = "wasm")]
    export!(Puppet with_types_in self);
}

use std::env;

use bindings::cubby::plugin::types::{Body, Content, Document, Label, Link, Stop};
use bindings::exports::cubby::plugin::{about, completions, prompts, resources, tools};
use serde_json::{Value, json};

pub struct Puppet;

fn label(name: &str) -> Label {
    Label {
        name: name.to_owned(),
        title: None,
        description: Some("Plays a script.".to_owned()),
        extra: env::var("EXTRA").ok(),
    }
}

fn link(uri: String) -> Link {
    Link {
        label: label("item"),
        mime_type: None,
        uri,
    }
}

fn play_from_environment() -> Result<Value, Stop> {
    script::play(env::var("SCRIPT").as_deref().unwrap_or("{}"))
}

impl about::Guest for Puppet {
    fn describe() -> about::Manifest {
        let needs = [
            (about::Access::Net("api.example.com".to_owned()), false),
            (about::Access::Env("UNITS".to_owned()), false),
            (about::Access::Sampling, true),
        ];
        let needs = needs.map(|(access, optional)| about::Need {
            access,
            why: String::new(),
            optional,
        });
        about::Manifest {
            version: "1".to_owned(),
            description: "Does as it is told.".to_owned(),
            instructions: env::var("INSTRUCTIONS").ok(),
            needs: env::var("NEEDY").map_or(Vec::new(), |_| needs.into()),
        }
    }
}

impl tools::Guest for Puppet {
    fn list_tools() -> Vec<tools::Tool> {
        let object = |properties| json!({"type": "object", "properties": properties}).to_string();
        let tool = |name, effect, output_schema| tools::Tool {
            label: label(name),
            effect,
            input_schema: object(json!({"count": {"enum": ["lock", "check"]}})),
            output_schema,
            task: match env::var("TASKS") {
                Ok(_) => tools::TaskSupport::Required,
                Err(_) => tools::TaskSupport::Never,
            },
        };
        let total = object(json!({"total": {"type": "integer"}}));
        vec![
            tool("act", tools::Effect::Overwrites, None),
            tool("look", tools::Effect::Reads, None),
            tool("sum", tools::Effect::Reads, Some(total)),
        ]
    }

    fn call_tool(_: String, arguments: String) -> Result<tools::Output, Stop> {
        let mut content = vec![Content::Text(script::play(&arguments)?.to_string())];
        let script: Value = serde_json::from_str(&arguments).unwrap();
        content.extend(
            script
                .get("block")
                .map(Value::to_string)
                .map(Content::Other),
        );
        if script["no_content"] == true {
            content.clear();
        }
        Ok(tools::Output {
            content,
            structured: script.get("structured").map(Value::to_string),
            is_error: false,
            extra: None,
        })
    }
}

impl resources::Guest for Puppet {
    fn list_templates() -> Vec<Link> {
        env::var("TEMPLATE").into_iter().map(link).collect()
    }

    fn list_resources(cursor: Option<String>) -> Result<resources::Page, Stop> {
        const PAGE: u32 = 100;
        play_from_environment()?;
        let total = env::var("LINKS").map_or(0, |links| links.parse().unwrap());
        let first = cursor.map_or(0, |cursor| cursor.parse().unwrap());
        let (end, prefix) = (
            u32::min(total, first + PAGE),
            env::var("PREFIX").unwrap_or_default(),
        );
        Ok(resources::Page {
            links: (first..end).map(|n| link(format!("{prefix}{n}"))).collect(),
            next: (end < total).then(|| end.to_string()),
        })
    }

    fn read_resource(uri: String) -> Result<resources::Contents, Stop> {
        let mut report = play_from_environment()?;
        report["prefix"] = env::var("PREFIX").ok().into();
        let document = Document {
            uri,
            mime_type: None,
            body: Body::Text(report.to_string()),
            extra: env::var("EXTRA").ok(),
        };
        Ok(resources::Contents {
            documents: vec![document],
            extra: None,
        })
    }
}

impl prompts::Guest for Puppet {
    fn list_prompts() -> Vec<prompts::Prompt> {
        let arguments = vec![prompts::Argument {
            label: label("topic"),
            required: true,
        }];
        vec![prompts::Prompt {
            label: label("brief"),
            arguments,
        }]
    }

    fn get_prompt(_: String, _: Vec<(String, String)>) -> Result<prompts::Conversation, Stop> {
        let content = Content::Text(play_from_environment()?.to_string());
        let messages = vec![prompts::Message {
            role: prompts::Role::User,
            content,
        }];
        Ok(prompts::Conversation {
            messages,
            extra: None,
        })
    }
}

impl completions::Guest for Puppet {
    fn complete(
        target: completions::Target,
        _: String,
        _: String,
        _: Vec<(String, String)>,
    ) -> Result<Vec<String>, Stop> {
        let (completions::Target::Prompt(name) | completions::Target::Template(name)) = target;
        Ok(vec![name])
    }
}
