//! Components that know nothing of cubby.

use std::fs;

use serde_json::{Value, json};
use wit_parser::{PackageMetadata, Resolve};

use crate::support::*;

fn tool(client: &mut Client, name: &str) -> Value {
    let tools = client.result("tools/list", json!({}));
    let mut tools = tools["tools"].as_array().unwrap().iter();
    tools.find(|tool| tool["name"] == name).unwrap().clone()
}

#[test]
fn functions_of_the_world_and_its_interfaces_are_tools() {
    let sandbox = Sandbox::new().install("plain");
    let mut client = sandbox.serve();
    let mirrored = client.call("plain_mirror", json!({"at": {"x": 1.5, "y": "-Infinity"}}));
    assert_eq!(
        mirrored["structuredContent"],
        json!({"x": "-Infinity", "y": 1.5, "label": null})
    );
    assert_eq!(client.ok("plain_name", json!({})), "world");
    assert_eq!(client.ok("plain_geometry_name", json!({})), "geometry");
    assert_eq!(
        tool(&mut client, "plain_name")["annotations"]["readOnlyHint"],
        false
    );

    let inspected = sandbox.cubby(["inspect", "plain"]).ok();
    assert!(
        inspected.contains("[constructor]canvas") && inspected.contains("resource"),
        "{inspected}"
    );
}

#[test]
fn every_kind_of_value_goes_in_and_comes_back() {
    let value = json!({
        "big": "18446744073709551615",
        "low": -9_007_199_254_740_991_i64,
        "size": "large",
        "style": ["bold", "italic"],
        "shapes": [{"dot": null}, {"circle": 0.1}, {"pair": [-128, "𝄞"]}],
        "bytes": "AP8Q",
        "nested": {"some": null},
        "outcome": {"err": "no"},
    });
    let result = Sandbox::new()
        .install("plain")
        .serve()
        .call("plain_identity", json!({"value": value}));
    assert_eq!(result["structuredContent"], value);
    assert_eq!(
        serde_json::from_str::<Value>(&text(&result)).unwrap(),
        value
    );
}

#[test]
fn an_err_or_a_bad_argument_is_a_tool_error() {
    let mut client = Sandbox::new().install("plain").serve();
    assert_eq!(
        client.call("plain_divide", json!({"a": 7, "b": 2}))["structuredContent"],
        json!({"result": 3})
    );
    assert_eq!(
        client.fails("plain_divide", json!({"a": 7, "b": 0})),
        "7 can't be divided by 0"
    );
    let refused = client.fails("plain_divide", json!({"a": 7, "b": 1_u64 << 31}));
    assert!(refused.contains("2147483647"), "{refused}");
}

#[test]
fn grants_hold_for_files_and_config() {
    let sandbox = Sandbox::new().install("plain");
    let mut client = sandbox.serve();
    let save = json!({"path": sandbox.work().join("note.txt"), "text": "kept"});
    assert!(
        client
            .fails("plain_save", save.clone())
            .contains("cubby allow plain --write")
    );
    assert_eq!(client.ok("plain_setting", json!({"key": "units"})), "null");

    sandbox.config("[plugins.plain]\nwrite = ['${workspace}']\nenv = { units = 'metric' }");
    client.ok("plain_save", save);
    assert_eq!(
        fs::read_to_string(sandbox.work().join("note.txt")).unwrap(),
        "kept"
    );
    assert_eq!(
        client.ok("plain_setting", json!({"key": "units"})),
        r#""metric""#
    );
}

#[test]
fn descriptions_come_from_wit_docs_and_from_the_config() {
    let mut resolve = Resolve::new();
    let wit = include_str!("plugins/plain/wit/world.wit");
    let package = resolve.push_str("world.wit", wit).unwrap();
    let docs = PackageMetadata::extract(&resolve, package)
        .encode()
        .unwrap();
    let escaped: String = docs.iter().map(|byte| format!("\\{byte:02x}")).collect();
    let section = wat::parse_str(format!(
        r#"(component (@custom "package-docs" "{escaped}"))"#
    ))
    .unwrap();
    // A section can follow any other, so only the header has to go.
    let documented = [&fs::read(plugin("plain")).unwrap()[..], &section[8..]].concat();

    let sandbox = Sandbox::new().config("[plugins.plain]\ndescribe = { divide = 'Divides.' }");
    sandbox.write("home/plugins/plain.wasm", documented);
    let mut client = sandbox.serve();
    for (name, description) in [
        ("plain_identity", "Returns what it is given."),
        ("plain_mirror", "Swaps a point's coordinates."),
        ("plain_divide", "Divides."),
    ] {
        assert_eq!(tool(&mut client, name)["description"], description);
    }
}

#[test]
fn a_long_list_meets_the_memory_limit() {
    let mut client = Sandbox::new()
        .install("plain")
        .config("[plugins.plain]\nmemory = '16MiB'")
        .serve();
    let counted = client.call("plain_count-to", json!({"end": 100_000}));
    assert_eq!(counted["structuredContent"]["result"][99_999], 100_000);
    let refused = client.fails("plain_count-to", json!({"end": 1_000_000}));
    assert!(refused.contains("The limit is `memory`"), "{refused}");
}

#[test]
fn a_private_draft_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::new()
        .install("plain")
        .config("[plugins.plain]\nwrite = ['${workspace}']");
    let draft = sandbox.work().join(".private-1");
    sandbox
        .serve()
        .ok("plain_save", json!({"path": draft, "text": "secret"}));
    assert_eq!(
        draft.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
}
