//! Tells the address in `approvals.webhook` that a call has begun to wait.

use std::time::Duration;

use anyhow::{Context, ensure};
use cubby_config::{Config, Home, Template};
use cubby_model::{Json, PluginName};
use cubby_support::web;
use jiff::Timestamp;
use reqwest::{RequestBuilder, Url};
use serde::Serialize;
use tokio::time::{sleep, timeout};

use super::Approval;

/// How long a call waits for its announcement, since its process may end with its reply.
const MAX_WAIT: Duration = Duration::from_secs(2);
const ATTEMPT_TIME: Duration = Duration::from_secs(10);
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(20)];

#[derive(Serialize)]
struct Announcement<'a> {
    /// Chat services show this, as markup. So it has nothing that a caller chose.
    text: String,
    id: &'a str,
    caller: &'a str,
    plugin: &'a PluginName,
    tool: &'a str,
    expires: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<&'a Json>,
}

/// A failure is logged, and leaves the call waiting all the same.
pub async fn announce(approval: &Approval, config: &Config, home: &Home) {
    let Some(url) = &config.approvals.webhook else {
        return;
    };
    let Approval { id, call, .. } = approval;
    let announcement = Announcement {
        text: format!("A call of {} waits for approval {id}.", call.tool),
        id,
        caller: &call.caller,
        plugin: &call.plugin,
        tool: &call.tool,
        expires: approval.expires,
        arguments: config.approvals.values.then_some(&call.arguments),
    };
    let (id, post) = (id.clone(), post(url, &announcement, home));
    let delivery = tokio::spawn(async move {
        if let Err(error) = async { deliver(post?).await }.await {
            tracing::warn!("approvals.webhook was not told of {id}: {error:#}");
        }
    });
    drop(timeout(MAX_WAIT, delivery).await);
}

fn post(url: &Template, body: &impl Serialize, home: &Home) -> anyhow::Result<RequestBuilder> {
    let url = Url::parse(&url.resolve(home)?).context("it is not a URL")?;
    Ok(web::shared()?.post(url).json(body).timeout(ATTEMPT_TIME))
}

async fn deliver(post: RequestBuilder) -> anyhow::Result<()> {
    for pause in PAUSES {
        if attempt(&post).await.is_ok() {
            return Ok(());
        }
        sleep(pause).await;
    }
    attempt(&post).await
}

/// The URL may hold a secret, so no error has it.
async fn attempt(post: &RequestBuilder) -> anyhow::Result<()> {
    let post = post.try_clone().context("its URL has no host")?;
    let response = post.send().await.map_err(reqwest::Error::without_url)?;
    let status = response.status();
    ensure!(status.is_success(), "it answered {status}");
    Ok(())
}
