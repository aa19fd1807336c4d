//! The limit on the cache.

use std::fs::{self, File, FileTimes};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use cubby_model::Digest;
use serde_json::json;

use crate::support::*;

/// `echo` with a custom section at its end, so that its code is cached apart.
fn install_variant(sandbox: &Sandbox, name: char) {
    let mut component = fs::read(plugin("echo")).unwrap();
    component.extend([0, 2, 1, name as u8]);
    sandbox.write(format!("home/plugins/{name}.wasm"), component);
}

fn code_of(sandbox: &Sandbox, name: char) -> Option<PathBuf> {
    let component = fs::read(sandbox.home().join(format!("plugins/{name}.wasm"))).unwrap();
    let digest = Digest::of(&component).hex().to_owned();
    let mut files = code(sandbox).into_iter();
    files.find(|file| file.to_str().unwrap().contains(&digest))
}

fn code(sandbox: &Sandbox) -> Vec<PathBuf> {
    let entries = fs::read_dir(sandbox.home().join("cache/code")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn last_used(file: &PathBuf, hours_ago: u64) {
    let long_ago = SystemTime::now() - Duration::from_hours(100);
    let times = FileTimes::new()
        .set_modified(long_ago)
        .set_accessed(SystemTime::now() - Duration::from_hours(hours_ago));
    File::open(file).unwrap().set_times(times).unwrap();
}

#[test]
fn code_of_no_plugin_goes_first_and_then_the_longest_unused() {
    let sandbox = Sandbox::cold();
    for name in ['a', 'b'] {
        install_variant(&sandbox, name);
    }
    sandbox.cubby(["list"]).ok();
    let [a, b] = ['a', 'b'].map(|name| code_of(&sandbox, name).unwrap());
    last_used(&a, 1);
    last_used(&b, 2);
    let size = a.metadata().unwrap().len();
    let stray = sandbox.write("home/cache/code/00-00.cwasm", vec![0; size as usize]);

    sandbox.config(format!("[limits]\ncache_size = {}", size * 5 / 2));
    install_variant(&sandbox, 'c');
    sandbox.cubby(["list"]).ok();
    assert_eq!(
        [stray, a, b].map(|file| file.exists()),
        [false, true, false]
    );
    assert!(code_of(&sandbox, 'c').is_some());
}

#[test]
fn a_running_server_follows_the_limit_and_keeps_answering() {
    let sandbox = Sandbox::cold();
    for name in ['a', 'b'] {
        install_variant(&sandbox, name);
    }
    sandbox.cubby(["list"]).ok();
    let mut client = sandbox.serve();
    let mut echo = |tool| assert_eq!(client.ok(tool, json!({"text": "here"})), "here");
    echo("a_echo");

    sandbox.config("[limits]\ncache_size = 0");
    fs::remove_file(code_of(&sandbox, 'b').unwrap()).unwrap();
    echo("b_echo");
    assert_eq!(code(&sandbox), [] as [PathBuf; 0]);
    echo("a_echo");
    echo("b_echo");
    assert_eq!(code(&sandbox), [] as [PathBuf; 0]);
}

#[test]
fn a_stopped_process_that_holds_the_lock_keeps_a_plugin_from_no_other() {
    let sandbox = Sandbox::cold().install("echo");
    let digest = Digest::of(&fs::read(plugin("echo")).unwrap());
    let lock = sandbox.write(format!("home/cache/locks/{}", &digest.hex()[..2]), "");
    let held = File::open(lock).unwrap();
    held.lock().unwrap();
    let said = sandbox.cubby(["call", "echo_echo", r#"{"text": "hello"}"#]);
    assert_eq!(said.ok().trim_end(), "hello");
}

#[test]
fn the_code_of_a_projects_plugin_is_not_swept_from_elsewhere() {
    let sandbox = Sandbox::cold();
    sandbox.write("work/notes.wasm", fs::read(plugin("echo")).unwrap());
    sandbox.cubby(["project", "add", "notes.wasm"]).ok();
    let code = cubby_platform::disk::list_if_present(&sandbox.home().join("cache/code")).unwrap();
    let stray = sandbox.write("home/cache/code/00-00.cwasm", "");
    for file in [&code[0], &stray] {
        last_used(file, 1);
    }
    install_variant(&sandbox, 'a');
    let mut server = sandbox.command(["serve"]);
    let _server = sandbox.spawn(server.current_dir(sandbox.user_home()));
    eventually("a sweep", || (!stray.exists()).then_some(()));
    assert!(code[0].exists());
}
