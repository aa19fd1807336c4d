//! `cubby approvals`: answers the calls that wait for a person.

use std::time::Duration;

use cubby_config::{Config, Home};
use cubby_gate::approval::{Approval, ApprovalQueue, QueueError, Status};
use cubby_model::Caller;
use cubby_model::text::escape;
use jiff::Timestamp;

use super::failure::Hint;
use super::output::{self, Format};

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
    /// Let a call run once: now if it still waits, or when its caller repeats it
    Grant { id: String },
    /// Refuse a call, or take back a grant that is not used yet
    Deny { id: String },
}

impl Args {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let config = Config::load(&home)?;
        let queue = ApprovalQueue::new(&home, cubby_store::open(&home, &config));
        match self.action.unwrap_or(Action::List(self.format)) {
            Action::List(format) => list(&queue.list(&Caller::Local, &config).await?, &format),
            Action::Grant { id } => decide(&queue, &id, Status::Granted, &config).await,
            Action::Deny { id } => decide(&queue, &id, Status::Denied, &config).await,
        }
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
    queue: &ApprovalQueue,
    id: &str,
    status: Status,
    config: &Config,
) -> anyhow::Result<()> {
    let error = match queue.decide(id, status, &Caller::Local, config).await {
        Ok(approval) => return output::print(describe(&approval)),
        Err(error) => error,
    };
    let hint = match error {
        QueueError::NotApprover(_) => r#"to decide on this machine, add "local" to that list"#,
        _ => "see those that wait with `cubby approvals list`",
    };
    Err(anyhow::Error::from(error)).hint(hint)
}

fn describe(approval: &Approval) -> String {
    let status = match approval.status {
        Status::Waiting => "waits",
        Status::Granted => "is granted for one call",
        Status::Denied => "is denied",
    };
    let by = approval.by.iter();
    let by = String::from_iter(by.map(|by| format!(" by {}", escape(by, &[]))));
    let seconds = approval.expires.as_second() - Timestamp::now().as_second();
    let left = humantime::format_duration(Duration::from_secs(seconds.try_into().unwrap_or(0)));
    format!(
        "{} {status}{by}, and expires in {left}\n{}",
        approval.id,
        approval.call.describe()
    )
}
