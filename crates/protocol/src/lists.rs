//! The lists that come from the catalog, each written once for a snapshot, a view and a kind of client.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use cubby_catalog::{ServedTool, Snapshot, View};
use cubby_gate::held_label;
use cubby_model::{Caller, Label, PluginName, Tool};
use parking_lot::Mutex;

use super::client::Client;
use super::error::Result;
use super::exchange::Exchange;
use super::profile::Profile;
use super::wire::json::{self, Members};
use super::wire::{envelope, labels};
use super::{Reply, Revision, RpcError, alias, own_tools};

/// Callers may see the catalog in very many ways.
const MAX_LISTS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum List {
    Tools,
    Prompts,
    Templates,
}

#[derive(Default)]
pub struct Lists(Mutex<HashMap<Key, Arc<[u8]>>>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    generation: u64,
    list: List,
    revision: Revision,
    profile: Option<&'static Profile>,
    shows_apps: bool,
    view: Vec<bool>,
}

impl Exchange {
    /// Each list is one page, since some clients read no other.
    pub async fn list(&self, list: List) -> Result<Reply> {
        if !matches!(self.params.cursor.as_deref(), None | Some("")) {
            return Err(RpcError::invalid_params(
                "This list has one page. Leave out `cursor`.",
            ));
        }
        let snapshot = self.server.gate.catalog().loaded().await;
        let (lists, caller) = (&self.server.lists, &self.peer.caller);
        let json = lists.get(list, &snapshot, caller, &self.client);
        Ok(self.reply(|result| result.splice(&json)))
    }
}

impl Lists {
    fn get(&self, list: List, snapshot: &Snapshot, caller: &Caller, client: &Client) -> Arc<[u8]> {
        let (generation, view) = (snapshot.generation, snapshot.seen_by(caller));
        let key = Key {
            generation,
            list,
            revision: client.revision,
            profile: client.profile,
            shows_apps: client.offers.apps,
            view: view.key(),
        };
        if let Some(json) = self.0.lock().get(&key) {
            return json.clone();
        }
        let json: Arc<[u8]> = json::object(|out| write(out, list, view, client)).into();
        let mut lists = self.0.lock();
        lists.retain(|key, _| key.generation == generation);
        if lists.len() >= MAX_LISTS {
            lists.clear();
        }
        lists.insert(key, json.clone());
        json
    }
}

fn write(out: &mut Members, list: List, view: View<'_, '_>, client: &Client) {
    let revision = client.revision;
    match list {
        List::Tools => write_tools(out, view, client),
        List::Prompts => out.objects("prompts", view.prompts(), |out, served| {
            let prompt = served.prompt();
            let label = held_label(&served.plugin, &prompt.label);
            labels::prompt(out, &served.name, &label, prompt, revision);
        }),
        List::Templates => out.objects("resourceTemplates", view.templates(), |out, served| {
            let link = served.link();
            let label = held_label(&served.plugin, &link.label);
            labels::template(out, &label, link, revision);
        }),
    }
    // The folder is live, and not every client listens for its changes.
    envelope::cache_hints(out, revision, 0);
}

fn write_tools(out: &mut Members, view: View<'_, '_>, client: &Client) {
    let own = own_tools::ALL.iter();
    let own = own.map(|it| (Cow::from(&it.label.name), Cow::Borrowed(&it.label), it));
    let tools = shown(view.tools(), client).chain(own);
    out.objects("tools", tools, |out, (name, label, tool)| {
        labels::tool(out, &name, &label, tool, client);
    });
}

/// The bytes that a plugin's tools take in the list that an editor gets, and passes to its model.
pub fn definition_bytes(snapshot: &Snapshot, plugin: &PluginName) -> usize {
    let client = Client {
        profile: Some(Profile::usual()),
        ..Client::of(Revision::V2025_11_25)
    };
    let tools = snapshot.tools().filter(|it| it.plugin.name == *plugin);
    let size = |(name, label, tool): Shown<'_>| {
        json::object(|out| labels::tool(out, &name, &label, tool, &client)).len()
    };
    shown(tools, &client).map(size).sum()
}

/// A tool, with the name and the label that one client sees.
type Shown<'s> = (Cow<'s, str>, Cow<'s, Label>, &'s Tool);

fn shown<'s>(
    tools: impl Iterator<Item = &'s ServedTool>,
    client: &Client,
) -> impl Iterator<Item = Shown<'s>> {
    let mut last_plugin = None;
    tools.map(move |served| {
        let (plugin, tool) = (&served.plugin, served.tool());
        let mut label = held_label(plugin, &tool.label);
        // Editors ignore the instructions of the handshake, or miss those of plugins that load later.
        if last_plugin.replace(&plugin.name) != Some(&plugin.name)
            && client.profile.is_some()
            && let Some(instructions) = &plugin.listing.manifest.instructions
        {
            let description = label.to_mut().description.get_or_insert_default();
            let name = &plugin.name;
            *description += &format!("\n\nFor all tools of {name}: {instructions}");
        }
        let name = match client.profile {
            Some(_) => alias::of(&served.name),
            None => Cow::from(&served.name),
        };
        (name, label, tool)
    })
}
