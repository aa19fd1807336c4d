use std::{collections::BTreeSet, fs};

use serde_json::{Value, json};

use super::{call_in_parallel, kill, sandbox_with, success};
use crate::support::Client;

fn entity(name: &str) -> Value {
    json!({"name": name, "entityType": "thing", "observations": []})
}

fn graph(client: &mut Client) -> Value {
    client.call("read_graph", json!({}))["structuredContent"].take()
}

fn count(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

#[test]
fn parallel_calls_from_several_processes_lose_nothing() {
    let sandbox = sandbox_with("memory");
    sandbox
        .serve()
        .ok("create_entities", json!({"entities": [entity("hub")]}));
    let results = call_in_parallel(&sandbox, 200, |number| match number % 4 {
        0 => (
            "create_entities",
            json!({"entities": [entity(&format!("{number}a")), entity(&format!("{number}b"))]}),
        ),
        1 => (
            "add_observations",
            json!({"observations": [{"entityName": "hub", "contents": [number.to_string()]}]}),
        ),
        2 => (
            "create_relations",
            json!({"relations": [{"from": "hub", "to": number.to_string(), "relationType": "has"}]}),
        ),
        _ => ("read_graph", json!({})),
    });
    for read in results.iter().skip(3).step_by(4) {
        assert_eq!(
            count(&read["structuredContent"]["entities"]) % 2,
            1,
            "half of a call was seen"
        );
    }
    let graph = graph(&mut sandbox.serve());
    assert_eq!(count(&graph["entities"]), 101);
    assert_eq!(count(&graph["entities"][0]["observations"]), 50);
    assert_eq!(count(&graph["relations"]), 50);
}

#[test]
fn a_kill_keeps_every_answered_call_and_no_part_of_another() {
    let sandbox = sandbox_with("memory");
    let names_of = |call: &str| {
        (0..40)
            .map(|number| format!("{call}/{number}"))
            .collect::<Vec<_>>()
    };
    let mut answered = BTreeSet::new();
    for round in 0..5 {
        let mut client = sandbox.serve();
        let start = |number| {
            let call = format!("{round}.{number}");
            let entities: Vec<_> = names_of(&call).iter().map(|name| entity(name)).collect();
            (
                client.start_call("create_entities", json!({"entities": entities})),
                call,
            )
        };
        let calls: Vec<_> = (0..30).map(start).collect();
        for (id, call) in calls.into_iter().take(1 + 3 * round) {
            success(&mut client, id);
            answered.insert(call);
        }
        kill(client);
    }
    let mut client = sandbox.serve();
    let entities = graph(&mut client)["entities"].take();
    let names: Vec<_> = entities
        .as_array()
        .unwrap()
        .iter()
        .map(|entity| entity["name"].as_str().unwrap())
        .collect();
    for names in names.chunks(40) {
        let (call, _) = names[0].split_once('/').unwrap();
        assert_eq!(names, names_of(call));
        answered.remove(call);
    }
    assert_eq!(answered, BTreeSet::new());
    // The index has every one of them, and no dead process holds the lock.
    assert_eq!(
        client.ok("create_entities", json!({"entities": entities})),
        "[]"
    );
}

#[test]
fn a_graph_of_100_000_entities_goes_in_and_comes_out() {
    let sandbox = sandbox_with("memory");
    let entities = (0..100_000).map(|n| {
        format!(r#"{{"type":"entity","name":"e{n}","entityType":"t","observations":["<{n}>"]}}"#)
    });
    let relations = (0..100_000)
        .step_by(10)
        .map(|n| format!(r#"{{"type":"relation","from":"e{n}","to":"e1","relationType":"r"}}"#));
    let lines: String = entities.chain(relations).map(|line| line + "\n").collect();
    let (source, copy) = (
        sandbox.write("work/in.jsonl", &lines),
        sandbox.work().join("out.jsonl"),
    );
    let mut client = sandbox.serve();
    client.ok("import_graph", json!({"path": source}));
    let found =
        client.call("search_nodes", json!({"query": "<99990>"}))["structuredContent"].take();
    assert_eq!(
        (count(&found["entities"]), &found["relations"][0]["from"]),
        (1, &json!("e99990"))
    );
    client.ok("export_graph", json!({"path": copy}));
    assert!(fs::read_to_string(copy).unwrap() == lines);
}

#[test]
fn an_import_merges_and_an_export_never_overwrites() {
    let sandbox = sandbox_with("memory");
    let line = |kind, fact| {
        format!(
            r#"{{"type":"entity","name":"Zoë","entityType":"{kind}","observations":["{fact}"]}}"#
        )
    };
    let saved = format!(
        "\u{feff}{}\r\n\r\n  {} \r\n",
        line("person", "a"),
        line("robot", "b")
    );
    let utf16: Vec<_> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut client = sandbox.serve();
    for (bytes, new) in [(saved.as_bytes(), 1), (&utf16, 0)] {
        let result = client.call(
            "import_graph",
            json!({"path": sandbox.write("work/in.jsonl", bytes)}),
        );
        let expected = json!({"entities": new, "relations": 0, "mergedObservations": new, "keptTypes": ["Zoë"]});
        assert_eq!(result["structuredContent"], expected);
    }
    let merged = json!([{"name": "Zoë", "entityType": "person", "observations": ["a", "b"]}]);
    assert_eq!(graph(&mut client)["entities"], merged);

    let broken = line("person", "c") + "\n{\"type\":\"entity\",\"name\":\"cut";
    let path = sandbox.write("work/in.jsonl", &broken);
    assert!(
        client
            .fails("import_graph", json!({"path": path}))
            .contains("line 2")
    );
    assert_eq!(graph(&mut client)["entities"], merged);
    client.fails("export_graph", json!({"path": path}));
    assert_eq!(fs::read_to_string(path).unwrap(), broken);
}
