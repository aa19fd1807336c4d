//! A tool call's way through the gate.

use std::borrow::Cow;
use std::fmt::Display;

use cubby_catalog::{Caching, ServedTool};
use cubby_model::{CallError, Exceeded, Output, Request, TaskSupport};
use cubby_schema::{ValueError, footprint};
use cubby_support::executor;
use cubby_support::memory::{self, Reservation};
use serde_json::value::RawValue;

use super::approval::{self, Decision, Subject};
use super::audit::{Method, Outcome};
use super::context::RequestContext;
use super::{Gate, questions};

impl Gate {
    /// An unknown tool is `CallError::NotFound`. Every other failure is an [`Output`], so that the
    /// model reads it, but for a crash in a task: that is `CallError::Failed`, as the task has failed.
    pub async fn call_tool(
        &self,
        request: &Request,
        name: &str,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        let snapshot = self.snapshot_with(|all| all.tool(name).is_ok()).await;
        let tool = snapshot.seen_by(&request.caller).tool(name)?;
        questions::ask_for_workspace(request, &tool.plugin)?;
        let mut context =
            RequestContext::new(self, &snapshot.config, request, &tool.plugin, Method::Tool);
        context.about(Some(name), arguments);
        context.follow_earlier_calls(tool.tool().effect).await;
        let result = if tool.needs_approval {
            // Boxed, so that plain calls don't carry its state.
            Box::pin(self.call_with_approval(&mut context, tool, arguments)).await
        } else {
            call(&mut context, tool, arguments).await
        };
        let result = result.map_err(|stop| match stop {
            CallError::NeedsApproval(call) if !request.waits_for_approval => {
                CallError::Failed(call.message)
            }
            other => other,
        });
        let result = match result {
            Err(stop) if request.in_task && context.has_crashed() => Err(stop),
            Err(
                CallError::Invalid(message)
                | CallError::NotFound(message)
                | CallError::Failed(message),
            ) => {
                let mut output = Output::error(message);
                // So that a program can wait, and need not read the words.
                if let Some(approval) = context.approval.as_ref().filter(|mark| mark.holds_back()) {
                    let meta = serde_json::json!({"cubby/approval": approval});
                    output.extra.insert("_meta".to_owned(), meta);
                }
                Ok(output)
            }
            result => result,
        };
        context.finish().await;
        result
    }

    async fn call_with_approval<'a>(
        &self,
        context: &mut RequestContext<'a>,
        tool: &'a ServedTool,
        arguments: &RawValue,
    ) -> Result<Output, CallError> {
        let arguments = take_arguments(context, tool, arguments).await?.into_owned();
        let canonical = executor::unblock_if_long(arguments.get().len(), move || {
            approval::canonical(&arguments)
        });
        let arguments = canonical.await.map_err(|e| invalid(context, tool, &e))?;
        let (request, config) = (context.request, context.config);
        let subject = Subject::new(request, tool, arguments);

        let Decision { mark, pass } = self.approvals.judge(request, &subject, config).await;
        context.approval = mark;
        let pass = pass.map_err(|stop| context.turn_away(Outcome::Unapproved, stop))?;
        // In this order, a call that meets a limit keeps its approval.
        context.admit(Some(tool.tool())).await?;
        if request
            .client_left
            .as_ref()
            .is_some_and(|it| it.is_cancelled())
        {
            let stop =
                CallError::Failed("The client has left, so this call did not run.".to_owned());
            return Err(context.turn_away(Outcome::Cancelled, stop));
        }
        if let Err(stop) = self.approvals.spend(&pass, &subject).await {
            context.approval = None;
            return Err(context.turn_away(Outcome::Unapproved, stop));
        }

        let mut result = if request.waits_for_approval && tool.tool().task != TaskSupport::Never {
            let stop = CallError::NeedsTask(Box::new(request.round.clone()));
            Err(context.turn_away(Outcome::Continued, stop))
        } else {
            run(context, tool, &subject.arguments).await
        };
        context.end_run(&result).await;
        let next_round = match &mut result {
            Err(CallError::NeedsInput(questions)) => &mut questions.round,
            Err(CallError::NeedsTask(round)) => round,
            _ => return result,
        };
        next_round.approval = Some(self.approvals.extend(pass, &subject, config).await?);
        result
    }
}

async fn call<'a>(
    context: &mut RequestContext<'a>,
    tool: &'a ServedTool,
    arguments: &RawValue,
) -> Result<Output, CallError> {
    let arguments = take_arguments(context, tool, arguments).await?;
    context.admit(Some(tool.tool())).await?;
    let result = run(context, tool, &arguments).await;
    context.end_run(&result).await;
    result
}

async fn run(
    context: &mut RequestContext<'_>,
    tool: &ServedTool,
    arguments: &RawValue,
) -> Result<Output, CallError> {
    let gate = context.gate;
    match tool.caching {
        Caching::None => run_plugin(context, tool, arguments).await,
        Caching::Kept(lifetime) => {
            Box::pin(gate.read_through_cache(context, tool, arguments, lifetime)).await
        }
        Caching::Outdates => Box::pin(gate.write_past_cache(context, tool, arguments)).await,
    }
}

pub(super) async fn run_plugin(
    context: &mut RequestContext<'_>,
    served: &ServedTool,
    arguments: &RawValue,
) -> Result<Output, CallError> {
    let tool = served.tool();
    let call = context.call(tool.effect);
    let running = served
        .plugin
        .backend
        .call_tool(call, &tool.label.name, arguments);
    let checked = async {
        let output = running.await?;
        let checked = match output.structured.as_deref().filter(|json| is_long(json)) {
            Some(json) => {
                let (footprint, served) = (footprint(json), served.clone());
                check_apart(context, footprint, move || check_output(&served, output))
                    .await
                    .flatten()
            }
            None => check_output(served, output),
        };
        checked.inspect_err(|_| call.call_log.stopped())
    };
    let result = context.supervise(checked).await;
    context.conclude(result)
}

/// The arguments as the plugin is to get them, if they fit its schema.
async fn take_arguments<'a>(
    context: &mut RequestContext<'_>,
    tool: &ServedTool,
    arguments: &'a RawValue,
) -> Result<Cow<'a, RawValue>, CallError> {
    // The contract promises an object, whatever the schema says.
    if !arguments.get().starts_with('{') {
        return Err(invalid(context, tool, "they have to be a JSON object"));
    }
    let taken = if is_long(arguments) {
        let (tool, owned) = (tool.clone(), arguments.to_owned());
        let check = move || coerce(&tool, &owned).map(|taken| Cow::Owned(taken.into_owned()));
        context.has_waited = true;
        let checked = check_apart(context, footprint(arguments), check).await;
        checked.map_err(|busy| context.turn_away(Outcome::Limited, busy))?
    } else {
        coerce(tool, arguments)
    };
    taken.map_err(|problem| invalid(context, tool, problem))
}

fn coerce<'a>(tool: &ServedTool, arguments: &'a RawValue) -> Result<Cow<'a, RawValue>, ValueError> {
    match tool.input_schema() {
        Some(schema) => schema.coerce(arguments),
        None => cubby_schema::parse(arguments).map(|_| Cow::Borrowed(arguments)),
    }
}

fn is_long(json: &RawValue) -> bool {
    json.get().len() > executor::LONG_JSON
}

/// Makes a long check on a thread of its own, once the memory that it takes is free.
async fn check_apart<T: Send + 'static>(
    context: &RequestContext<'_>,
    bytes: u64,
    check: impl FnOnce() -> T + Send + 'static,
) -> Result<T, CallError> {
    let mut reservation = Reservation::new(Some(context.request.caller.clone()));
    let reserved =
        tokio::time::timeout(context.config.limits.timeout, reservation.grow(bytes)).await;
    let busy = |_| {
        format!(
            "The call was stopped: {}.",
            Exceeded::TotalMemory(memory::limit())
        )
    };
    reserved.map_err(busy).map_err(CallError::Failed)?;
    Ok(executor::unblock(move || (check(), reservation).0).await)
}

fn invalid(
    context: &mut RequestContext<'_>,
    tool: &ServedTool,
    problem: impl Display,
) -> CallError {
    let message = format!("Invalid arguments for {}: {problem}", tool.name);
    context.turn_away(Outcome::Invalid, CallError::Invalid(message))
}

fn check_output(tool: &ServedTool, mut output: Output) -> Result<Output, CallError> {
    let Some(schema) = tool.output_schema() else {
        return Ok(output);
    };
    let checked = match &output.structured {
        Some(structured) => schema.check(structured).map_err(|it| it.to_string()),
        None => Err("it has no structured content".to_owned()),
    };
    match checked {
        Ok(()) => {}
        // A client would reject the whole result, and the model not learn of the error.
        Err(_) if output.is_error => output.structured = None,
        Err(problem) => {
            return Err(CallError::Failed(format!(
                "{} ran, but its result does not fit its own output schema: {problem}",
                tool.name
            )));
        }
    }
    Ok(output)
}
