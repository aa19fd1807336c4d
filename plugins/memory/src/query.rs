//! Reading the graph.

use std::collections::{BTreeSet, HashSet};

use cubby_sdk::{Result, state};
use memchr::memmem::Finder;

use crate::{
    layout::{self, ENTITIES, Head, Pages, RELATIONS, decode},
    model::{Entity, Graph, Relation},
};

pub fn everything() -> Result<Graph> {
    snapshot(|head| {
        Ok(Graph {
            entities: entities(every_page(ENTITIES, head.last_entity_page), |_| true)?,
            relations: relations(every_page(RELATIONS, head.last_relation_page), |_| true)?,
        })
    })
}

/// The entities that mention `query` in any letter case, and their relations.
pub fn search(query: &str) -> Result<Graph> {
    let query = query.to_lowercase();
    let query = Finder::new(&query);
    let mut lowered = String::new();
    let mut mentions = |text: &str| {
        if text.is_ascii() {
            text.clone_into(&mut lowered);
            lowered.make_ascii_lowercase();
        } else {
            lowered = text.to_lowercase();
        }
        query.find(lowered.as_bytes()).is_some()
    };
    snapshot(|head| {
        let found = entities(every_page(ENTITIES, head.last_entity_page), |entity| {
            entity.texts().any(&mut mentions)
        })?;
        with_relations(head, found)
    })
}

/// The entities of these names, and their relations.
pub fn open(names: &[String]) -> Result<Graph> {
    let names: HashSet<&str> = names.iter().map(String::as_str).collect();
    snapshot(|head| {
        let mut pages = BTreeSet::new();
        for name in &names {
            if let Some(page) = state::get_bytes(&layout::entity_key(name))? {
                pages.insert(decode(&page)?);
            }
        }
        let found = entities(some_pages(ENTITIES, pages), |entity| {
            names.contains(entity.name)
        })?;
        with_relations(head, found)
    })
}

/// The stored relations that have one of `names` at either end.
pub fn relations_of(head: &Head, names: &HashSet<&str>) -> Result<Vec<Relation>> {
    let touches =
        |relation: &Relation<&str>| names.contains(relation.from) || names.contains(relation.to);
    // Looking up a name costs about as much as reading four pages.
    if 4 * names.len() > head.last_relation_page as usize {
        return relations(every_page(RELATIONS, head.last_relation_page), touches);
    }
    let mut pages = BTreeSet::new();
    for prefix in names
        .iter()
        .flat_map(|name| layout::relation_prefixes(name))
    {
        for entry in state::scan(&prefix) {
            pages.insert(decode(&entry?.value)?);
        }
    }
    relations(some_pages(RELATIONS, pages), touches)
}

fn with_relations(head: &Head, entities: Vec<Entity>) -> Result<Graph> {
    let names = entities.iter().map(|entity| entity.name.as_str()).collect();
    Ok(Graph {
        relations: relations_of(head, &names)?,
        entities,
    })
}

/// Runs `read` on the graph as it was at one moment.
fn snapshot(mut read: impl FnMut(&Head) -> Result<Graph>) -> Result<Graph> {
    let mut attempts = 0;
    state::transaction(|state| {
        attempts += 1;
        // Steady writers could spoil every attempt of a long read, so the second holds them off.
        if attempts == 2 {
            state::lock(layout::WRITING)?;
        }
        read(&Head::read(state)?)
    })
}

fn every_page(kind: Pages, last: u32) -> impl Iterator<Item = Result<Vec<u8>>> {
    // Stopping there saves asking the store whether there are more.
    let pages = state::scan(kind.0).take(last as usize + 1);
    pages.map(|entry| Ok(entry?.value))
}

fn some_pages(kind: Pages, pages: BTreeSet<u32>) -> impl Iterator<Item = Result<Vec<u8>>> {
    pages
        .into_iter()
        .filter_map(move |page| state::get_bytes(&kind.key(page)).transpose())
}

fn entities(
    pages: impl Iterator<Item = Result<Vec<u8>>>,
    mut wanted: impl FnMut(&Entity<&str>) -> bool,
) -> Result<Vec<Entity>> {
    let mut found = Vec::new();
    for page in pages {
        found.extend(
            decode::<Vec<_>>(&page?)?
                .into_iter()
                .filter(&mut wanted)
                .map(Entity::into_owned),
        );
    }
    Ok(found)
}

fn relations(
    pages: impl Iterator<Item = Result<Vec<u8>>>,
    wanted: impl Fn(&Relation<&str>) -> bool,
) -> Result<Vec<Relation>> {
    let mut found = Vec::new();
    for page in pages {
        found.extend(
            decode::<Vec<_>>(&page?)?
                .into_iter()
                .filter(&wanted)
                .map(Relation::into_owned),
        );
    }
    Ok(found)
}
