use super::*;

/// Runs each `cubby allow` line in `advice`, as a user would paste it.
fn follow(sandbox: &Sandbox, advice: &str) {
    for line in advice
        .lines()
        .filter_map(|line| line.split_once("the user can run: cubby "))
    {
        sandbox.cubby(shlex::split(line.1).unwrap()).ok();
    }
}

#[test]
fn a_refusal_that_the_plugin_swallows_still_reaches_the_model_with_its_remedy() {
    let sandbox = puppet("");
    let script = json!({"read": sandbox.write("work/a.txt", "text")});
    let refused = sandbox.serve().call("puppet_look", script.clone());
    assert_eq!(report(&refused)["read"], Value::Null);
    follow(&sandbox, &text(&refused));
    let granted = sandbox.serve().call("puppet_look", script);
    assert_eq!(report(&granted)["read"], "text");
    assert_eq!(granted["content"].as_array().unwrap().len(), 1);
}

#[test]
fn resources_and_prompts_carry_refusals_too() {
    let sandbox = puppet("");
    let script = json!({"read": sandbox.write("work/a.txt", "text")});
    sandbox.config(format!(
        "[plugins.puppet]\nenv = {{ SCRIPT = '{script}', TEMPLATE = 'a:{{x}}' }}"
    ));
    let both = || {
        let mut client = sandbox.serve();
        let prompt = json!({"name": "puppet_brief", "arguments": {"topic": "x"}});
        let resource = client.result("resources/read", json!({"uri": "a:1"}));
        let prompt = client.result("prompts/get", prompt);
        [
            &resource["contents"][1]["text"],
            &prompt["messages"][1]["content"]["text"],
        ]
        .map(Value::clone)
    };
    let [resource, prompt] = both();
    assert_eq!(resource, prompt);
    follow(&sandbox, prompt.as_str().unwrap());
    assert_eq!(both(), [Value::Null, Value::Null]);
}

#[test]
fn a_failure_names_the_required_needs_that_are_not_met() {
    let sandbox = puppet("env = { NEEDY = '1' }");
    let mut client = sandbox.serve();
    assert!(!client.ok("puppet_act", json!({})).contains("cubby allow"));
    let failure = client.fails("puppet_act", json!({"fail": "No luck."}));
    assert_eq!(
        failure,
        "No luck.\n\n\
         puppet may not connect to api.example.com, which it says it needs.\n\
         To allow it, the user can run: cubby allow puppet --net api.example.com\n\
         puppet may not read $UNITS, which it says it needs.\n\
         To allow it, the user can run: cubby allow puppet --env 'UNITS=VALUE'"
    );
    follow(&sandbox, &failure);
    assert_eq!(
        sandbox
            .serve()
            .fails("puppet_act", json!({"fail": "No luck."})),
        "No luck."
    );
}

#[test]
fn a_tool_that_says_it_only_reads_is_held_to_that() {
    let sandbox = puppet("write = ['${workspace}']");
    let (mut client, file) = (sandbox.serve(), sandbox.work().join("a.txt"));
    let script = json!({"write": file, "count": "check"});
    assert!(
        client
            .fails("puppet_look", script.clone())
            .contains("puppet may not")
    );
    assert!(!file.exists());
    assert_eq!(report(&client.call("puppet_act", script))["count"], 1);
    assert!(file.exists());
}
