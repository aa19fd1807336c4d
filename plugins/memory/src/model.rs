//! What a graph is made of.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something to remember. With `&str` for its text, it is read in place from a stored page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(description = "A person, thing or idea.")]
pub struct Entity<Text = String> {
    /// Unique in the graph. Letter case counts.
    pub name: Text,
    /// What kind of thing it is, such as "person".
    pub entity_type: Text,
    /// Facts about it, one in each string.
    pub observations: Vec<Text>,
}

impl Entity {
    /// Adds those of `observations` that it does not have, and returns them.
    pub fn observe(&mut self, observations: &[String]) -> Vec<String> {
        let known: HashSet<_> = self.observations.iter().collect();
        let new: Vec<_> = observations
            .iter()
            .filter(|text| !known.contains(text))
            .cloned()
            .collect();
        self.observations.extend_from_slice(&new);
        new
    }
}

impl Entity<&str> {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        [self.name, self.entity_type]
            .into_iter()
            .chain(self.observations.iter().copied())
    }

    pub fn into_owned(self) -> Entity {
        Entity {
            name: self.name.into(),
            entity_type: self.entity_type.into(),
            observations: self.observations.into_iter().map(String::from).collect(),
        }
    }
}

/// A link from one entity to another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Relation<Text = String> {
    /// The name of the subject.
    pub from: Text,
    /// The name of the object.
    pub to: Text,
    /// The verb, in the active voice, such as "works_at".
    pub relation_type: Text,
}

impl Relation<&str> {
    pub fn into_owned(self) -> Relation {
        Relation {
            from: self.from.into(),
            to: self.to.into(),
            relation_type: self.relation_type.into(),
        }
    }
}

/// All or part of the graph, oldest first.
#[derive(Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Graph {
    pub entities: Vec<Entity>,
    pub relations: Vec<Relation>,
}
