//! The JSON Lines file of the reference memory server.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
};

use cubby_sdk::{Error, Explain, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    change::Change,
    model::{Entity, Graph, Relation},
};

#[derive(Serialize, Deserialize)]
#[serde(
    tag = "type",
    rename_all = "lowercase",
    expecting = "an entity or a relation"
)]
pub enum Line {
    Entity(Entity),
    Relation(Relation),
}

/// What an import added.
#[derive(Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    entities: usize,
    relations: usize,
    /// Observations added to entities that the graph had already.
    merged_observations: usize,
    /// Entities that have another type in the file than in the graph, and kept the graph's.
    kept_types: Vec<String>,
}

pub fn import(path: &str) -> Result<Imported> {
    let bytes = fs::read(absolute(path)?).explain(format_args!("Can't read {path}"))?;
    let lines = parse(&bytes).explain(format_args!("Nothing was imported from {path}"))?;
    drop(bytes);
    Change::make(|change| {
        let mut imported = Imported::default();
        for line in &lines {
            match line {
                Line::Relation(relation) => {
                    imported.relations += usize::from(change.add_relation(relation)?)
                }
                Line::Entity(entity) => {
                    if change.add_entity(entity)? {
                        imported.entities += 1;
                    } else if let Some(known) = change.entity(&entity.name)? {
                        imported.merged_observations += known.observe(&entity.observations).len();
                        if known.entity_type != entity.entity_type {
                            imported.kept_types.push(entity.name.clone());
                        }
                    }
                }
            }
        }
        Ok(imported)
    })
}

/// Writes a new file.
pub fn export(path: &str, graph: Graph) -> Result<()> {
    let file = File::create_new(absolute(path)?).explain(format_args!("Can't create {path}"))?;
    write(&file, graph)
        // Part of a graph would pass for the whole of a smaller one.
        .inspect_err(|_| drop(fs::remove_file(path)))
        .explain(format_args!("Can't write {path}"))
}

fn absolute(path: &str) -> Result<&str> {
    if path.starts_with('/') {
        Ok(path)
    } else {
        Err(Error::invalid(format!("{path} is not an absolute path.")))
    }
}

pub fn parse(bytes: &[u8]) -> Result<Vec<Line>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(Error::invalid(
            "it is not UTF-8. Save it as UTF-8 and import it again.",
        ));
    }
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty());
    lines.map(parse_line).collect()
}

fn parse_line((number, line): (usize, &str)) -> Result<Line> {
    serde_json::from_str(line).map_err(|error| {
        // The parser is given one line, and calls that line 1.
        let why = error
            .to_string()
            .replace(" at line 1 column ", " at column ");
        Error::invalid(format!("line {number} is no entity or relation: {why}"))
    })
}

fn write(file: &File, graph: Graph) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    let entities = graph.entities.into_iter().map(Line::Entity);
    for line in entities.chain(graph.relations.into_iter().map(Line::Relation)) {
        serde_json::to_writer(&mut out, &line)?;
        out.write_all(b"\n")?;
    }
    out.flush()?;
    file.sync_all()
}
