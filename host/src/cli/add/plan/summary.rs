//! What a person is told once a plan has been carried out.

use cubby_config::{Config, Grant};

use super::Plan;
use crate::cli::report::{self, NeedReport};
use crate::cli::review::Review;
use crate::cli::{grant_flags, output};

impl Plan {
    /// The commands that would grant what the package's files suggest.
    pub fn guesses(&self) -> Vec<String> {
        let flags = self.candidate.suggestions.flags(&self.candidate.draft);
        let command = |flag| format!("cubby allow {} {flag}", self.release.name);
        flags.into_iter().map(command).collect()
    }

    pub fn report(&self, config: &Config) -> anyhow::Result<()> {
        let (name, listing) = (&self.release.name, &self.release.listing);
        let config = &config.plugin(name);
        let (candidate, draft) = (&self.candidate, &self.candidate.draft);
        let is_update = !candidate.is_fresh() && !candidate.existing.files.is_empty();
        let verb = if is_update { "Updated" } else { "Added" };
        let offers = report::offers_of(listing);
        let needs = NeedReport::all(name, &listing.manifest.needs, config);
        let missing = needs.iter().filter(|need| need.is_missing());
        let missing = missing.filter_map(|need| need.allow.clone());
        let has_new_account = draft
            .grants
            .iter()
            .any(|it| matches!(it, Grant::Account(_)))
            && config.remote.is_none();
        let next_steps = missing
            .chain(draft.unset_secrets())
            .chain(has_new_account.then(|| format!("cubby account connect {name}")));
        let unasked = self.review.as_ref().filter(|_| !self.source.is_remote());
        let sections = [
            Some(format!("{verb} {}: {offers}", self.release.title())),
            output::section("It asks to", needs.iter().map(NeedReport::row)),
            output::section("It holds", report::holdings(config)),
            unasked.and_then(Review::guards_section),
            output::items("Not served", &listing.unserved),
            output::items("To give it what it lacks, run", next_steps),
            output::items("Its files suggest that it may also need", self.guesses()),
        ];
        output::print(Vec::from_iter(sections.into_iter().flatten()).join("\n"))?;
        grant_flags::warn_of_missing_paths(&draft.grants);
        Ok(())
    }
}
