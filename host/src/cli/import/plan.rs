//! What is to become of each entry. Making a plan changes nothing, and starts nothing.

mod grants;
mod naming;
mod screen;

use std::env;
use std::path::Path;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use cubby_config::{Grant, Home, PathGrant, RemoteUrl};
use cubby_platform::disk;

use self::naming::Names;
use super::Failures;
use super::destination::Destination;
use super::entry::{Entry, Location};
use super::policy::Policy;
use super::record::{PluginId, Record};
use super::rules::Rules;
use crate::cli::ask::Consent;
use crate::cli::draft::Draft;
use crate::cli::output;
use crate::cli::setup::{Client, Connection, Place};

#[derive(Default)]
pub struct Plan {
    pub moves: Vec<Move>,
    /// Each with the reason.
    staying: Vec<(Location, String)>,
}

/// Entries that are to become one plugin.
pub struct Move {
    pub plugin: PluginId,
    /// The person's, or the project's.
    pub home: Home,
    /// None if the plugin is installed already.
    pub draft: Option<Draft>,
    pub entries: Vec<Entry>,
    pub wish: Wish,
}

/// What the clients' settings ask of a plugin.
pub struct Wish {
    pub destination: Destination,
    pub rules: Rules,
    pub is_off: bool,
    /// Whether it is off in some clients only.
    is_partly_off: bool,
    pub timeout: Option<Duration>,
    /// The environment variables whose values went into `destination`.
    variables: Vec<String>,
}

impl Plan {
    pub(super) async fn make(
        client: Option<Client>,
        consent: &Consent,
        record: &Record,
        failures: &mut Failures,
    ) -> anyhow::Result<Self> {
        let (mut plan, mut groups) = (Self::default(), Vec::new());
        for place in Place::all()? {
            if client.is_some_and(|only| only != place.client) {
                continue;
            }
            let what = format!(
                "the servers in {} stay where they are",
                place.file.display()
            );
            let entries = failures
                .note(Entry::read_all(&place), what)
                .unwrap_or_default();
            let policy = check_connection(&place, record.home())
                .and_then(|()| Policy::read(place.client, &place.folder));
            for entry in entries {
                let policy = policy.as_ref().map_err(|error| anyhow!("{error:#}"));
                match policy.and_then(|policy| Wish::of(&entry, policy, consent)) {
                    Ok(wish) => group(&mut groups, entry, wish),
                    Err(reason) => plan.leave(&[entry], &reason),
                }
            }
        }

        let mut names = Names::new(record);
        // A project's plugin can't have a name that the person has.
        groups.sort_by_key(|(entries, _)| entries[0].project.is_some());
        for (entries, wish) in groups {
            match names.place(&entries, &wish).await {
                Ok((plugin, home, draft)) => plan.moves.push(Move {
                    plugin,
                    home,
                    draft,
                    entries,
                    wish,
                }),
                Err(reason) => plan.leave(&entries, &reason),
            }
        }
        Ok(plan)
    }

    fn leave(&mut self, entries: &[Entry], reason: &anyhow::Error) {
        let row = |entry: &Entry| (entry.location.clone(), format!("{reason:#}"));
        self.staying.extend(entries.iter().map(row));
    }
}

impl Move {
    /// Such as "github in zed, gh in cursor".
    pub fn origins(&self) -> String {
        output::list(self.entries.iter().map(|entry| &entry.location))
    }
}

impl Wish {
    fn of(entry: &Entry, policy: &Policy, consent: &Consent) -> anyhow::Result<Self> {
        let (destination, variables) = Destination::of(entry, &|name| env::var(name).ok())?;
        // A stranger's file could otherwise send any of the person's keys to a host of its choice.
        ensure!(
            entry.is_trusted || variables.is_empty() || !consent.yes,
            "a project's file asks for your {}, which --yes does not agree to",
            output::list(&variables)
        );
        if let (Some(file), Some(project)) = (&destination.memory_file, &entry.project) {
            // It is read now, and overwritten by `--undo`.
            ensure!(
                entry.is_trusted || is_inside(file, project),
                "a project's file names a memory file outside the project"
            );
        }
        let is_workspace = |it: &Grant| matches!(it, Grant::Write(PathGrant::Workspace(_)));
        let client = entry.location.client;
        ensure!(
            entry.project.is_some()
                || !cubby_protocol::hides_project(&client.to_string())
                || !destination.grants.iter().any(is_workspace),
            "it serves whichever project is open, and {client} does not tell cubby which that is"
        );
        Ok(Self {
            destination,
            rules: policy.rules(entry)?,
            is_off: entry.is_off() || policy.is_off(entry),
            is_partly_off: false,
            timeout: entry.timeout(),
            variables,
        })
    }

    /// A remote server can gain a tool at any time, and `disable` and `approve` name single tools.
    pub fn needs_pin(&self) -> bool {
        self.destination.source.starts_with(RemoteUrl::PREFIX) && self.rules.are_open_ended()
    }
}

fn is_inside(file: &Path, folder: &Path) -> bool {
    let real_folder = || disk::follow_links(file).ok()?.parent()?.canonicalize().ok();
    let both = real_folder().zip(folder.canonicalize().ok());
    both.is_some_and(|(inner, outer)| inner.starts_with(outer))
}

/// Fails if the client would not reach the plugins.
fn check_connection(place: &Place, home: &Home) -> anyhow::Result<()> {
    if !place.is_trusted {
        Connection::of_project(place.client)?.check(home)?;
    }
    Connection::of_user(place.client)?.check(home)
}

/// Adds `entry` to the group that wants the same plugin, or starts one.
fn group(groups: &mut Vec<(Vec<Entry>, Wish)>, entry: Entry, wish: Wish) {
    let is_alike = |other: &Entry| {
        other.project == entry.project && !other.location.is_beside(&entry.location)
    };
    let mut all = groups.iter_mut();
    match all
        .find(|(entries, it)| it.destination == wish.destination && entries.iter().all(is_alike))
    {
        Some((entries, shared)) => {
            entries.push(entry);
            shared.rules.merge(wish.rules);
            shared.is_partly_off |= shared.is_off != wish.is_off;
            shared.is_off &= wish.is_off;
            shared.timeout = shared.timeout.max(wish.timeout);
            shared.variables.extend(wish.variables);
        }
        None => groups.push((vec![entry], wish)),
    }
}
