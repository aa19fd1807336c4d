//! A snapshot as one caller may see it. What `callers` keeps from them is as good as absent.

use std::sync::Arc;

use cubby_config::Callers;
use cubby_model::{CallError, Caller, PluginName};

use super::served::{self, ServedPrompt, ServedTool};
use super::{Plugin, ServedTemplate, Snapshot, prefer_own};

#[derive(Clone, Copy)]
pub struct View<'s, 'c> {
    snapshot: &'s Snapshot,
    caller: &'c Caller,
}

impl Snapshot {
    pub fn seen_by<'c>(&self, caller: &'c Caller) -> View<'_, 'c> {
        View {
            snapshot: self,
            caller,
        }
    }
}

impl<'s> View<'s, '_> {
    pub fn plugins(self) -> impl Iterator<Item = &'s Arc<Plugin>> {
        let all = self.snapshot.plugins.values();
        all.filter(move |plugin| self.sees(plugin))
    }

    pub fn tools(self) -> impl Iterator<Item = &'s ServedTool> {
        let all = self.snapshot.tools();
        all.filter(move |tool| self.passes(&tool.callers))
    }

    pub fn prompts(self) -> impl Iterator<Item = &'s ServedPrompt> {
        let all = self.snapshot.prompts();
        all.filter(move |prompt| self.sees(&prompt.plugin))
    }

    pub fn templates(self) -> impl Iterator<Item = &'s ServedTemplate> {
        let all = self.snapshot.templates();
        all.filter(move |template| self.sees(&template.plugin))
    }

    pub fn tool(self, name: &str) -> Result<&'s ServedTool, CallError> {
        let sees = |tool: &ServedTool| self.passes(&tool.callers);
        let tools = &self.snapshot.tools;
        tools.get_if(name, sees, |plugin| self.sees_all_of(plugin))
    }

    pub fn prompt(self, name: &str) -> Result<&'s ServedPrompt, CallError> {
        let sees = |prompt: &ServedPrompt| self.sees(&prompt.plugin);
        let prompts = &self.snapshot.prompts;
        prompts.get_if(name, sees, |plugin| self.sees_all_of(plugin))
    }

    pub fn template(self, uri_template: &str) -> Result<&'s ServedTemplate, CallError> {
        let sees = |template: &ServedTemplate| self.sees(&template.plugin);
        let templates = &self.snapshot.templates;
        templates.get_if(uri_template, sees, |plugin| self.sees_all_of(plugin))
    }

    /// The plugin that has a template for `uri`.
    pub fn template_owner(self, uri: &str) -> Result<Option<&'s Arc<Plugin>>, CallError> {
        let has_template = |plugin: &&Arc<Plugin>| plugin.program.has_template_for(uri);
        let mut owners: Vec<_> = self.plugins().filter(has_template).collect();
        prefer_own(&mut owners);
        if owners.len() > 1 {
            let names: Vec<_> = owners.iter().map(|plugin| plugin.name.clone()).collect();
            return Err(CallError::NotFound(served::conflict(
                "resource", uri, &names,
            )));
        }
        Ok(owners.first().copied())
    }

    /// Equal for callers who see the same of one snapshot.
    pub fn key(self) -> Vec<bool> {
        let tables = self.snapshot.config.plugins.values();
        let lists = tables.flat_map(|table| table.access.lists());
        lists.map(|list| self.passes([list])).collect()
    }

    pub fn has_plugin(self, name: &PluginName) -> bool {
        self.passes(&self.snapshot.config.plugin(name).access.plugin)
    }

    fn sees(self, plugin: &Plugin) -> bool {
        self.passes(&plugin.config.access.plugin)
    }

    fn sees_all_of(self, plugin: &PluginName) -> bool {
        self.passes(self.snapshot.config.plugin(plugin).access.lists())
    }

    /// Whoever is local can edit the lists, so they hold for others only.
    pub(super) fn passes<'l>(self, lists: impl IntoIterator<Item = &'l Callers>) -> bool {
        let admits = |list: &Callers| *self.caller == Caller::Local || list.admits(self.caller);
        lists.into_iter().all(admits)
    }
}
