//! Which grants a plan gets: from the command line, and by asking.

use anyhow::anyhow;
use cubby_config::Grant;
use cubby_gate::needs;
use cubby_model::{Access, Need};

use super::Plan;
use crate::cli::add::offer;
use crate::cli::ask::Consent;
use crate::cli::failure::Hint;
use crate::cli::{output, report};

/// Among several plugins, a grant goes only to those that need it.
pub fn distribute(grants: Vec<Grant>, plans: &mut [Plan]) -> anyhow::Result<()> {
    for grant in grants {
        let mut is_taken = false;
        for plan in &mut *plans {
            let essentials = offer::essentials(&plan.release.listing.manifest.needs);
            let is_answered = |need: &&Need| offer::answers(&grant, &need.access);
            if essentials.iter().any(is_answered) {
                plan.candidate.draft.grants.push(grant.clone());
                is_taken = true;
            }
        }
        if !is_taken {
            return Err(anyhow!("none of these plugins needs the grant {grant}"))
                .hint("add the plugin that is to have it by itself, or use `cubby allow`");
        }
    }
    Ok(())
}

impl Plan {
    /// Offers what is neither held nor settled on the command line.
    pub(super) fn offer(&mut self, consent: &Consent) -> anyhow::Result<()> {
        let (is_fresh, draft) = (self.candidate.is_fresh(), &self.candidate.draft);
        let is_folder = |grant: &Grant| matches!(grant, Grant::Read(_) | Grant::Write(_));
        let has_folders = draft.grants.iter().any(is_folder);
        let is_given = |access: &Access| draft.grants.iter().any(|it| offer::answers(it, access));
        let is_settled = |access: &Access| match access {
            Access::ReadFiles | Access::WriteFiles if has_folders => true,
            _ => needs::is_met(access, &draft.held) || is_given(access),
        };
        let all = &self.release.listing.manifest.needs;
        let mut open = offer::essentials(all);
        if consent.is_interactive() {
            // No flag of `cubby allow` sets up a credential later.
            open.extend(
                all.iter()
                    .filter(|need| need.optional && matches!(need.access, Access::Credential(_))),
            );
        }
        // An update does not ask again for what a person could decline, and did.
        open.retain(|need| !is_settled(&need.access) && (is_fresh || !need.optional));
        if !consent.yes {
            let row = |need: &&Need| [report::access(&need.access), need.why.clone()];
            let title = format!("{} asks to", self.release.name);
            let asks = output::section(&title, open.iter().map(row));
            asks.into_iter().for_each(output::note);
        }
        self.candidate.offer(consent).make(&open)
    }
}
