//! A project can't replace or loosen a person's own plugins.

use super::*;

#[test]
fn a_table_under_the_name_of_a_persons_plugin_does_not_hold() {
    let sandbox = accepted("read = ['.']");
    let (file, mut client) = (sandbox.write("work/a", "a"), sandbox.serve());
    assert_eq!(read(&mut client, &file), "a");
    assert_eq!(count(&mut client), 1);

    // A file with no table has neither the project's grants nor its state.
    sandbox.install("puppet");
    eventually("the person's plugin", || {
        let result = client.request(
            "tools/call",
            json!({"name": "puppet_act", "arguments": {"read": file}}),
        );
        (result["result"].is_object() && report(&result["result"])["read"].is_null()).then_some(())
    });
    assert_eq!(count(&mut client), 1);
    let warning = "the project's puppet is not served, as you have a plugin of that name";
    assert!(sandbox.cubby(["sync"]).stderr.contains(warning));
    assert!(sandbox.cubby(["list"]).stderr.contains(warning));

    let text = read_file(&sandbox);
    sandbox.cubby(["disable", "puppet"]).ok();
    assert!(!has_puppet(&mut client));
    assert_eq!(read_file(&sandbox), text);
}

#[test]
fn a_tool_that_the_person_has_or_has_disabled_is_not_taken_over() {
    let sandbox = accepted("").install_as("puppet", "mine");
    sandbox.config("[plugins.mine]\nprefix = 'puppet_'\ndisable = ['look']");
    let mut client = sandbox.serve();
    assert!(!client.tool_names().contains(&"puppet_look".into()));
    count(&mut client);
    assert_eq!(crate::gate::records(&sandbox, &[])[0]["plugin"], "mine");
}

#[test]
fn a_resource_that_both_claim_stays_the_persons() {
    let listed = "env.LINKS = '1'\nenv.PREFIX = 'notes://'";
    for (own, projects) in [
        (
            "env.TEMPLATE = 'notes://{id}'",
            "env.TEMPLATE = 'notes://{id}'",
        ),
        (
            "env.TEMPLATE = 'notes://{id}'",
            "env.TEMPLATE = 'notes://{other}'",
        ),
        (listed, "env.TEMPLATE = 'notes://{id}'"),
        (listed, listed),
    ] {
        let sandbox = accepted(projects).install_as("puppet", "mine");
        let mut client = sandbox.config(format!("[plugins.mine]\n{own}")).serve();
        client.tool_names();
        client.result("resources/read", json!({"uri": "notes://0"}));
        client.close();
        let records = crate::gate::records(&sandbox, &[]);
        assert_eq!(
            records.last().unwrap()["plugin"],
            "mine",
            "{own} {projects}"
        );
    }
}
