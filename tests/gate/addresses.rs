use super::*;

const DATA_ICON: &str = "data:image/png;base64,AA==";

fn fields(icons: &[&str], domains: &[&str]) -> Value {
    let icons: Vec<_> = icons.iter().map(|src| json!({"src": src})).collect();
    json!({"icons": icons, "_meta": {"ui": {"csp": {"connectDomains": domains}}}})
}

/// Checks every place where the puppet can put addresses, and gives the text of a tool's result.
fn assert_kept(net: &str, expected: &Value) -> String {
    let mut extra = fields(
        &[
            DATA_ICON,
            "https://cdn.example.com/a.png",
            "https://cdn.example.com\\@example.org/",
            "file:///a.png",
        ],
        &["https://cdn.example.com", "https://cdn.example.com *", "*"],
    );
    let env = format!("EXTRA = '{extra}', LINKS = '1', PREFIX = 'ui://app/', TEMPLATE = 'a:{{x}}'");
    let mut client = puppet(&format!("net = [{net}]\nenv = {{ {env} }}")).serve();
    (extra["type"], extra["uri"], extra["name"]) =
        (json!("resource_link"), json!("a:1"), json!("a"));
    let result = client.call("puppet_look", json!({"block": extra}));
    let mut list = |method, key: &str| client.result(method, json!({}))[key][0].take();
    for labelled in [
        list("tools/list", "tools"),
        list("prompts/list", "prompts"),
        list("resources/list", "resources"),
        list("resources/templates/list", "resourceTemplates"),
        result["content"][1].clone(),
    ] {
        assert_eq!(labelled["icons"], expected["icons"], "{labelled}");
        assert_eq!(
            labelled["_meta"]["ui"], expected["_meta"]["ui"],
            "{labelled}"
        );
    }
    let app = client.result("resources/read", json!({"uri": "ui://app/0"}));
    assert_eq!(app["contents"].as_array().unwrap().len(), 1);
    assert_eq!(app["contents"][0]["_meta"], expected["_meta"]);
    text(&result)
}

#[test]
fn a_client_is_given_no_address_that_the_plugin_may_not_reach() {
    let result = assert_kept("", &fields(&[DATA_ICON], &[]));
    assert!(
        result.contains("cubby allow puppet --net cdn.example.com"),
        "{result}"
    );
}

#[test]
fn granted_addresses_pass() {
    let icons = [DATA_ICON, "https://cdn.example.com/a.png"];
    assert_kept(
        "'*.example.com'",
        &fields(&icons, &["https://cdn.example.com"]),
    );
}
