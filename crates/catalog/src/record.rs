//! `cache/listings/NAME.json`: what came of loading a file, so that start-up runs no plugin.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use cubby_backend::listing_variables;
use cubby_config::{Home, Pin, PluginConfig};
use cubby_model::{Digest, Listing, PluginName};
use cubby_platform::disk::{self, Stamp};
use serde::{Deserialize, Serialize};

pub(super) const FOLDER: &str = "listings";

/// Another version of cubby may judge a file differently, so its records are made anew.
const FORMAT: &str = concat!("5/", env!("CARGO_PKG_VERSION"));

/// All that a load result depends on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Key {
    pub(super) stamp: Stamp,
    /// A digest of the variables that the plugin describes itself with.
    env: Option<String>,
    /// A digest of the arguments and grants, which only a server has while it describes itself.
    grants: String,
    pub(super) pin: Pin,
}

impl Key {
    pub(super) fn new(stamp: Stamp, config: &PluginConfig, home: &Home) -> Self {
        let env = listing_variables(config, home);
        let env =
            (!env.is_empty()).then(|| Digest::of(format!("{env:?}").as_bytes()).hex().to_owned());
        let remote = (&config.remote, config.holds_changes);
        let grants = format!(
            "{:?}",
            (&config.args, config.grants(), &config.files.hide, remote)
        );
        let grants = Digest::of(grants.as_bytes()).hex().to_owned();
        let pin = config.pin.clone();
        Self {
            stamp,
            env,
            grants,
            pin,
        }
    }

    /// Whether the result for this key is that for `other` too.
    pub(super) fn holds_for(&self, other: &Self, is_component: bool) -> bool {
        (self.stamp, &self.env, &self.pin) == (other.stamp, &other.env, &other.pin)
            && (is_component || self.grants == other.grants)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum LoadResult {
    Loaded {
        digest: String,
        listing: Arc<Listing>,
    },
    Failed {
        reason: String,
        may_pass: bool,
    },
}

#[derive(Serialize, Deserialize)]
struct Record {
    format: String,
    key: Key,
    load_result: LoadResult,
}

/// A record that is missing, damaged or out of date is simply not there.
pub(super) fn read(home: &Home, name: &PluginName, key: &Key) -> Option<LoadResult> {
    let record = load(home, name)?;
    let is_component =
        matches!(&record.load_result, LoadResult::Loaded { listing, .. } if !listing.is_server);
    (record.format == FORMAT && record.key.holds_for(key, is_component))
        .then_some(record.load_result)
}

/// The digest of the file that last loaded under `name`.
pub(super) fn digest(home: &Home, name: &PluginName) -> Option<String> {
    match load(home, name)?.load_result {
        LoadResult::Loaded { digest, .. } => Some(digest),
        LoadResult::Failed { .. } => None,
    }
}

/// The file is `[CHECKSUM,RECORD]`, since a damaged record may well be JSON still.
fn load(home: &Home, name: &PluginName) -> Option<Record> {
    let text = fs::read_to_string(path(home, name)).ok()?;
    let (checksum, json) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(',')?;
    if checksum.parse() != Ok(crc32fast::hash(json.as_bytes())) {
        return None;
    }
    serde_json::from_str(json).ok()
}

pub(super) fn write(home: &Home, name: &PluginName, key: Key, load_result: LoadResult) {
    let record = Record {
        format: FORMAT.to_owned(),
        key,
        load_result,
    };
    let written = serde_json::to_string(&record)
        .map(|json| format!("[{},{json}]", crc32fast::hash(json.as_bytes())))
        .map_err(Into::into)
        .and_then(|json| replace(home, name, &json));
    if let Err(error) = written {
        tracing::warn!(
            "{name} will load slowly next time, as its listing can't be cached: {error}"
        );
    }
}

/// Does not wait for the disk: a record that a crash cuts short fails its checksum.
fn replace(home: &Home, name: &PluginName, text: &str) -> io::Result<()> {
    let folder = home.named_cache().join(FOLDER);
    disk::create_private_dir(&folder)?;
    let mut draft = tempfile::NamedTempFile::with_prefix_in(disk::DRAFT_PREFIX, folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(path(home, name))?;
    Ok(())
}

fn path(home: &Home, name: &PluginName) -> PathBuf {
    home.named_cache().join(format!("{FOLDER}/{name}.json"))
}
