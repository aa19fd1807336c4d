//! Which plugin a resource's URI belongs to: the one with a template for it, or that lists it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use cubby_catalog::{Plugin, Snapshot, prefer_own};
use cubby_model::{CallError, Caller, PluginName, Request, Workspace};
use futures::future::join_all;
use parking_lot::Mutex;

use super::Gate;
use super::resources::with_resources;

/// How long a list is trusted, unless a URI is on none.
const LIFETIME: Duration = Duration::from_mins(1);
/// One read can list every plugin, and need not walk all the lists after each.
const PRUNE_PAUSE: Duration = Duration::from_secs(1);

const MAX_URIS_PER_PLUGIN: usize = 100_000;

/// What plugins have listed. A list can depend on who asks and from where.
#[derive(Default)]
pub struct Routes(Mutex<Lists>);

#[derive(Default)]
struct Lists {
    all: HashMap<Key, Listed>,
    pruned: Option<Instant>,
}

type Key = (PluginName, Caller, Workspace);

struct Listed {
    /// The catalog makes another whenever its file or its settings change.
    plugin: Weak<Plugin>,
    at: Instant,
    /// Empty if listing failed, so that a broken plugin does not hold up every read.
    uris: HashSet<String>,
}

impl Lists {
    fn get(&self, key: &Key, plugin: &Arc<Plugin>) -> Option<&Listed> {
        self.all.get(key).filter(|known| {
            known.plugin.as_ptr() == Arc::as_ptr(plugin) && known.at.elapsed() < LIFETIME
        })
    }

    fn insert(&mut self, key: Key, listed: Listed) {
        if self.pruned.is_none_or(|at| at.elapsed() >= PRUNE_PAUSE) {
            self.pruned = Some(Instant::now());
            self.all.retain(|_, known| {
                known.plugin.strong_count() > 0 && known.at.elapsed() < LIFETIME
            });
        }
        self.all.insert(key, listed);
    }
}

impl Gate {
    pub(super) async fn owner_of<'s>(
        &self,
        snapshot: &'s Snapshot,
        request: &Request,
        uri: &str,
    ) -> Result<&'s Arc<Plugin>, CallError> {
        let view = snapshot.seen_by(&request.caller);
        let by_template = view.template_owner(uri)?;
        let others: Vec<_> = with_resources(view)
            .filter(|plugin| by_template.is_none_or(|owner| owner.name != plugin.name))
            .collect();
        let mut claimants = Vec::from_iter(by_template);
        // The second look is for a resource that is newer than the lists.
        for since in [None, Some(Instant::now())] {
            let ask = |plugin| self.lists(snapshot, request, plugin, uri, since);
            let answers = join_all(others.iter().map(|plugin| ask(plugin))).await;
            let listers = others.iter().zip(answers).filter(|(_, lists)| *lists);
            claimants.extend(listers.map(|(plugin, _)| *plugin));
            prefer_own(&mut claimants);
            match claimants[..] {
                [] => {}
                [owner] => return Ok(owner),
                [first, second, ..] => {
                    return Err(CallError::Failed(format!(
                        "The plugins {} and {} both offer this resource, so neither serves it. \
                         The user can remove one.",
                        first.name, second.name
                    )));
                }
            }
        }
        let shown = &uri[..uri.floor_char_boundary(200)];
        Err(CallError::NotFound(format!(
            "No plugin offers the resource {shown}"
        )))
    }

    /// Whether `plugin` lists `uri`, by a list that was made after `since`.
    async fn lists(
        &self,
        snapshot: &Snapshot,
        request: &Request,
        plugin: &Arc<Plugin>,
        uri: &str,
        since: Option<Instant>,
    ) -> bool {
        let key = (
            plugin.name.clone(),
            request.caller.clone(),
            request.workspace.clone(),
        );
        if let Some(known) = self.routes.0.lock().get(&key, plugin)
            && since.is_none_or(|since| known.at >= since)
        {
            return known.uris.contains(uri);
        }
        let page = self.list_own(&snapshot.config, request, plugin, None, MAX_URIS_PER_PLUGIN);
        let links = page.await.unwrap_or_default().links;
        let listed = Listed {
            plugin: Arc::downgrade(plugin),
            at: Instant::now(),
            uris: links.into_iter().map(|link| link.uri).collect(),
        };
        let has = listed.uris.contains(uri);
        self.routes.0.lock().insert(key, listed);
        has
    }
}
