//! A stand-in for the reference memory server.

mod change;
mod file;
mod layout;
mod model;
mod query;
mod shapes;
#[cfg(test)]
mod tests;

#[cfg(test)]
#[path = "../../../tests/fuzz/check.rs"]
mod check;
#[cfg(test)]
#[path = "../../../tests/fuzz/checks/memory.rs"]
mod fuzz;

/// A knowledge graph that lasts from one conversation to the next.
#[cubby_sdk::plugin(needs = [
    Need::read_files("to import a memory.jsonl file").optional(),
    Need::write_files("to export the graph to a file").optional(),
])]
mod memory {
    use std::collections::HashSet;

    use cubby_sdk::{Error, Need, Output, Result, context};
    use serde::Serialize;
    use serde_json::to_string_pretty;

    use crate::{
        change::Change,
        file::{self, Imported},
        model::{Entity, Graph, Relation},
        query,
        shapes::{Added, Addition, Additions, Deleted, Deletion, Entities, Relations},
    };

    /// Adds entities to the knowledge graph and returns the new ones. An entity whose name is taken
    /// is left out: use add_observations for it.
    #[tool(adds)]
    fn create_entities(entities: Vec<Entity>) -> Result<Output<Entities>> {
        let entities = add_each(&entities, |change, entity| change.add_entity(entity))?;
        Ok(pretty(&entities)?.structured(Entities { entities }))
    }

    /// Links entities of the knowledge graph and returns the relations that are new.
    #[tool(adds)]
    fn create_relations(relations: Vec<Relation>) -> Result<Output<Relations>> {
        let relations = add_each(&relations, |change, relation| change.add_relation(relation))?;
        Ok(pretty(&relations)?.structured(Relations { relations }))
    }

    /// Adds facts to entities of the knowledge graph and returns the facts that are new. If an
    /// entity does not exist, nothing is added.
    #[tool(adds)]
    fn add_observations(observations: Vec<Addition>) -> Result<Output<Additions>> {
        let results = update(|change| {
            let add = |Addition {
                           entity_name,
                           contents,
                       }: &Addition| match change.entity(entity_name)? {
                Some(entity) => Ok(Added {
                    entity_name: entity_name.clone(),
                    added_observations: entity.observe(contents),
                }),
                None => Err(Error::failed(format!(
                    "Entity with name {entity_name} not found. Nothing was added: create the entity first."
                ))),
            };
            observations.iter().map(add).collect::<Result<Vec<_>>>()
        })?;
        Ok(pretty(&results)?.structured(Additions { results }))
    }

    /// Removes entities from the knowledge graph, with every relation from or to them.
    #[tool(overwrites)]
    fn delete_entities(#[name("entityNames")] names: Vec<String>) -> Result<Output<Deleted>> {
        let names = names.iter().map(String::as_str).collect();
        update(|change| change.remove_entities(&names))?;
        Ok(Deleted::output("Entities"))
    }

    /// Removes facts from entities of the knowledge graph.
    #[tool(overwrites)]
    fn delete_observations(deletions: Vec<Deletion>) -> Result<Output<Deleted>> {
        update(|change| {
            for deletion in &deletions {
                if let Some(entity) = change.entity(&deletion.entity_name)? {
                    let unwanted: HashSet<_> = deletion.observations.iter().collect();
                    entity.observations.retain(|text| !unwanted.contains(text));
                }
            }
            Ok(())
        })?;
        Ok(Deleted::output("Observations"))
    }

    /// Removes relations from the knowledge graph. Their entities stay.
    #[tool(overwrites)]
    fn delete_relations(relations: Vec<Relation>) -> Result<Output<Deleted>> {
        update(|change| {
            relations
                .iter()
                .try_for_each(|relation| change.remove_relation(relation))
        })?;
        Ok(Deleted::output("Relations"))
    }

    /// Returns the whole knowledge graph. For a large one, prefer search_nodes or open_nodes.
    #[tool(reads)]
    fn read_graph() -> Result<Output<Graph>> {
        show(query::everything()?)
    }

    /// Finds entities in the knowledge graph, and returns them with the relations from and to them.
    #[tool(reads)]
    fn search_nodes(
        /// Text that a name, type or observation has to contain, in any letter case. Several words count as one phrase.
        query: String,
    ) -> Result<Output<Graph>> {
        show(query::search(&query)?)
    }

    /// Returns the entities of exactly these names, with the relations from and to them.
    #[tool(reads)]
    fn open_nodes(names: Vec<String>) -> Result<Output<Graph>> {
        show(query::open(&names)?)
    }

    /// Merges a JSON Lines file, such as the reference memory server's memory.jsonl, into the
    /// knowledge graph. It removes nothing. If any line is wrong, it adds nothing.
    #[tool(adds)]
    fn import_graph(
        /// The file's absolute path.
        path: String,
    ) -> Result<Imported> {
        file::import(&path).inspect(|_| announce())
    }

    /// Saves the knowledge graph as JSON Lines, which import_graph and the reference memory server read.
    #[tool(adds)]
    fn export_graph(
        /// The absolute path of a file that does not exist yet.
        path: String,
    ) -> Result<String> {
        let graph = query::everything()?;
        let (entities, relations) = (graph.entities.len(), graph.relations.len());
        file::export(&path, graph)?;
        Ok(format!(
            "Wrote {entities} entities and {relations} relations to {path}"
        ))
    }

    /// Every entity and relation.
    #[resource(
        "memory://knowledge-graph",
        name = "knowledge-graph",
        mime_type = "application/json"
    )]
    fn knowledge_graph() -> Result<String> {
        Ok(to_string_pretty(&query::everything()?)?)
    }

    fn announce() {
        context::resource_updated("memory://knowledge-graph");
    }

    fn update<T>(body: impl FnMut(&mut Change) -> Result<T>) -> Result<T> {
        Change::make(body).inspect(|_| announce())
    }

    /// Returns the records that `add` took.
    fn add_each<T: Clone>(
        records: &[T],
        add: fn(&mut Change, &T) -> Result<bool>,
    ) -> Result<Vec<T>> {
        update(|change| {
            let mut added = Vec::new();
            for record in records {
                if add(change, record)? {
                    added.push(record.clone());
                }
            }
            Ok(added)
        })
    }

    fn show(graph: Graph) -> Result<Output<Graph>> {
        Ok(pretty(&graph)?.structured(graph))
    }

    fn pretty(value: &impl Serialize) -> Result<Output> {
        Ok(Output::text(to_string_pretty(value)?))
    }
}
