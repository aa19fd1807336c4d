//! `plugins/NAME.remote` has the lists that a person has accepted, and `cache/remote/NAME.json` those
//! that the server gave last. So describing a remote server needs no network.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cubby_backend::{LoadError, PluginGrants};
use cubby_config::{Home, PluginConfig};
use cubby_model::{CallLog, Level, Listing, PluginName};
use cubby_platform::disk;
use cubby_sharing::changes::{self, Change};
use serde::{Deserialize, Serialize};

use super::headers;
use crate::lists::Lists;
use crate::server::Server;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Accepted {
    version: u32,
    #[serde(flatten)]
    lists: Lists,
}

#[derive(Serialize, Deserialize)]
struct Latest {
    url: Option<String>,
    lists: Lists,
}

/// Notes `lists` as the latest, and gives the file that accepts them.
pub fn found(lists: Lists, grants: &PluginGrants) -> Vec<u8> {
    let mut lists = save_latest(lists, grants);
    // They are data, which differs from day to day and from person to person.
    lists.resources = None;
    let version = VERSION;
    serde_json::to_vec_pretty(&Accepted { version, lists }).expect("lists are JSON")
}

pub fn describe(file: &[u8], grants: &PluginGrants) -> Result<Listing, LoadError> {
    let accepted = parse(file).ok_or_else(|| {
        LoadError::Rejected(format!(
            "it is not the list of a remote server's tools that this cubby can read. \
             To get one, run: cubby update {}",
            grants.plugin
        ))
    })?;
    Ok(listing_of(
        &match latest(&grants.home, &grants.plugin, &grants.config) {
            None => accepted,
            Some(latest) if grants.config.holds_changes => Lists {
                resources: latest.resources,
                ..accepted
            },
            Some(latest) => latest,
        },
    ))
}

/// Logs how `lists` differ from those before them, and gives what is to be served from now on.
pub fn take_in(lists: Lists, server: &Server, call_log: &CallLog) -> Listing {
    let (grants, served) = (&server.grants, server.listing());
    let earlier = latest(&grants.home, &grants.plugin, &grants.config);
    let lists = Lists {
        version: String::new(),
        // With none known, each client's list would wait for the server.
        resources: (lists.resources).or_else(|| earlier.as_ref()?.resources.clone()),
        ..lists
    };
    let listing = listing_of(&lists);
    if earlier.as_ref() != Some(&lists) {
        let earlier = earlier.as_ref().map(listing_of);
        for Change { subject, what, .. } in
            changes::between(earlier.as_ref().unwrap_or(&served), &listing)
        {
            call_log.logged(Level::Warning, &format!("{subject} {what}"));
        }
        save_latest(lists, grants);
    }
    match grants.config.holds_changes {
        true => Listing {
            resources: listing.resources,
            ..Listing::clone(&served)
        },
        false => listing,
    }
}

/// How the server's latest lists differ from those in the plugin's `file`.
pub fn unaccepted_changes(
    home: &Home,
    plugin: &PluginName,
    table: &PluginConfig,
    file: &Path,
) -> Vec<Change> {
    let both = || Some([latest(home, plugin, table)?, parse(&fs::read(file).ok()?)?]);
    both().map_or_else(Vec::new, |[new, old]| {
        changes::between(&listing_of(&old), &listing_of(&new))
    })
}

pub fn forget(home: &Home, plugin: &PluginName) -> io::Result<()> {
    disk::remove(&latest_file(home, plugin)).map(drop)
}

fn parse(file: &[u8]) -> Option<Lists> {
    let accepted: Accepted = serde_json::from_slice(file).ok()?;
    (accepted.version == VERSION).then_some(accepted.lists)
}

fn listing_of(lists: &Lists) -> Listing {
    let mut listing = lists.listing();
    listing.tools.retain(|tool| match headers::mirrored(tool) {
        Err(why) if lists.is_stateless => {
            listing
                .unserved
                .push(format!("tool {:?}: {why}", tool.label.name));
            false
        }
        _ => true,
    });
    listing
}

fn latest(home: &Home, plugin: &PluginName, table: &PluginConfig) -> Option<Lists> {
    let url = table.remote.as_ref()?.to_string();
    let latest: Latest = serde_json::from_slice(&fs::read(latest_file(home, plugin)).ok()?).ok()?;
    (latest.url == Some(url)).then_some(latest.lists)
}

fn save_latest(lists: Lists, grants: &PluginGrants) -> Lists {
    let url = grants.config.remote.as_ref().map(ToString::to_string);
    let latest = Latest { url, lists };
    let json = serde_json::to_vec(&latest).expect("lists are JSON");
    if let Err(error) = disk::write_private(&latest_file(&grants.home, &grants.plugin), &json) {
        tracing::warn!("can't cache what {} offers now: {error}", grants.plugin);
    }
    latest.lists
}

fn latest_file(home: &Home, plugin: &PluginName) -> PathBuf {
    home.named_cache().join(format!("remote/{plugin}.json"))
}
