//! Stand-ins for `node` and `npm`, so that `cubby add npm:…` runs with no registry.

use std::process::Command;

use serde_json::{Value, json};

use super::versions::component;
use super::*;

/// Keeps each job and its environment, and answers with the files that the test has laid out.
/// Given a lock, it installs the release that the lock names.
const NODE: &str = r#"#!/bin/sh
cd "$(dirname "$0")"
[ "$1" = --version ] && exec cat node-version
cp "$3" "$2.job"
env > environment
release=$(sed -n 's/.*"lock":{"release":\([0-9]*\).*/\1/p' "$3")
release=${release:-$(cat latest)}
[ "$2" = build ] && cp "$release.wasm" "$(dirname "$3")/server.wasm"
cat "$release.$2"
"#;

/// A sandbox whose registry has release 1 of any package.
pub struct Registry(pub Sandbox);

impl Registry {
    pub fn new() -> Self {
        let registry = Self(Sandbox::new());
        for (name, script) in [("node", NODE), ("npm", "#!/bin/sh\necho 10.0.0\n")] {
            cubby_platform::disk::make_private_program(&registry.write(name, script)).unwrap();
        }
        registry.write("node-version", "v22.1.0\n");
        registry.publish(1, json!({}));
        registry
    }

    pub fn write(&self, file: &str, contents: impl AsRef<[u8]>) -> std::path::PathBuf {
        self.0.write(format!("bin/{file}"), contents)
    }

    /// Its tool `get` gives `release`. `more` adds to what the converter says it has installed.
    pub fn publish(&self, release: u32, more: Value) {
        let mut installed = json!({
            "name": "notes-mcp",
            "version": format!("{release}.0.0"),
            "lock": {"release": release},
        });
        for (key, value) in more.as_object().unwrap() {
            installed[key] = value.clone();
        }
        let lines = [
            json!({"progress": "Installing"}),
            json!({"installed": installed}),
        ];
        self.write(
            &format!("{release}.install"),
            format!("{}\n{}\n", lines[0], lines[1]),
        );
        self.write(
            &format!("{release}.build"),
            r#"{"built": {"snapshot": "whole"}}"#,
        );
        self.write(&format!("{release}.wasm"), component(release, &["get"]));
        self.write("latest", release.to_string());
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.root().join("bin").join(file)).unwrap()
    }

    /// The last one of `step`.
    pub fn job(&self, step: &str) -> Value {
        serde_json::from_str(&self.read(&format!("{step}.job"))).unwrap()
    }

    pub fn locks(&self) -> Vec<std::path::PathBuf> {
        cubby_platform::disk::list_if_present(&self.0.home().join("locks")).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        self.0.command(shlex::split(line).unwrap())
    }

    #[track_caller]
    pub fn cubby(&self, line: &str) -> Run {
        Run::of(&mut self.command(line), "")
    }
}
