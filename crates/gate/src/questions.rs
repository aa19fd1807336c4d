//! Questions for the client: the host's own, and a plugin's, which must not pass for them.

use std::borrow::Cow;

use cubby_catalog::Plugin;
use cubby_config::{PluginConfig, StateScope};
use cubby_model::text::escape;
use cubby_model::{CallError, CallLog, Object, Question, Questions, Request, Round, Workspace};
use serde_json::Value;

const HOST_PREFIX: &str = "cubby/";
pub const APPROVAL_KEY: &str = "cubby/approval";
pub const ROOTS_KEY: &str = "cubby/roots";

pub fn uses_workspace(config: &PluginConfig) -> bool {
    config.state == StateScope::Workspace || config.files.name_the_workspace()
}

/// Stops for the client's roots, if the plugin needs them and they are not known yet.
pub fn ask_for_workspace(request: &Request, plugin: &Plugin) -> Result<(), CallError> {
    if request.workspace == Workspace::Unasked && uses_workspace(&plugin.config) {
        return Err(ask(ROOTS_KEY, Question::Roots, request.round.clone()));
    }
    Ok(())
}

pub fn ask(key: &str, question: Question, mut round: Round) -> CallError {
    round.answers.remove(key);
    let ask = vec![(key.to_owned(), question)];
    CallError::NeedsInput(Box::new(Questions { ask, round }))
}

/// `request` without the answers to the host's questions.
pub fn without_the_hosts(request: &Request) -> Cow<'_, Request> {
    let mut request = Cow::Borrowed(request);
    if request
        .round
        .answers
        .keys()
        .any(|key| key.starts_with(HOST_PREFIX))
    {
        let answers = &mut request.to_mut().round.answers;
        answers.retain(|key, _| !key.starts_with(HOST_PREFIX));
    }
    request
}

/// Lets a plugin's questions, or its wish to be a task, go on to the client, or makes them a failure.
pub fn vet(
    mut stop: CallError,
    may_ask: bool,
    request: &Request,
    plugin: &Plugin,
    call_log: &CallLog,
) -> CallError {
    let (ask, round) = match &mut stop {
        CallError::NeedsInput(questions) => (&mut questions.ask[..], &mut questions.round),
        CallError::NeedsTask(round) => {
            round.resumed.clone_from(&request.round.resumed);
            (&mut [][..], &mut **round)
        }
        _ => return stop,
    };
    // The plugin hands on only its own note. The rest of the round goes on as it came.
    round.answers.clone_from(&request.round.answers);
    round.approval.clone_from(&request.round.approval);
    let vetted = if may_ask {
        ask.iter_mut()
            .try_for_each(|(key, question)| vet_one(key, question, plugin, call_log))
    } else {
        Err("can't ask anything while it lists or completes")
    };
    match vetted {
        Ok(()) => stop,
        Err(fault) => CallError::Failed(format!("{} {fault}.", plugin.name)),
    }
}

fn vet_one(
    key: &str,
    question: &mut Question,
    plugin: &Plugin,
    call_log: &CallLog,
) -> Result<(), &'static str> {
    if key.starts_with(HOST_PREFIX) {
        return Err("asked a question under a key that starts with `cubby/`, which is the host's");
    }
    if let Question::Elicit(params) = question {
        return mark(params, plugin);
    }
    let Some(refusal) = plugin.config.client.refusal(question) else {
        return Ok(());
    };
    call_log.refused(refusal);
    Err("asked the client for something that it is not granted")
}

/// Starts every line with the plugin's name, so that none can be read as the host's.
fn mark(params: &mut Object, plugin: &Plugin) -> Result<(), &'static str> {
    let Some(Value::String(message)) = params.get_mut("message") else {
        return Err("asked a question that has no message");
    };
    let marked = |line| format!("[plugin {}] {}", plugin.name, escape(line, &['\t']));
    let lines: Vec<_> = message.lines().map(marked).collect();
    *message = lines.join("\n");
    Ok(())
}
