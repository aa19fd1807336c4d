use super::*;

#[test]
fn bad_arguments_are_refused_before_the_plugin_runs() {
    let sandbox = puppet("write = ['${workspace}']");
    let (mut client, file) = (sandbox.serve(), sandbox.work().join("a.txt"));
    assert_eq!(
        client.fails("puppet_act", json!({"write": file, "count": "luck"})),
        r#"Invalid arguments for puppet_act: `count`: "luck" is not one of ["lock","check"]"#
    );
    assert!(!file.exists());
    client.ok("puppet_act", json!({"write": file, "count": "lock"}));
    assert!(file.exists());
}

#[test]
fn structured_output_is_held_to_its_schema() {
    let mut client = puppet("").serve();
    let fits = client.call("puppet_sum", json!({"structured": {"total": 3}}));
    assert_eq!(fits["structuredContent"], json!({"total": 3}));
    for (script, problem) in [
        (
            json!({"structured": {"total": "3"}}),
            r#"`total`: "3" is not of type "integer""#,
        ),
        (json!({}), "it has no structured content"),
    ] {
        let result = client.call("puppet_sum", script);
        assert!(
            result["isError"] == true && text(&result).ends_with(problem),
            "{result}"
        );
        assert_eq!(result.get("structuredContent"), None);
    }
}

#[test]
fn a_prompt_and_a_plain_function_refuse_an_unknown_argument() {
    let mut client = puppet("").install("plain").serve();
    let params = json!({"name": "puppet_brief", "arguments": {"topic": "", "topics": ""}});
    let errors = [
        client.error("prompts/get", params)["message"]
            .as_str()
            .unwrap()
            .to_owned(),
        client.fails("plain_mirror", json!({"at": {"x": 1, "y": 1, "Label": ""}})),
    ];
    for (error, meant) in errors.iter().zip(["topic", "label"]) {
        assert!(
            error.ends_with(&format!("Did you mean {meant:?}?")),
            "{error}"
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_huge_invalid_call_takes_bounded_memory() {
    let sandbox = Sandbox::new().install("filesystem");
    // This waits for the compile, which a server's first list does not.
    sandbox.cubby(["list"]).ok();
    let tool = "filesystem_read_multiple_files";
    // Each call has 19 MiB. The second has nearly as many values as are checked.
    for (item, problem, most_mib) in [
        ("1,", "over 1000000 values and keys", 160),
        (
            "12345678901234567890,",
            "`paths/0`: 12345678901234567890 is not",
            320,
        ),
    ] {
        let mut client = sandbox.serve();
        let paths = item.repeat((19 << 20) / item.len());
        let params = format!(r#"{{"name":"{tool}","arguments":{{"paths":[{paths}1]}}}}"#);
        let call =
            format!(r#"{{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{params}}}"#);
        client.send_raw(call + "\n");
        let error = text(&client.response("a")["result"]);
        assert!(error.contains(problem), "{error}");

        let status = std::fs::read_to_string(format!("/proc/{}/status", client.pid())).unwrap();
        let mut words = status.split_whitespace().skip_while(|it| *it != "VmHWM:");
        let peak_mib = words.nth(1).unwrap().parse::<u64>().unwrap() >> 10;
        eprintln!("PEAK {peak_mib}");
        assert!(peak_mib < most_mib, "{peak_mib} MiB for {item}");
    }
}
