//! The knowledge graph, with few entities and with many.

use std::fs;

use anyhow::Result;
use fastrand::Rng;
use serde_json::{Value, json};

use super::side::{Race, Side, label};
use super::{RIVAL, Stage, filesystem};
use crate::lab::put;
use crate::peers::CUBBY;
use crate::process::Program;
use crate::table::{Table, Target};
use crate::text::{KB, grouped, sentence};

const FILE: &str = "memory.jsonl";
const FEW: usize = 100;
const MANY: usize = 100_000;
const WRITES: [&str; 6] = [
    "create_entities",
    "create_relations",
    "add_observations",
    "delete_observations",
    "delete_relations",
    "delete_entities",
];

/// Starts with an empty graph.
pub fn original(stage: &Stage) -> Result<Program> {
    let program = stage.npm_server("server-memory", "2026.8.31")?;
    let file = program.home.join(FILE);
    fs::write(&file, "")?;
    Ok(program.env("MEMORY_FILE_PATH", file))
}

pub fn greet(_: &Stage, side: &mut Side) -> Result<()> {
    let entity = json!({"name": "guest", "entityType": "person", "observations": []});
    side.call("create_entities", json!({"entities": [entity]}), |text| {
        text.contains("guest")
    })
}

pub fn compare(stage: &Stage, table: &mut Table) -> Result<()> {
    let fsync = filesystem::fsync_micros(table, 3 * KB)?;
    let input = |count| format!("{} entities", grouped(count));
    for count in [FEW, MANY]
        .into_iter()
        .filter(|&count| count == FEW || stage.lab.pace.largest_inputs)
    {
        let mut race = Race {
            sides: stage.start(original)?,
            pace: stage.lab.pace,
            table,
        };
        race.sides
            .iter_mut()
            .try_for_each(|side| seed(stage, side, count))?;
        race.run(&input(count), |side| come_and_go(side, count))?;
        for tool in WRITES {
            race.aim(
                tool,
                &input(count),
                Target::TimesLessFsync(2.0, RIVAL, fsync),
            );
        }
        // All of a large graph is more than a model can read.
        if count == FEW {
            let whole = |text: &str| size(text) == Some((FEW, FEW - 1));
            race.run(&input(count), |side| {
                side.call("read_graph", json!({}), whole)
            })?;
        }
    }
    let [many, few] = [MANY, FEW].map(|count| label(WRITES[0], &input(count)));
    table.quotient("`create_entities`, 100,000 entities over 100", &many, &few);
    Ok(())
}

/// Adds an entity with a relation and an observation, finds it, and takes all that away again.
fn come_and_go(side: &mut Side, count: usize) -> Result<()> {
    let entities = json!({"entities": [{"name": "visitor", "entityType": "person", "observations": ["arrived"]}]});
    let relations =
        json!({"relations": [{"from": "visitor", "to": name(count / 2), "relationType": "meets"}]});
    let added = json!({"observations": [{"entityName": "visitor", "contents": ["likes quinces"]}]});
    let deleted =
        json!({"deletions": [{"entityName": "visitor", "observations": ["likes quinces"]}]});
    let pair = json!({"names": ["visitor", name(count / 2)]});

    // These answer with what was new, so they also show that the last turn's deletions worked.
    side.call("create_entities", entities, |text| text.contains("visitor"))?;
    side.call("create_relations", relations.clone(), |text| {
        text.contains("meets")
    })?;
    side.call("add_observations", added, |text| text.contains("quinces"))?;
    let entities = |text: &str| size(text).map(|(entities, _)| entities);
    side.call("open_nodes", pair, |text| {
        entities(text) == Some(2) && text.contains("meets")
    })?;
    side.call("search_nodes", json!({"query": "quince"}), |text| {
        entities(text) == Some(1)
    })?;
    side.call("delete_observations", deleted, |text| {
        text.contains("deleted")
    })?;
    side.call("delete_relations", relations, |text| {
        text.contains("deleted")
    })?;
    side.call(
        "delete_entities",
        json!({"entityNames": ["visitor"]}),
        |text| text.contains("deleted"),
    )
}

/// A chain of `count` entities.
fn seed(stage: &Stage, side: &mut Side, count: usize) -> Result<()> {
    let mut rng = Rng::with_seed(3);
    let entities: Vec<_> = (0..count)
        .map(|number| json!({"name": name(number), "entityType": "note", "observations": [sentence(&mut rng, 8)]}))
        .collect();
    let relations: Vec<_> = (1..count)
        .map(|number| json!({"from": name(number - 1), "to": name(number), "relationType": "precedes"}))
        .collect();

    if side.name == CUBBY {
        for (tool, key, items) in [
            ("create_entities", "entities", entities),
            ("create_relations", "relations", relations),
        ] {
            for batch in items.chunks(2000) {
                side.call(tool, json!({key: batch}), |text| text.contains("entity-"))?;
            }
        }
        return Ok(());
    }
    // Through its tools, the original takes quadratic time to fill. It reads this file at each call.
    let lines = [("entity", entities), ("relation", relations)]
        .into_iter()
        .flat_map(|(kind, items)| {
            items.into_iter().map(move |mut item| {
                item["type"] = kind.into();
                format!("{item}\n")
            })
        });
    put(
        &stage.lab.home("server-memory")?.join(FILE),
        lines.collect::<String>(),
    )
}

fn name(number: usize) -> String {
    format!("entity-{number:06}")
}

/// How many entities and relations a graph has.
fn size(text: &str) -> Option<(usize, usize)> {
    let graph: Value = serde_json::from_str(text).ok()?;
    Some((
        graph["entities"].as_array()?.len(),
        graph["relations"].as_array()?.len(),
    ))
}
