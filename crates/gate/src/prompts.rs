//! Prompts and completions on their way through the gate.

use cubby_catalog::Snapshot;
use cubby_model::{CallError, Completion, Conversation, Effect, Request, Target};
use cubby_schema::unknown;

use super::audit::{Method, Outcome};
use super::context::RequestContext;
use super::{Gate, questions};

impl Gate {
    pub async fn get_prompt(
        &self,
        request: &Request,
        name: &str,
        arguments: Vec<(String, String)>,
    ) -> Result<Conversation, CallError> {
        let snapshot = self.snapshot_with(|all| all.prompt(name).is_ok()).await;
        let served = snapshot.seen_by(&request.caller).prompt(name)?;
        let (plugin, prompt) = (&served.plugin, served.prompt());
        questions::ask_for_workspace(request, plugin)?;
        let mut context =
            RequestContext::new(self, &snapshot.config, request, plugin, Method::Prompt);
        context.about(Some(name), &arguments);
        let known = prompt.arguments.iter().map(|it| it.label.name.as_str());
        let is_known = |given: &str| known.clone().any(|known| known == given);
        if let Some((given, _)) = arguments.iter().find(|(given, _)| !is_known(given)) {
            let problem = unknown::explain(given, "an argument", known);
            let message = format!("Invalid arguments for the prompt {name}: {problem}");
            return Err(context.turn_away(Outcome::Invalid, CallError::Invalid(message)));
        }
        let is_given = |name: &str| arguments.iter().any(|(given, _)| given == name);
        let mut required = prompt.arguments.iter().filter(|argument| argument.required);
        if let Some(missing) = required.find(|argument| !is_given(&argument.label.name)) {
            let message = format!("The prompt {name} needs `{}`.", missing.label.name);
            return Err(context.turn_away(Outcome::Invalid, CallError::Invalid(message)));
        }
        context.follow_earlier_calls(Effect::Reads).await;
        context.admit(None).await?;
        let call = context.call(Effect::Reads);
        let running = plugin
            .backend
            .get_prompt(call, &prompt.label.name, arguments);
        let result = context.supervise(running).await;
        context.conclude(result)
    }

    pub async fn complete(
        &self,
        request: &Request,
        mut completion: Completion,
    ) -> Result<Vec<String>, CallError> {
        let has_target = |all: &Snapshot| {
            let view = all.seen_by(&request.caller);
            match &completion.target {
                Target::Prompt(name) => view.prompt(name).is_ok(),
                Target::Template(template) => view.template(template).is_ok(),
            }
        };
        let snapshot = self.snapshot_with(has_target).await;
        let view = snapshot.seen_by(&request.caller);
        let plugin = match &mut completion.target {
            Target::Prompt(name) => {
                let served = view.prompt(name)?;
                name.clone_from(&served.prompt().label.name);
                &served.plugin
            }
            Target::Template(template) => &view.template(template)?.plugin,
        };
        if !plugin.listing.has_completions {
            return Ok(Vec::new());
        }
        let mut context =
            RequestContext::new(self, &snapshot.config, request, plugin, Method::Completion);
        context.about(None, &completion.typed);
        context.admit(None).await?;
        let running = plugin
            .backend
            .complete(context.call(Effect::Reads), completion);
        let result = context.supervise(running).await;
        context.conclude(result)
    }
}
