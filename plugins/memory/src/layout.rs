//! Where a graph lies in `state`.
//!
//! Records lie in small pages in the order of their making. So a write changes a page or two
//! whatever the graph's size, and a search reads one key for many records.
//!
//! | key | value |
//! |---|---|
//! | `head` | the format, and the pages that are being filled |
//! | `entities/PAGE`, `relations/PAGE` | a list of records |
//! | `name/NAME` | the entity's page |
//! | `from/NAME/RELATION`, `to/NAME/RELATION` | the relation's page |
//!
//! Values are in postcard. Names and relations stand in keys as digests, since they can have any length.

use cubby_sdk::{Error, Explain, Result, state::Transaction};
use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher13;

use crate::model::Relation;

const FORMAT: u32 = 1;
const HEAD: &str = "head";

/// The name of the lock that writers hold.
pub const WRITING: &str = "graph";
pub const RECORDS_IN_PAGE: usize = 32;
pub const ENTITIES: Pages = Pages("entities/");
pub const RELATIONS: Pages = Pages("relations/");

/// Every transaction reads it and every writer sets it, so none of them sees half of a change.
#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    pub last_entity_page: u32,
    pub last_relation_page: u32,
}

impl Head {
    pub fn read(state: &mut Transaction) -> Result<Self> {
        let Some(bytes) = state.get_bytes(HEAD)? else {
            return Ok(Self::default());
        };
        match postcard::take_from_bytes::<u32>(&bytes)? {
            (FORMAT, head) => decode(head),
            (format, _) => Err(Error::failed(format!(
                "The graph is stored in format {format}, which this plugin does not know. \
                 The user can run: cubby update memory"
            ))),
        }
    }

    pub fn write(&self, state: &mut Transaction) -> Result<()> {
        state.set_bytes(HEAD, encode(&(FORMAT, self))?);
        Ok(())
    }
}

/// The pages of one kind of record, by the prefix of their keys.
#[derive(Clone, Copy)]
pub struct Pages(pub &'static str);

impl Pages {
    pub fn key(self, page: u32) -> String {
        format!("{}{page:08x}", self.0)
    }
}

pub fn entity_key(name: &str) -> String {
    format!("name/{}", digest(name.as_bytes()))
}

/// The prefixes of the keys of the relations from `name`, and of those to it.
pub fn relation_prefixes(name: &str) -> [String; 2] {
    ["from", "to"].map(|end| relation_prefix(end, name))
}

pub fn relation_keys(relation: &Relation) -> Result<[String; 2]> {
    let id = digest(&encode(relation)?);
    Ok([
        relation_prefix("from", &relation.from) + &id,
        relation_prefix("to", &relation.to) + &id,
    ])
}

fn relation_prefix(end: &str, name: &str) -> String {
    format!("{end}/{}/", digest(name.as_bytes()))
}

fn digest(bytes: &[u8]) -> String {
    format!("{:032x}", SipHasher13::new().hash(bytes).as_u128())
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).explain("The stored graph is damaged")
}
