//! A project's file names nothing outside the project, and no plugin can write it.

use std::os::unix::fs::symlink;

use insta::assert_snapshot;

use super::*;

#[test]
fn a_file_that_reaches_out_or_holds_a_secret_is_refused_whole() {
    let sandbox = Sandbox::new();
    let refusal = |settings: &str| {
        sandbox.write(FILE, format!("[plugins.a]\n{settings}"));
        let error = sandbox.cubby(["sync", "--yes"]).fails();
        let (_, why) = error.lines().next().unwrap().split_once(".toml:").unwrap();
        format!("{settings}\n    {why}\n")
    };
    let settings = [
        "read = ['/etc']",
        "read = ['~/docs']",
        "write = ['docs/../..']",
        "write = ['docs/${subject}']",
        "hide = ['~/docs']",
        "source = '/opt/a.wasm'",
        "source = '../a.wasm'",
        "source = 'https://me:word@a.test/a.wasm'",
        "args = ['--db=/srv/a.db']",
        "args = ['postgres://me:word@a.test/db']",
        "env.A = '/srv/a.db'",
        "env.A = '${env:GITHUB_TOKEN}'",
        "credentials = [{ net = 'a.test', basic = true, value = '${env:LOGIN}' }]",
        "credentials = [{ net = 'a.test', basic = true, value = 'me:word' }]",
        "headers.Authorization = 'Bearer word'",
        "tcp_ca = 'ca.pem'",
        "prefix = ''",
        "[limits]",
        "[store]",
    ];
    assert_snapshot!(settings.map(refusal).concat());
    sandbox.write(FILE, "version = 2\nnew = true");
    assert!(
        sandbox
            .cubby(["sync", "--yes"])
            .fails()
            .contains("`version = 1`")
    );
    assert!(!sandbox.home().join("data/projects").exists());
}

#[test]
fn no_link_and_no_root_of_the_clients_leads_a_grant_out_of_the_project() {
    let sandbox = accepted("read = ['docs', 'out', '${workspace}/later']");
    let (inside, outside) = (
        sandbox.write("work/docs/a", "in"),
        sandbox.write("other/docs/a", "out"),
    );
    for link in ["out", "later", "docs/link"] {
        symlink(outside.parent().unwrap(), sandbox.work().join(link)).unwrap();
    }
    let mut client = sandbox.serve_as(WITH_HANDSHAKE, json!({"roots": {}}));
    let roots = json!({"roots": [{"uri": sandbox.root().join("other")}]});
    client.answer_with(move |_, _| roots.clone());
    assert_eq!(read(&mut client, &inside), "in");
    for path in ["out/a", "later/a", "docs/link/a", "../other/docs/a"] {
        assert_eq!(
            read(&mut client, &sandbox.work().join(path)),
            Value::Null,
            "{path}"
        );
    }
    let refusal = client.ok("puppet_act", json!({"read": outside}));
    assert!(
        refusal.contains("nothing outside that project"),
        "{refusal}"
    );
}

#[test]
fn no_link_leads_a_source_the_file_or_its_locks_out_of_the_project() {
    for (name, complaint) in [
        ("puppet.wasm", "out of the project"),
        ("cubby.project.toml", "not a regular file"),
        ("cubby.locks", "it is a link"),
    ] {
        let sandbox = cloned("");
        fs::create_dir(sandbox.work().join("cubby.locks")).unwrap();
        let (link, target) = (sandbox.work().join(name), sandbox.root().join(name));
        fs::rename(&link, &target).unwrap();
        symlink(&target, &link).unwrap();
        let error = sandbox.cubby(["sync", "--yes"]).fails();
        assert!(error.contains(complaint), "{error}");
        assert!(!has_puppet(&mut sandbox.serve()));
    }
}

#[test]
fn its_grants_lift_no_default_protection() {
    let sandbox = accepted("read = ['.env']\nwrite = ['.', '.git/hooks', '.mcp.json']");
    let mut client = sandbox.serve();
    assert_eq!(
        read(&mut client, &sandbox.write("work/.env", "KEY=1")),
        Value::Null
    );
    for (path, expected) in [
        ("notes", "written"),
        (".git/hooks/a", ""),
        (".mcp.json", ""),
    ] {
        let file = sandbox.write(sandbox.work().join(path), "");
        client.call("puppet_act", json!({"write": file}));
        assert_eq!(fs::read_to_string(file).unwrap(), expected, "{path}");
    }
}

#[test]
fn a_home_inside_the_project_is_out_of_its_reach() {
    let sandbox = cloned("read = ['.', 'home/plugins']");
    let home = sandbox.work().join("home");
    let line = |command| [command, "--home", home.to_str().unwrap()];
    sandbox.cubby([&line("sync")[..], &["--yes"]].concat()).ok();
    let mut client = sandbox.spawn(&mut sandbox.command(line("serve")));
    client.open(WITH_HANDSHAKE, json!({}));
    assert_eq!(
        read(&mut client, &sandbox.write("work/home/notes", "a")),
        "a"
    );
    assert_eq!(
        read(&mut client, &sandbox.write("work/home/plugins/a", "a")),
        Value::Null
    );
}

#[test]
fn no_plugin_can_write_such_a_file_even_with_a_grant_that_names_it() {
    let sandbox = accepted("write = ['.', 'cubby.project.toml']");
    sandbox
        .cubby([
            "add",
            "filesystem",
            "--yes",
            "--write",
            "..",
            "--write",
            "cubby.project.toml",
        ])
        .ok();
    let (text, mut client) = (read_file(&sandbox), sandbox.serve());
    let (file, draft) = (
        sandbox.root().join(FILE),
        sandbox.write("work/sub/draft", ""),
    );

    let refusal = client.ok("puppet_act", json!({"write": file}));
    assert!(
        refusal.contains("No plugin can change the file"),
        "{refusal}"
    );
    for path in [file.clone(), draft.with_file_name("Cubby.Project.toml")] {
        let refusal = client.fails("write_file", json!({"path": path, "content": ""}));
        assert!(
            refusal.contains("No plugin can change the file"),
            "{refusal}"
        );
    }
    let elsewhere = sandbox.root().join("moved");
    for (source, destination) in [
        (&file, &elsewhere),
        (&sandbox.work(), &elsewhere),
        (&draft, &draft.with_file_name("cubby.project.toml")),
    ] {
        client.fails(
            "move_file",
            json!({"source": source, "destination": destination}),
        );
    }
    assert_eq!(read_file(&sandbox), text);
    client.ok(
        "move_file",
        json!({"source": draft, "destination": elsewhere}),
    );
}
