use std::collections::HashMap;

use cubby_sdk::{Value, json, state, testing};

use crate::memory::Plugin;

fn call(tool: &str, arguments: Value) -> Value {
    testing::call::<Plugin>(tool, arguments)
        .unwrap()
        .structured
        .unwrap()
}

fn entity(number: usize) -> Value {
    json!({"name": format!("e{number}"), "entityType": "thing", "observations": [format!("Fact <{number}>")]})
}

fn relation(from: usize, to: usize) -> Value {
    json!({"from": format!("e{from}"), "to": format!("e{to}"), "relationType": "knows"})
}

/// Makes entities that each know the next, the last first, so that no order of keys is their order.
fn chain(length: usize) {
    call(
        "create_entities",
        json!({"entities": Value::from_iter((0..length).rev().map(entity))}),
    );
    call(
        "create_relations",
        json!({"relations": Value::from_iter((1..length).rev().map(|to| relation(to - 1, to)))}),
    );
}

fn stored() -> HashMap<String, (u64, usize)> {
    state::scan("")
        .map(Result::unwrap)
        .map(|entry| (entry.key, (entry.version, entry.value.len())))
        .collect()
}

#[test]
fn results_are_oldest_first_through_the_index_and_through_a_scan() {
    chain(1000);
    let expected = json!({
        "entities": [entity(400), entity(7)],
        "relations": [relation(400, 401), relation(399, 400), relation(7, 8), relation(6, 7)],
    });
    assert_eq!(
        call(
            "open_nodes",
            json!({"names": ["e7", "nobody", "e400", "e7"]})
        ),
        expected
    );
    assert_eq!(
        call("search_nodes", json!({"query": "THING"})),
        call("read_graph", json!({}))
    );
    assert_eq!(
        call("search_nodes", json!({"query": "fact <7>"})),
        call("open_nodes", json!({"names": ["e7"]}))
    );
}

#[test]
fn search_ignores_case_beyond_ascii() {
    let city = json!({"name": "ZÜRICH", "entityType": "city", "observations": []});
    call("create_entities", json!({"entities": [entity(1), city]}));
    assert_eq!(
        call("search_nodes", json!({"query": "züR"}))["entities"],
        json!([city])
    );
}

#[test]
fn a_write_stores_as_little_in_a_large_graph_as_in_a_small_one() {
    let cost = |size| {
        let measure = move || {
            chain(size);
            let before = stored();
            call("create_entities", json!({"entities": [entity(size)]}));
            call(
                "create_relations",
                json!({"relations": [relation(size, 0)]}),
            );
            call(
                "add_observations",
                json!({"observations": [{"entityName": "e50", "contents": ["more"]}]}),
            );
            call("delete_entities", json!({"entityNames": ["e20"]}));
            let written = stored()
                .into_iter()
                .filter(|(key, entry)| before.get(key) != Some(entry));
            written.map(|(_, (_, bytes))| bytes).sum::<usize>()
        };
        // Each thread has a state of its own.
        std::thread::spawn(measure).join().unwrap()
    };
    let (small, large) = (cost(100), cost(10_000));
    assert!(large < 2 * small, "{small} bytes, then {large}");
}

#[test]
fn deleting_every_entity_leaves_only_the_head() {
    chain(200);
    for names in [0..2, 2..200] {
        call(
            "delete_entities",
            json!({"entityNames": Value::from_iter(names.map(|number| format!("e{number}")))}),
        );
    }
    assert_eq!(Vec::from_iter(stored().into_keys()), ["head"]);
}

#[test]
fn a_failed_call_changes_nothing() {
    chain(2);
    let before = stored();
    let additions = ["e0", "nobody"].map(|name| json!({"entityName": name, "contents": ["new"]}));
    let error = testing::call::<Plugin>("add_observations", json!({"observations": additions}))
        .unwrap_err();
    assert!(error.to_string().contains("nobody not found"), "{error}");
    assert_eq!(stored(), before);
}

#[test]
fn a_later_format_is_refused() {
    state::set_bytes("head", [2, 0, 0]).unwrap();
    let error = testing::call::<Plugin>("read_graph", json!({})).unwrap_err();
    assert!(error.to_string().contains("format 2"), "{error}");
}
