//! A running call's progress and log messages, on their way to its client.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cubby_model::text::shorten;
use cubby_model::{Json, Level, PluginName, Progress, Sink};
use parking_lot::Mutex;

use super::client::Client;
use super::wire::envelope;
use super::{Outlet, Revision};

pub struct Notifier {
    outlet: Arc<dyn Outlet>,
    revision: Revision,
    progress_token: Option<Json>,
    log_level: Option<Level>,
    /// With the last value sent: MCP wants each to be higher.
    progress: Mutex<(RateLimiter, Option<f64>)>,
    logs: Mutex<RateLimiter>,
}

impl Notifier {
    pub fn if_wanted(
        outlet: &Arc<dyn Outlet>,
        client: &Client,
        progress_token: Option<Json>,
    ) -> Option<Arc<dyn Sink>> {
        if progress_token.is_none() && client.log_level.is_none() {
            return None;
        }
        Some(Arc::new(Self {
            outlet: outlet.clone(),
            revision: client.revision,
            progress_token,
            log_level: client.log_level,
            progress: Mutex::default(),
            logs: Mutex::default(),
        }))
    }
}

impl Sink for Notifier {
    fn progress(&self, progress: Progress) {
        let Some(token) = &self.progress_token else {
            return;
        };
        let (limiter, last) = &mut *self.progress.lock();
        let advances = progress.done.is_finite() && Some(progress.done) > *last;
        if !advances || self.outlet.is_congested() || !limiter.take(Instant::now()) {
            return;
        }
        *last = Some(progress.done);
        self.outlet
            .send(envelope::notification("notifications/progress", |params| {
                params.raw("progressToken", token);
                params.value("progress", progress.done);
                if let Some(total) = progress.total.filter(|total| total.is_finite()) {
                    params.value("total", total);
                }
                if self.revision >= Revision::V2025_03_26 {
                    let message = progress.message.as_deref().map(clipped);
                    params.text_if_some("message", message.as_deref());
                }
            }));
    }

    fn log(&self, plugin: &PluginName, level: Level, message: &str) {
        let is_wanted = self.log_level.is_some_and(|lowest| level >= lowest);
        if !is_wanted || self.outlet.is_congested() || !self.logs.lock().take(Instant::now()) {
            return;
        }
        self.outlet
            .send(envelope::notification("notifications/message", |params| {
                params.value("level", level);
                params.value("logger", plugin.as_str());
                params.value("data", clipped(message));
            }));
    }
}

/// A message of a length that is fit to show, marked if it was cut.
pub fn clipped(message: &str) -> String {
    const MAX_BYTES: usize = 8 << 10;
    shorten(message, MAX_BYTES).into_owned()
}

/// Lets a burst through, and then a steady trickle.
#[derive(Default)]
struct RateLimiter {
    /// When all that was taken would have trickled out.
    spent_until: Option<Instant>,
}

impl RateLimiter {
    const INTERVAL: Duration = Duration::from_millis(10);
    const BURST: u32 = 200;

    fn take(&mut self, now: Instant) -> bool {
        let spent_until = self.spent_until.map_or(now, |until| until.max(now));
        let is_allowed = spent_until < now + Self::INTERVAL * Self::BURST;
        if is_allowed {
            self.spent_until = Some(spent_until + Self::INTERVAL);
        }
        is_allowed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_gets_its_burst_and_then_one_message_an_interval() {
        let (mut limiter, start) = (RateLimiter::default(), Instant::now());
        let mut flood = |at| (0..1000).filter(|_| limiter.take(at)).count();
        assert_eq!(flood(start), 200);
        assert_eq!(flood(start + Duration::from_secs(1)), 100);
        assert_eq!(flood(start + Duration::from_hours(1)), 200);
    }
}
