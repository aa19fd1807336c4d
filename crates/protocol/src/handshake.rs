//! How the server presents itself. None of this waits for a plugin.

use super::client::Client;
use super::error::Result;
use super::exchange::Exchange;
use super::wire::envelope;
use super::wire::json::Members;
use super::wire::params::{self, typed};
use super::{Reply, Revision, tasks};

impl Exchange {
    pub fn initialize(&mut self) -> Result<Reply> {
        let wanted: String = typed(self.params.protocol_version.as_deref(), "protocolVersion")?;
        let revision = Revision::named(&wanted).filter(|revision| !revision.is_stateless());
        let revision = revision.unwrap_or(Revision::V2025_11_25);
        self.client = match self.params.capabilities.take() {
            Some(capabilities) => Client::of(revision).with_capabilities(capabilities)?,
            None => Client::of(revision),
        };
        self.client.profile = self.params.client_info.as_deref().and_then(params::profile);
        if self.doubts_its_project().is_some() {
            self.server.gate.catalog().leave_project();
        }
        if let Some(session) = &self.peer.session {
            // Busy only after an earlier handshake, whose receiver serves as well.
            if let Ok(mut changes) = session.changes.try_lock() {
                *changes = Some(self.server.gate.catalog().changes());
            }
            let mut state = session.state.lock();
            state.client = Some(self.client.clone());
            state.workspace = None;
        }
        Ok(self.reply(|result| {
            result.value("protocolVersion", revision);
            result.object("serverInfo", envelope::server_info);
            self.describe(result);
        }))
    }

    pub fn discover(&self) -> Reply {
        self.reply(|result| {
            result.value("supportedVersions", Revision::ALL);
            self.describe(result);
            envelope::cache_hints(result, self.client.revision, 0);
        })
    }

    pub fn set_log_level(&self) -> Result<Reply> {
        let level = typed(self.params.level.as_deref(), "level")?;
        if let Some(session) = &self.peer.session
            && let Some(client) = &mut session.state.lock().client
        {
            client.log_level = Some(level);
        }
        Ok(self.reply(|_| {}))
    }

    fn describe(&self, result: &mut Members) {
        result.object("capabilities", |out| {
            capabilities(out, self.client.revision)
        });
        let snapshot = self.server.snapshot();
        let advice = snapshot
            .seen_by(&self.peer.caller)
            .plugins()
            // An editor gets them with the tools.
            .filter(|plugin| self.client.profile.is_none() || plugin.listing.tools.is_empty())
            .filter_map(|plugin| {
                let instructions = plugin.listing.manifest.instructions.as_ref()?;
                Some(format!("From the plugin {}: {instructions}", plugin.name))
            });
        let advice: Vec<_> = advice.collect();
        if !advice.is_empty() {
            result.value("instructions", advice.join("\n\n"));
        }
    }
}

/// All of them, whatever is installed now: a plugin may be dropped in at any time.
fn capabilities(out: &mut Members, revision: Revision) {
    out.splice(br#"{"tools":{"listChanged":true},"prompts":{"listChanged":true}}"#);
    out.splice(br#"{"resources":{"subscribe":true,"listChanged":true},"logging":{}}"#);
    if revision >= Revision::V2025_03_26 {
        out.splice(br#"{"completions":{}}"#);
    }
    if revision == Revision::V2025_11_25 {
        out.splice(br#"{"tasks":{"cancel":{},"requests":{"tools":{"call":{}}}}}"#);
    }
    if revision.is_stateless() {
        out.object("extensions", |extensions| {
            extensions.object(tasks::EXTENSION, |_| {});
            extensions.object("io.modelcontextprotocol/ui", |_| {});
        });
    }
}
