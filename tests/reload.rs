//! The folder is live, and no file in it harms another.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use serde_json::json;

use crate::support::*;

/// Follows `list_changed` until `tool` is listed, or is not.
#[track_caller]
fn await_listed(client: &mut Client, tool: &str, listed: bool) {
    loop {
        client.incoming("notifications/tools/list_changed");
        if client.tool_names().iter().any(|name| name == tool) == listed {
            return;
        }
    }
}

fn echoes(client: &mut Client, tool: &str) {
    assert_eq!(client.ok(tool, json!({"text": "hello"})), "hello");
}

#[test]
fn adding_replacing_and_deleting_take_effect() {
    let sandbox = Sandbox::new();
    let mut client = sandbox.serve();
    client.tool_names();
    let file = sandbox.home().join("plugins/My_Tool.WASM");

    fs::copy(plugin("echo"), &file).unwrap();
    await_listed(&mut client, "my-tool_echo", true);
    echoes(&mut client, "my-tool_echo");

    fs::copy(plugin("unruly"), &file).unwrap();
    await_listed(&mut client, "my-tool_sleep", true);
    let in_flight = client.start_call("my-tool_sleep", json!({"ms": 3_600_000}));
    client.ok("my-tool_remember", json!({}));

    fs::remove_file(&file).unwrap();
    await_listed(&mut client, "my-tool_sleep", false);
    let stopped = text(&client.response(in_flight)["result"]);
    assert_eq!(stopped, "my-tool was stopped: it was removed.");
}

#[test]
fn a_folder_made_anew_and_a_linked_file_are_followed() {
    let sandbox = Sandbox::new().install("echo");
    let mut client = sandbox.serve();
    echoes(&mut client, "echo_echo");
    let plugins = sandbox.home().join("plugins");
    fs::remove_dir_all(&plugins).unwrap();
    await_listed(&mut client, "echo_echo", false);

    let built = sandbox.write("work/built.wasm", fs::read(plugin("echo")).unwrap());
    fs::create_dir_all(&plugins).unwrap();
    symlink(&built, plugins.join("mine.wasm")).unwrap();
    await_listed(&mut client, "mine_echo", true);
    fs::copy(plugin("unruly"), &built).unwrap();
    await_listed(&mut client, "mine_sleep", true);
}

#[test]
fn a_half_copied_file_is_served_once_it_is_whole() {
    let sandbox = Sandbox::new();
    let whole = fs::read(plugin("echo")).unwrap();
    sandbox.write("home/plugins/echo.wasm", &whole[..whole.len() / 2]);
    let mut client = sandbox.serve();
    assert!(!client.tool_names().contains(&"echo_echo".to_owned()));
    sandbox.write("home/plugins/echo.wasm", &whole);
    await_listed(&mut client, "echo_echo", true);
}

/// A component whose `list-prompts` is never reached, as it runs `start` when it is instantiated.
fn describing_with(start: &str) -> Vec<u8> {
    let text = format!(
        r#"(component
            (core module $m (func $start {start}) (start $start))
            (core instance (instantiate $m))
            (instance $none)
            (export "cubby:plugin/about@0.1.0" (instance $none)))"#
    );
    wat::parse_str(text).unwrap()
}

#[test]
fn a_bad_file_harms_no_other_and_the_list_says_why() {
    let echo = fs::read(plugin("echo")).unwrap();
    let wat = |text| wat::parse_str(text).unwrap();
    let cases = [
        ("empty", Vec::new(), "not a WebAssembly component"),
        (
            "page",
            b"<html>404</html>".to_vec(),
            "not a WebAssembly component",
        ),
        (
            "half",
            echo[..echo.len() / 2].to_vec(),
            "damaged, incomplete",
        ),
        ("huge", vec![0; 3 << 20], "`limits.plugin_size`"),
        ("module", wat("(module)"), "core WebAssembly module"),
        ("idle", wat("(component)"), "exports no functions"),
        (
            "needy",
            wat(
                r#"(component (import "a:b/c" (instance (export "f" (func)))) (import "g" (func)))"#,
            ),
            "imports that cubby lacks: a:b/c, g",
        ),
        (
            "later",
            wat(r#"(component (instance $i) (export "cubby:plugin/tools@9.0.0" (instance $i)))"#),
            "Upgrade cubby",
        ),
        (
            "greedy",
            wat(
                "(component (core module $m (memory 1) (memory 1) (memory 1) (memory 1) (memory 1)) (core instance (instantiate $m)))",
            ),
            "does not fit in an instance slot",
        ),
        ("trap", describing_with("unreachable"), "it crashed"),
        (
            "hang",
            describing_with("(loop (br 0))"),
            "did not describe itself within 5s",
        ),
        ("größe", echo.clone(), "can't name a plugin"),
        ("twin_a", echo.clone(), "give the same name"),
        ("twin-a", echo.clone(), "give the same name"),
    ];
    let sandbox = Sandbox::new()
        .install("echo")
        .config("[limits]\nplugin_size = '2MiB'");
    for (name, bytes, _) in &cases {
        sandbox.write(format!("home/plugins/{name}.wasm"), bytes);
    }
    fs::create_dir(sandbox.home().join("plugins/folder.wasm")).unwrap();
    sandbox.write("home/plugins/._echo.wasm", "what macOS leaves");

    let mut client = sandbox.serve();
    echoes(&mut client, "echo_echo");
    let served = client
        .tool_names()
        .into_iter()
        .filter(|name| !name.starts_with("cubby_"));
    assert_eq!(Vec::from_iter(served), ["echo_echo"]);

    let listed = sandbox.cubby(["list"]).stdout;
    for (name, _, reason) in cases.iter().map(|(a, b, c)| (*a, Some(b), *c)).chain([(
        "folder",
        None,
        "not a regular file",
    )]) {
        assert!(
            listed
                .lines()
                .any(|line| line.contains(name) && line.contains(reason)),
            "{name}:\n{listed}"
        );
    }
    assert!(!listed.contains("._echo"));
}

#[test]
fn a_saved_config_takes_effect_and_a_bad_one_keeps_the_last() {
    let sandbox = Sandbox::new().install("echo");
    let mut client = sandbox.serve();
    echoes(&mut client, "echo_echo");
    sandbox.write("home/cubby.toml", "[plugins.echo]\nprefix = 'my_'");
    await_listed(&mut client, "my_echo", true);

    sandbox.write("home/cubby.toml", "[plugins.echo]\nprefx = 'other_'");
    eventually("the warning", || {
        client.stderr().contains("last good settings").then_some(())
    });
    echoes(&mut client, "my_echo");
    let at_start = sandbox.cubby(["serve"]).fails();
    assert!(
        at_start.contains("prefx = 'other_'") && at_start.contains("`prefix`"),
        "{at_start}"
    );
}

#[test]
fn a_name_that_two_plugins_claim_goes_to_neither() {
    let sandbox = Sandbox::new()
        .install_as("echo", "one")
        .install_as("echo", "two");
    let mut client = sandbox
        .config("[plugins.one]\nprefix = ''\n[plugins.two]\nprefix = ''")
        .serve();
    assert!(!client.tool_names().contains(&"echo".to_owned()));
    let error = client.error(
        "tools/call",
        json!({"name": "echo", "arguments": {"text": ""}}),
    );
    assert!(
        error["message"].as_str().unwrap().contains("one and two"),
        "{error}"
    );
    let listed = sandbox.cubby(["list"]);
    assert!((listed.stdout + &listed.stderr).contains("one and two"));
}

#[test]
fn the_cache_is_used_and_is_safe_to_damage_or_delete() {
    let sandbox = Sandbox::cold().install("echo");
    let cached = |folder: &str| {
        let mut files = fs::read_dir(sandbox.home().join("cache").join(folder)).unwrap();
        files.next().unwrap().unwrap().path()
    };
    let inodes = || ["code", "listings"].map(|folder| cached(folder).metadata().unwrap().ino());
    echoes(&mut sandbox.serve(), "echo_echo");
    let first = inodes();
    echoes(&mut sandbox.serve(), "echo_echo");
    assert_eq!(inodes(), first);

    for folder in ["code", "listings"] {
        let whole = fs::read(cached(folder)).unwrap();
        fs::write(cached(folder), &whole[..whole.len() / 2]).unwrap();
        echoes(&mut sandbox.serve(), "echo_echo");
    }

    let mut client = sandbox.serve();
    client.tool_names();
    fs::remove_dir_all(sandbox.home().join("cache")).unwrap();
    // Nothing can be cached now, even by root.
    sandbox.write("home/cache", "");
    echoes(&mut client, "echo_echo");
}

#[test]
fn no_plugin_can_write_where_a_linked_plugin_lies() {
    let sandbox = Sandbox::new()
        .install("plain")
        .config("[plugins.plain]\nwrite = ['${workspace}']");
    let mut client = sandbox.serve();
    let built = sandbox.work().join("built.wasm");
    let save = json!({"path": built, "text": "not what the user built"});
    client.ok("plain_save", save.clone());

    fs::copy(plugin("echo"), &built).unwrap();
    symlink(&built, sandbox.home().join("plugins/mine.wasm")).unwrap();
    await_listed(&mut client, "mine_echo", true);
    assert!(client.fails("plain_save", save).contains("plain may not"));
    assert_eq!(fs::read(built).unwrap(), fs::read(plugin("echo")).unwrap());
}

#[test]
fn a_plugin_stays_served_while_its_variables_change() {
    let sandbox = Sandbox::new().install("unruly");
    let mut client = sandbox.serve();
    for units in ["metric", "imperial", "nautical"] {
        client.ok("unruly_remember", json!({}));
        sandbox.config(format!("[plugins.unruly]\nenv = {{ UNITS = '{units}' }}"));
        assert!(
            client
                .tool_names()
                .contains(&"unruly_environment".to_owned())
        );
        assert!(client.ok("unruly_environment", json!({})).contains(units));
    }
}

#[test]
fn a_plugin_that_a_limit_held_back_loads_once_it_is_raised() {
    let sandbox = Sandbox::new()
        .install("echo")
        .config("[plugins.echo]\nmemory = '1MiB'");
    let mut client = sandbox.serve();
    assert!(!client.tool_names().contains(&"echo_echo".to_owned()));
    sandbox.config("[plugins.echo]\nmemory = '8MiB'");
    await_listed(&mut client, "echo_echo", true);
}

#[test]
fn the_cache_forgets_plugins_that_are_gone() {
    let sandbox = Sandbox::cold().install("echo").install("plain");
    let cached = || {
        let folders = ["code", "listings"].map(|folder| sandbox.home().join("cache").join(folder));
        let entries = folders
            .into_iter()
            .flat_map(|folder| fs::read_dir(folder).unwrap());
        Vec::from_iter(entries.map(|entry| entry.unwrap().path()))
    };
    sandbox.cubby(["list"]).ok();
    assert_eq!(cached().len(), 4);
    for file in cached() {
        fs::File::open(file)
            .unwrap()
            .set_modified(std::time::UNIX_EPOCH)
            .unwrap();
    }
    fs::remove_file(sandbox.home().join("plugins/plain.wasm")).unwrap();
    let _server = sandbox.install("echo").serve();
    eventually("the sweep", || (cached().len() == 2).then_some(()));
}

#[test]
fn the_compiler_quits_when_its_server_is_gone() {
    // A component's length and bytes, and then the end of input that a killed server leaves.
    let wasm = fs::read(plugin("filesystem")).unwrap();
    let sandbox = Sandbox::new();
    let job = sandbox.write(
        "job",
        [&(wasm.len() as u64).to_le_bytes()[..], &wasm].concat(),
    );
    let mut compiler =
        sandbox.command([cubby_sandbox::compiler::SUBCOMMAND, "pooled", "4000000000"]);
    let output = compiler
        .stdin(fs::File::open(job).unwrap())
        .output()
        .unwrap();
    assert_eq!(
        (
            output.status.code(),
            output.stdout.len(),
            output.stderr.len()
        ),
        (Some(1), 0, 0)
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_reload_without_descriptors_unloads_nothing_and_is_made_up_for() {
    use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};

    let sandbox = Sandbox::new().install("echo");
    let mut client = sandbox.serve();
    echoes(&mut client, "echo_echo");
    // Once this is seen, the folder is watched, and the server has raised its own limit.
    sandbox.install_as("echo", "second");
    await_listed(&mut client, "second_echo", true);
    let (pid, usual) = (
        Pid::from_raw(client.pid() as i32),
        getrlimit(Resource::Nofile),
    );
    let allow = |current| prlimit(pid, Resource::Nofile, Rlimit { current, ..usual }).unwrap();

    allow(Some(0));
    sandbox.config("[plugins.second]\nprefix = 'new_'");
    eventually("the failed reload", || {
        let said = client.stderr();
        (said.contains("cubby.toml: Too many open") && said.contains("plugins: Too many open"))
            .then_some(())
    });
    assert!(client.tool_names().contains(&"echo_echo".to_owned()));
    allow(usual.maximum);
    await_listed(&mut client, "new_echo", true);
    echoes(&mut client, "echo_echo");
}
