//! Changing the graph.

use std::collections::{BTreeMap, HashSet, btree_map::Entry};

use cubby_sdk::{
    Result,
    state::{self, Transaction},
};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    layout::{self, ENTITIES, Head, Pages, RECORDS_IN_PAGE, RELATIONS, decode, encode},
    model::{Entity, Relation},
    query,
};

/// Changes that are stored together or not at all.
pub struct Change<'a> {
    state: &'a mut Transaction,
    head: Head,
    entities: OpenPages<Entity>,
    relations: OpenPages<Relation>,
}

impl Change<'_> {
    /// Runs `body`, and unless it fails, stores what it did.
    pub fn make<T>(mut body: impl FnMut(&mut Change) -> Result<T>) -> Result<T> {
        // Any two changes conflict, so they queue instead of retrying.
        state::lock(layout::WRITING)?;
        state::transaction(|state| {
            let head = Head::read(state)?;
            let (entities, relations) = (OpenPages::new(ENTITIES), OpenPages::new(RELATIONS));
            let mut change = Change {
                state,
                head,
                entities,
                relations,
            };
            let result = body(&mut change)?;
            change.finish()?;
            Ok(result)
        })
    }

    /// False if an entity has that name already.
    pub fn add_entity(&mut self, entity: &Entity) -> Result<bool> {
        let key = layout::entity_key(&entity.name);
        if self.page_at(&key)?.is_some() {
            return Ok(false);
        }
        self.entities
            .push(&mut self.head.last_entity_page, entity.clone())?;
        self.state
            .set_bytes(&key, encode(&self.head.last_entity_page)?);
        Ok(true)
    }

    /// False if the graph has it already.
    pub fn add_relation(&mut self, relation: &Relation) -> Result<bool> {
        let keys = layout::relation_keys(relation)?;
        if self.page_at(&keys[0])?.is_some() {
            return Ok(false);
        }
        self.relations
            .push(&mut self.head.last_relation_page, relation.clone())?;
        for key in keys {
            self.state
                .set_bytes(&key, encode(&self.head.last_relation_page)?);
        }
        Ok(true)
    }

    /// The entity of that name, for a change to its observations.
    pub fn entity(&mut self, name: &str) -> Result<Option<&mut Entity>> {
        let Some(page) = self.page_at(&layout::entity_key(name))? else {
            return Ok(None);
        };
        Ok(self
            .entities
            .open(page)?
            .iter_mut()
            .find(|entity| entity.name == name))
    }

    /// Removes the stored relations that name them, too.
    pub fn remove_entities(&mut self, names: &HashSet<&str>) -> Result<()> {
        for name in names {
            let key = layout::entity_key(name);
            if let Some(page) = self.page_at(&key)? {
                self.entities
                    .open(page)?
                    .retain(|entity| entity.name != *name);
                self.state.delete(&key);
            }
        }
        query::relations_of(&self.head, names)?
            .iter()
            .try_for_each(|relation| self.remove_relation(relation))
    }

    pub fn remove_relation(&mut self, relation: &Relation) -> Result<()> {
        let keys = layout::relation_keys(relation)?;
        if let Some(page) = self.page_at(&keys[0])? {
            self.relations.open(page)?.retain(|other| other != relation);
            keys.iter().for_each(|key| self.state.delete(key));
        }
        Ok(())
    }

    fn page_at(&mut self, key: &str) -> Result<Option<u32>> {
        self.state
            .get_bytes(key)?
            .map(|page| decode(&page))
            .transpose()
    }

    fn finish(self) -> Result<()> {
        if self.entities.open.is_empty() && self.relations.open.is_empty() {
            return Ok(());
        }
        self.entities.write(self.state)?;
        self.relations.write(self.state)?;
        self.head.write(self.state)
    }
}

/// The pages that a change touches. Each is decoded once and encoded once.
struct OpenPages<Record> {
    kind: Pages,
    open: BTreeMap<u32, Vec<Record>>,
}

impl<Record: Serialize + DeserializeOwned> OpenPages<Record> {
    fn new(kind: Pages) -> Self {
        Self {
            kind,
            open: BTreeMap::new(),
        }
    }

    fn open(&mut self, page: u32) -> Result<&mut Vec<Record>> {
        Ok(match self.open.entry(page) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => match state::get_bytes(&self.kind.key(page))? {
                Some(bytes) => place.insert(decode(&bytes)?),
                None => place.insert(Vec::new()),
            },
        })
    }

    /// Adds `record` to the page `last`, which moves on if it is full.
    fn push(&mut self, last: &mut u32, record: Record) -> Result<()> {
        if self.open(*last)?.len() >= RECORDS_IN_PAGE {
            *last += 1;
        }
        self.open(*last)?.push(record);
        Ok(())
    }

    fn write(self, state: &mut Transaction) -> Result<()> {
        for (page, records) in self.open {
            let key = self.kind.key(page);
            if records.is_empty() {
                state.delete(&key);
            } else {
                state.set_bytes(&key, encode(&records)?);
            }
        }
        Ok(())
    }
}
