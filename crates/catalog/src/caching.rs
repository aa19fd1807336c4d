//! What the result cache has to do with each of a plugin's tools.

use std::time::Duration;

use cubby_config::Cache;
use cubby_model::{Effect, Tool};

use super::Plugin;

/// The key of a tool's `_meta` by which it asks to be cached, where `cubby.toml` is silent.
const WISH: &str = "cubby/cacheMs";
const MAX_WISH: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    None,
    /// Its results are kept this long.
    Kept(Duration),
    /// It may change what its plugin's cached tools would say.
    Outdates,
}

pub(super) fn rule(plugin: &Plugin) -> impl Fn(&Tool, bool) -> Caching {
    let lifetime = |tool: &Tool| match &plugin.config.cache {
        _ if tool.effect != Effect::Reads => None,
        Some(Cache::All(lifetime)) => Some(*lifetime),
        Some(Cache::Tools(lifetimes)) => lifetimes.get(&tool.label.name).copied(),
        None => wish(tool),
    };
    let mut tools = plugin.listing.tools.iter();
    let keeps_any = tools.any(|tool| lifetime(tool).is_some());
    move |tool, needs_approval| match lifetime(tool) {
        Some(lifetime) if !needs_approval => Caching::Kept(lifetime),
        None if keeps_any && tool.effect != Effect::Reads => Caching::Outdates,
        _ => Caching::None,
    }
}

pub(super) fn wish(tool: &Tool) -> Option<Duration> {
    let millis = tool.label.extra.get("_meta")?.get(WISH)?.as_u64()?;
    Some(Duration::from_millis(millis).min(MAX_WISH))
}
