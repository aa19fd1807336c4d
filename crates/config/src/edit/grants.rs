//! The edits that give and take grants.

use cubby_model::PluginName;
use toml_edit::{Array, Table, value};

use super::{ConfigEdit, Result};
use crate::{CredentialRule, Grant, Placeholder, Placement};

impl ConfigEdit<'_> {
    /// Whether each grant is new. A variable, credential or account takes the place of its earlier value.
    pub fn grant_all(&mut self, plugin: &PluginName, grants: &[Grant]) -> Result<Vec<bool>> {
        let (grants, mut are_new) = (self.home.portable(grants.to_vec()), Vec::new());
        for batch in batches(&grants) {
            let (held, mut new) = (self.config.plugin(plugin).grants(), Vec::new());
            for grant in batch {
                let is_new = !held.contains(grant) && !new.contains(&grant);
                new.extend(is_new.then_some(grant));
                are_new.push(is_new);
            }
            self.add_batch(plugin, &new)?;
        }
        Ok(are_new)
    }

    /// Takes away `grants`, however often the file has them.
    pub fn revoke_all(&mut self, plugin: &PluginName, grants: &[Grant]) -> Result<()> {
        batches(grants).try_for_each(|batch| self.remove_batch(plugin, batch))
    }

    fn add_batch(&mut self, plugin: &PluginName, batch: &[&Grant]) -> Result<()> {
        let Some(&first) = batch.first() else {
            return Ok(());
        };
        if let Grant::Credential(new) = first {
            let mut replaced = self.config.plugin(plugin).credentials.clone();
            replaced.retain(|old| old.net == new.net && old.place.is_same_place(&new.place));
            let replaced = Vec::from_iter(replaced.into_iter().map(Grant::Credential));
            self.revoke_all(plugin, &replaced)?;
        }
        let key = first.key();
        self.change(plugin, |document, table| match first {
            Grant::Env(name, text) => {
                document.set(&[table, &["env"]].concat(), name, text.to_string());
            }
            Grant::Credential(rule) => document.push_table(table, key, credential(rule)),
            Grant::Account(rule) => document.set_table(table, key, rule.to_table()),
            Grant::TcpCa(_) => document.set(table, key, first.subject()),
            _ => {
                let subjects = Vec::from_iter(batch.iter().map(|grant| grant.subject()));
                document.extend(table, key, subjects.iter().map(String::as_str));
            }
        })
    }

    fn remove_batch(&mut self, plugin: &PluginName, batch: &[Grant]) -> Result<()> {
        let mut listed = self.config.plugin(plugin).grants();
        let Some(first) = batch.iter().find(|grant| listed.contains(grant)) else {
            return Ok(());
        };
        let key = first.key();
        listed.retain(|held| held.key() == key);
        self.change(plugin, |document, table| match first {
            Grant::Env(..) if listed.len() == 1 => document.remove(table, "env"),
            Grant::Env(name, _) => document.remove(&[table, &["env"]].concat(), name),
            Grant::Account(_) | Grant::TcpCa(_) => document.remove(table, key),
            Grant::Client(access) => {
                document.remove_items(table, key, |_, text| text == Some(access.name()));
            }
            _ => document.remove_items(table, key, |index, _| batch.contains(&listed[index])),
        })
    }
}

/// Each change parses the whole file, so paths or hosts for one list make one change together.
/// Any other grant is a batch by itself.
fn batches(grants: &[Grant]) -> impl Iterator<Item = &[Grant]> {
    grants.chunk_by(|a, b| {
        a.key() == b.key() && matches!(a, Grant::Read(_) | Grant::Write(_) | Grant::Net(_))
    })
}

fn credential(rule: &CredentialRule) -> Table {
    let place = match &rule.place {
        Placement::Header(name) => ("header", value(name.as_str())),
        Placement::Query(name) => ("query", value(name)),
        Placement::Basic => ("basic", value(true)),
        Placement::Variable(placeholder) => ("variable", value(&placeholder.variable)),
    };
    let net = ("net", value(rule.net.to_string()));
    let mut table = Table::from_iter([net, place, ("value", value(rule.value.to_string()))]);
    if let Placement::Variable(Placeholder { prefix, fields, .. }) = &rule.place {
        if !prefix.is_empty() {
            table["prefix"] = value(prefix);
        }
        if !fields.is_empty() {
            table["fields"] = value(Array::from_iter(fields.iter().map(ToString::to_string)));
        }
    }
    table
}
