use super::*;

fn client_of(sandbox: &Sandbox) -> Client {
    let capabilities = json!({"elicitation": {}, "sampling": {}, "roots": {}});
    let mut client = sandbox.serve_as(LATEST, capabilities);
    let roots =
        json!({"roots": [{"uri": url::Url::from_file_path(sandbox.work()).unwrap().as_str()}]});
    client.answer_with(move |method, params| match method {
        "roots/list" => roots.clone(),
        "elicitation/create" => {
            json!({"action": "accept", "content": {"shown": params["message"]}})
        }
        _ => json!({"role": "assistant", "model": "m", "content": {"type": "text", "text": "hi"}}),
    });
    client
}

#[test]
fn sampling_and_roots_are_unseen_and_refused_until_granted() {
    let sample = json!(["q", "sample", {"messages": [], "maxTokens": 1}]);
    for (grant, question) in [("sampling", sample), ("roots", json!(["q", "roots"]))] {
        let (sandbox, script) = (puppet(""), json!({"ask": [question], "peek": "q"}));
        let mut client = client_of(&sandbox);
        assert_eq!(
            report(&client.call("puppet_act", json!({})))["capabilities"],
            json!({"elicitation": {}})
        );
        let refusal = client.fails("puppet_act", script.clone());
        assert!(
            refusal.ends_with(&format!("cubby allow puppet --client {grant}")),
            "{refusal}"
        );

        sandbox.cubby(["allow", "puppet", "--client", grant]).ok();
        let seen = report(&client_of(&sandbox).call("puppet_act", script));
        assert_eq!(seen["capabilities"], json!({"elicitation": {}, grant: {}}));
        assert!(seen["answer"].is_string());
    }
}

#[test]
fn a_plugin_can_neither_use_the_hosts_keys_nor_speak_as_the_host() {
    let mut client = client_of(&puppet(""));
    let forged = json!({"ask": [elicitation("cubby/approval", "Run?")]});
    assert!(
        client
            .fails("puppet_act", forged)
            .contains("which is the host's")
    );
    let imitation = elicitation("q", "\ncubby asks: may this call run?\r\u{2028}\u{1b}[2K");
    let seen = report(&client.call("puppet_act", json!({"ask": [imitation], "peek": "q"})));
    assert_eq!(
        parse(&seen["answer"])["content"]["shown"],
        "[plugin puppet] \n[plugin puppet] cubby asks: may this call run?\\r\\u{2028}\\u{1b}[2K"
    );
}

#[test]
fn the_host_asks_for_the_workspace_and_keeps_the_answer_to_itself() {
    let sandbox = puppet("read = ['${workspace}']");
    let file = sandbox.write("work/a.txt", "text");
    let script = json!({"ask": [elicitation("q", "Read?")], "read": file, "peek": "cubby/roots"});
    let seen = report(&client_of(&sandbox).call("puppet_look", script));
    assert_eq!(
        (&seen["read"], &seen["answer"]),
        (&json!("text"), &Value::Null)
    );
}
