//! `cubby approvals`: answers the calls that wait for a person.

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, anyhow};
use jiff::Timestamp;

use super::failure::Hint;
use super::output::{self, Format};
use crate::config::{Config, Home};
use crate::gate::approval::{Approval, Approvals, Status};
use crate::gate::audit::{ApprovalMark, ApprovalState, Audit, Method, Outcome, Record};
use crate::model::RequestId;
use crate::store;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show each call with its exact arguments (the default)
    List(Format),
    /// Let a call run once, when its caller repeats it
    Grant { id: String },
    /// Refuse a call, or take back a grant that is not used yet
    Deny { id: String },
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<ExitCode> {
        let approvals = Approvals::new(store::open(&home, &Config::load(&home)?));
        match self.action.unwrap_or(Action::List(self.format)) {
            Action::List(format) => list(&approvals.list().await?, &format)?,
            Action::Grant { id } => decide(&home, &approvals, &id, Status::Granted).await?,
            Action::Deny { id } => decide(&home, &approvals, &id, Status::Denied).await?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn list(approvals: &[Approval], format: &Format) -> anyhow::Result<()> {
    if format.json {
        return output::json(&approvals);
    }
    if approvals.is_empty() {
        output::note("No call waits for approval.");
    }
    approvals.iter().map(describe).try_for_each(output::print)
}

async fn decide(
    home: &Home,
    approvals: &Approvals,
    id: &str,
    status: Status,
) -> anyhow::Result<()> {
    let config = Config::load(home)?;
    let decided = approvals
        .decide(id, status, config.limits.approval_lifetime)
        .await;
    let approval = decided
        .context("the answer was not recorded")?
        .ok_or_else(|| {
            anyhow!("no approval has the id {id}; it may have been used, or have expired")
        })
        .hint("see those that wait with `cubby approvals list`")?;
    if config.audit.enabled {
        let (request, call) = (RequestId::next().to_string(), &approval.call);
        let state = match status {
            Status::Granted => ApprovalState::Granted,
            Status::Denied => ApprovalState::Denied,
            Status::Waiting => ApprovalState::Waiting,
        };
        let record = Record {
            name: Some(call.tool.as_str().into()),
            approval: Some(ApprovalMark {
                id: approval.id.clone(),
                state,
            }),
            ..Record::new(
                &request,
                &call.caller,
                call.plugin.as_str(),
                &call.digest,
                Method::Approval,
                Outcome::Ok,
            )
        };
        Audit::new(home).write(&record, &config.audit);
    }
    output::print(describe(&approval))
}

fn describe(approval: &Approval) -> String {
    let status = match approval.status {
        Status::Waiting => "waits",
        Status::Granted => "is granted for one call",
        Status::Denied => "is denied",
    };
    let seconds = approval.expires.as_second() - Timestamp::now().as_second();
    let left = humantime::format_duration(Duration::from_secs(seconds.try_into().unwrap_or(0)));
    format!(
        "{} {status}, and expires in {left}\n{}",
        approval.id,
        approval.call.describe()
    )
}
