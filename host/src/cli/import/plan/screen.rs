//! The plan, as a person reads it before saying yes.

use std::path::Path;

use cubby_config::{Grant, Placement};
use itertools::Itertools;

use super::{Move, Plan};
use crate::bundled;
use crate::cli::draft::Draft;
use crate::cli::import::memory;
use crate::cli::remote::HeaderFlag;
use crate::cli::source::Source;
use crate::cli::{output, report};

impl Plan {
    pub fn screen(&self) -> String {
        let row = |(location, reason): &(_, String)| [format!("{location}"), reason.clone()];
        let staying = output::section("These stay where they are", self.staying.iter().map(row));
        let sections = self.moves.iter().filter_map(Move::section).chain(staying);
        let none = self
            .moves
            .is_empty()
            .then(|| "There is no server to move.".to_owned());
        sections.chain(none).join("\n")
    }
}

impl Move {
    fn section(&self) -> Option<String> {
        let (name, wish) = (&self.plugin.name, &self.wish);
        let mut lines = Vec::new();
        if let Some(project) = &self.plugin.project {
            let file = self
                .home
                .config_file
                .file_name()
                .unwrap_or_default()
                .display();
            lines.push(format!(
                "belong to {} alone, and stand in its {file}",
                project.display()
            ));
        }
        match &self.draft {
            Some(draft) => lines.extend(self.new_plugin(draft)),
            None => lines.push("keep the grants that it has".to_owned()),
        }
        if !wish.variables.is_empty() {
            let names = output::list(wish.variables.iter().unique());
            lines.push(format!("keep the value that {names} has in this terminal"));
        }
        lines.extend(wish.rules.describe());
        if wish.needs_pin() {
            lines.push("hold back changes of its tools until you accept them".to_owned());
        }
        if wish.is_partly_off || (wish.is_off && self.draft.is_none()) {
            lines.push("be on or off for all clients alike, though one has it off".to_owned());
        }
        if lines.is_empty() {
            lines.push("reach nothing".to_owned());
        }
        let title = wish.destination.title();
        let kind = match self.draft {
            Some(_) if bundled::get(title).is_some() => "a stand-in".to_owned(),
            Some(_) => format!("from {title}"),
            None => "which is installed".to_owned(),
        };
        let title = format!("{name}, {kind}, replaces {}. It will", self.origins());
        output::items(&title, lines)
    }

    fn new_plugin(&self, draft: &Draft) -> Vec<String> {
        let destination = &self.wish.destination;
        let args = Vec::from_iter(draft.args.iter().flatten().map(String::as_str));
        let mut lines = Vec::from_iter(self.wish.is_off.then(|| "stay turned off".to_owned()));
        lines.extend(report::quoted(&args).map(|args| format!("start with {args}")));
        lines.extend(draft.grants.iter().map(permission));
        let header = |it: &HeaderFlag| format!("send the header {}", it.name);
        lines.extend(draft.headers.iter().map(header));
        if destination.source == memory::SOURCE {
            lines.push(
                match destination.memory_file.as_ref().filter(|it| it.exists()) {
                    Some(file) => format!("start with the graph in {}", file.display()),
                    None => "start with an empty graph, as no memory file was found".to_owned(),
                },
            );
        }
        let source = Source::find(Path::new(&destination.source));
        if matches!(source, Ok(Source::Server(server)) if server.recipe.is_none()) {
            lines.push(
                "reach no other host or file until you allow it, as cubby has no recipe for it"
                    .to_owned(),
            );
        }
        lines
    }
}

fn permission(grant: &Grant) -> String {
    match (grant, grant.variable()) {
        (Grant::Env(name, value), _) if value.is_literal() => format!("see {name}"),
        (Grant::Env(name, _), _) => format!("SEE your {name}, which becomes a secret"),
        (Grant::Credential(rule), Some(name)) => {
            format!(
                "use your {name} at {}, and see only a placeholder",
                rule.net
            )
        }
        (Grant::Credential(rule), None) => match &rule.place {
            Placement::Header(name) => {
                format!("send your {name} header to {}, from a secret", rule.net)
            }
            _ => format!("send the key in its URL to {}, from a secret", rule.net),
        },
        _ => report::permission(grant),
    }
}
