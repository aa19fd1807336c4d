//! One run of one plugin, from admission to its audit record. However it ends, dropping it writes
//! that record.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use cubby_backend::Call;
use cubby_catalog::Plugin;
use cubby_config::Config;
use cubby_model::{CallError, CallLog, Caller, Effect, Json, Refusal, Request, Tool};
use cubby_support::executor::{self, Lease};
use serde::Serialize;
use serde_json::value::to_raw_value;
use tokio_util::task::TaskTracker;

use super::admission::{Claim, Permit};
use super::audit::{ApprovalMark, Method, Outcome, Record};
use super::reply::PluginReply;
use super::telemetry::Ending;
use super::{Gate, needs, questions};

/// All plugins are listed for one reply, so one whose slots are full must not keep it waiting.
const LIST_PATIENCE: Duration = Duration::from_millis(500);
/// How long a call keeps those that have to follow it from beginning.
const MAX_LEAD: Duration = Duration::from_millis(500);

pub struct RequestContext<'a> {
    pub config: &'a Config,
    pub request: &'a Request,
    pub approval: Option<ApprovalMark>,
    pub is_cached: bool,
    pub gate: &'a Gate,
    /// Whether time has passed in which the settings may have changed.
    pub has_waited: bool,
    lead: Option<Lease>,
    permit: Option<Permit>,
    unfinished: TaskTracker,
    plugin: &'a Plugin,
    /// The request as the plugin may see it.
    shown: Cow<'a, Request>,
    method: Method,
    name: Option<&'a str>,
    tool: Option<&'a Tool>,
    call_log: CallLog,
    started: Instant,
    outcome: Outcome,
    /// Why the plugin failed, where its caller may not be told.
    failure: Option<String>,
    arguments: Option<Json>,
    result: Option<Json>,
}

impl<'a> RequestContext<'a> {
    pub fn new(
        gate: &'a Gate,
        config: &'a Config,
        request: &'a Request,
        plugin: &'a Plugin,
        method: Method,
    ) -> Self {
        Self {
            config,
            request,
            approval: None,
            is_cached: false,
            has_waited: false,
            lead: None,
            permit: None,
            unfinished: TaskTracker::new(),
            gate,
            plugin,
            shown: questions::without_the_hosts(request),
            method,
            name: None,
            tool: None,
            call_log: CallLog::default(),
            started: Instant::now(),
            outcome: Outcome::Cancelled,
            failure: None,
            arguments: None,
            result: None,
        }
    }

    /// Notes the name of the tool or prompt, and what it was given.
    pub fn about(&mut self, name: Option<&'a str>, arguments: &(impl Serialize + ?Sized)) {
        self.name = name;
        if self.config.audit.values {
            self.arguments = to_raw_value(arguments).ok();
        }
    }

    /// Ends the request without a word from the plugin.
    pub fn turn_away(&mut self, outcome: Outcome, stop: CallError) -> CallError {
        self.outcome = outcome;
        stop
    }

    /// A model sends `create_directory` and `write_file` together, and means them in that order.
    /// So on stdio a call that may change files waits for those before it, and later ones for it.
    pub async fn follow_earlier_calls(&mut self, effect: Effect) {
        let files = &self.plugin.config.files;
        if self.request.caller != Caller::Local || !files.grant_any() {
            return;
        }
        let order = self.gate.file_order.clone();
        self.lead = Some(if effect == Effect::Reads || files.write.is_empty() {
            Lease::new(order.read_owned().await, MAX_LEAD)
        } else {
            Lease::new(order.write_owned().await, MAX_LEAD)
        });
        self.has_waited = true;
    }

    pub async fn admit(&mut self, tool: Option<&'a Tool>) -> Result<(), CallError> {
        self.tool = tool;
        let (limits, plugin) = (&self.config.limits, self.plugin);
        let tool = tool.map(|tool| tool.label.name.as_str());
        let mut claim = Claim::new(limits, &plugin.name, &plugin.config, tool, self.request);
        // Clients send these by themselves, and at every key press.
        if matches!(self.method, Method::List | Method::Completion) {
            claim.waive_rates();
        }
        if self.method == Method::List {
            claim.patience = claim.patience.min(LIST_PATIENCE);
        }
        let admitted = self.gate.admission.admit(claim).await;
        let why = match admitted {
            Ok(_) if self.gate.stopping().is_cancelled() => {
                "cubby is stopping, so this call did not run.".to_owned()
            }
            Ok(permit) if (self.has_waited || permit.has_waited) && self.is_outdated() => format!(
                "{}'s settings changed while this call waited, so it did not run. Retry now.",
                plugin.name
            ),
            Ok(permit) => {
                self.permit = Some(permit);
                return Ok(());
            }
            Err(busy) => busy.to_string(),
        };
        Err(self.turn_away(Outcome::Limited, CallError::Failed(why)))
    }

    /// Frees the slot of a request that goes on, but mostly waits.
    pub fn release_slot(&mut self) {
        self.permit = None;
    }

    pub async fn end_run<T: Sync>(&self, result: &Result<T, CallError>) {
        if let Some(permit) = &self.permit {
            permit.end(result).await;
        }
    }

    /// Whether the call would run on grants that `cubby.toml` no longer gives.
    fn is_outdated(&self) -> bool {
        let (catalog, plugin) = (&self.gate.catalog, self.plugin);
        catalog.current().config.plugin(&plugin.name) != plugin.config
            || catalog
                .revocation(plugin, self.tool, &self.request.caller)
                .is_some()
    }

    /// Runs `call` until it ends, or has to be stopped.
    pub async fn supervise<T>(
        &self,
        call: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let (plugin, caller) = (self.plugin, &self.request.caller);
        // Boxed at its first poll, which a call that ends at once never comes to.
        let reason = async {
            Box::pin(
                self.gate
                    .reason_to_stop(plugin, self.tool, caller, &self.call_log),
            )
            .await
        };
        tokio::select! {
            biased;
            result = call => result,
            why = reason => {
                Box::pin(last_step(&self.unfinished)).await;
                self.call_log.stopped();
                Err(CallError::Failed(format!("{} was stopped: {why}.", plugin.name)))
            }
        }
    }

    pub fn call(&self, effect: Effect) -> Call<'_> {
        Call {
            request: &self.shown,
            call_log: &self.call_log,
            effect,
            lead: self.lead.as_ref(),
            unfinished: &self.unfinished,
        }
    }

    pub fn has_crashed(&self) -> bool {
        self.call_log.read(|log| log.crashed)
    }

    /// Turns what the plugin gave into what its caller gets.
    pub fn conclude<T: PluginReply>(
        &mut self,
        result: Result<T, CallError>,
    ) -> Result<T, CallError> {
        let mut reply = result.map_err(|stop| self.conclude_stop::<T>(stop))?;
        reply.hold_addresses(self.plugin, &self.call_log);
        let failed = reply.is_error();
        self.outcome = if failed { Outcome::Error } else { Outcome::Ok };
        if self.config.audit.values {
            self.result = to_raw_value(&reply.for_audit()).ok();
        }
        if let Some(advice) = self.advice(failed) {
            reply.append(advice);
        }
        Ok(reply)
    }

    fn conclude_stop<T: PluginReply>(&mut self, stop: CallError) -> CallError {
        let goes_on = matches!(stop, CallError::NeedsInput(_) | CallError::NeedsTask(_));
        let mut stop = questions::vet(stop, T::MAY_ASK, self.request, self.plugin, &self.call_log);
        let (CallError::Invalid(message)
        | CallError::NotFound(message)
        | CallError::Failed(message)) = &mut stop
        else {
            return self.turn_away(Outcome::Continued, stop);
        };
        if goes_on {
            self.call_log.stopped();
        }
        let crashed = self.has_crashed();
        self.outcome = if crashed {
            Outcome::Crashed
        } else {
            Outcome::Error
        };
        if crashed || self.method == Method::List {
            self.failure = Some(message.clone());
        }
        if crashed && self.request.caller != Caller::Local {
            let (plugin, id) = (&self.plugin.name, self.request.id);
            if !self.config.audit.enabled {
                tracing::warn!("request {id}: {message:?}");
            }
            *message =
                format!("{plugin} crashed. The server's log has the details of request {id}.");
        }
        if self.config.audit.values {
            self.result = to_raw_value(message).ok();
        }
        if let Some(advice) = self.advice(true) {
            message.push_str("\n\n");
            message.push_str(&advice);
        }
        stop
    }

    /// What the plugin can't tell of its call, what it was refused, and how the user can change that.
    fn advice(&self, failed: bool) -> Option<String> {
        let mut refusals = self.refusals(failed);
        if failed {
            let unmet = needs::unmet(self.plugin, &refusals);
            refusals.extend(unmet);
        }
        let name = &self.plugin.name;
        let mut lines = Vec::from_iter(self.call_log.read(|log| log.notes(name)));
        lines.extend(refusals.iter().map(|refusal| refusal.explain(name)));
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    /// Writes the record. If the call may have changed something, this waits until that is in the
    /// log, so that whoever has the reply can't keep it out.
    pub async fn finish(self) {
        let (audit, is_urgent) = (&self.gate.audit, self.may_have_changed_something());
        drop(self);
        if is_urgent {
            Box::pin(audit.flush()).await;
        }
    }

    fn may_have_changed_something(&self) -> bool {
        let may_write = self.tool.is_some_and(|tool| tool.effect != Effect::Reads);
        (may_write && self.outcome.was_admitted())
            || self.call_log.read(|log| !log.effects.is_empty())
    }

    fn refusals(&self, with_lookups: bool) -> Vec<Refusal> {
        self.call_log.read(|log| {
            let lookups = log.refused_lookups.iter();
            let lookups = lookups.filter(|lookup| with_lookups && !log.refusals.contains(lookup));
            log.refusals.iter().chain(lookups).cloned().collect()
        })
    }

    fn ending(&self, took: Duration) -> Ending<'_> {
        Ending {
            request: self.request,
            plugin: &self.plugin.name,
            method: self.method,
            name: self.name,
            outcome: self.outcome,
            took,
            is_cached: self.is_cached,
            was_refused: !self.refusals(self.outcome != Outcome::Ok).is_empty(),
        }
    }

    /// All of the record but what the call touched.
    fn record(&mut self, took: Duration) -> Record<'static> {
        let (request, plugin) = (self.request, self.plugin);
        let mut record = Record {
            name: self.name.map(|name| name.to_owned().into()),
            micros: took.as_micros() as u64,
            cached: self.is_cached,
            approval: self.approval.take(),
            arguments: self.arguments.take(),
            result: self.result.take(),
            ..Record::new(
                request.id,
                &request.caller,
                &plugin.name,
                &plugin.digest,
                self.method,
                self.outcome,
            )
        };
        record.set_refusals(self.refusals(self.outcome != Outcome::Ok), &plugin.name);
        record
    }
}

impl Drop for RequestContext<'_> {
    fn drop(&mut self) {
        let (gate, took) = (self.gate, self.started.elapsed());
        if gate.telemetry.is_on() {
            gate.telemetry.observe(&self.ending(took), &gate.catalog);
        }
        let record = self.config.audit.enabled.then(|| self.record(took));
        let (audit, settings) = (gate.audit.clone(), self.config.audit.clone());
        let (call_log, failure) = (self.call_log.clone(), self.failure.take());
        let write =
            move || record.map(|record| audit.write_call(record, &call_log, failure, &settings));
        if self.unfinished.is_empty() {
            write();
            return;
        }
        let (unfinished, permit) = (self.unfinished.clone(), self.permit.take());
        executor::defer(Duration::ZERO, async move {
            last_step(&unfinished).await;
            write();
            unfinished.wait().await;
            drop(permit);
        });
    }
}

/// A call that was given up may be in the middle of a step, which can still change something.
async fn last_step(unfinished: &TaskTracker) {
    unfinished.close();
    drop(tokio::time::timeout(Duration::from_millis(250), unfinished.wait()).await);
}
