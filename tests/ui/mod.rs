//! The API behind `cubby ui`. `tests/services/test_ui.py` has the page.

mod access;
mod activity;
mod calls;

use std::fs;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::mcp::web::Request;
use crate::support::*;

struct Ui {
    process: Process,
    address: String,
    token: String,
}

impl Ui {
    fn start(sandbox: &Sandbox) -> Self {
        let stdout = NamedTempFile::new().unwrap();
        let mut command = sandbox.command(["ui"]);
        command.env("CUBBY_LOG", "trace");
        let process = Process::spawn(command.stdout(stdout.reopen().unwrap()));
        let link = eventually("the link", || {
            let printed = fs::read_to_string(&stdout).unwrap();
            printed.strip_suffix('\n').map(str::to_owned)
        });
        let link = link.strip_prefix("http://").unwrap();
        let (address, token) = link.split_once("/#token=").unwrap();
        Self {
            process,
            address: address.to_owned(),
            token: token.to_owned(),
        }
    }

    fn post(&self, question: &str, body: Value) -> Request {
        let request = Request::new(&self.address, "POST", &format!("/api/{question}"));
        request.token(&self.token).body(body)
    }

    #[track_caller]
    fn ask(&self, question: &str, body: Value) -> Value {
        let response = self.post(question, body).send();
        let (status, answer) = (response.status, response.json());
        assert_eq!(status, 200, "{answer}");
        answer
    }

    /// The message of a request that has to fail.
    #[track_caller]
    fn refusal(&self, question: &str, body: Value) -> String {
        let answer = self.post(question, body).send().json();
        answer["error"]["message"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value) -> Value {
        self.ask("call", call(tool, arguments))["result"].take()
    }

    /// Once the whole log is read.
    #[track_caller]
    fn activity(&self, query: Value) -> Value {
        eventually("the end of the log", || {
            Some(self.ask("activity", query.clone())).filter(|it| it["is_behind"] == false)
        })
    }
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({"tool": tool, "arguments": arguments.to_string()})
}

/// These fields of each item of a list.
fn columns(list: &Value, keys: &[&str]) -> Value {
    let row = |item: &Value| Value::from_iter(keys.iter().map(|key| item[key].clone()));
    list.as_array().unwrap().iter().map(row).collect()
}
