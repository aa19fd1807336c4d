//! The server's tools.

use std::time::Duration;
use std::{env, fs, hint, process, thread};

use cubby_sdk::http;
use serde_json::{Value, json};

use super::{STATELESS, Server, receive, send};

const PLAIN: [&str; 18] = [
    "ask",
    "exit",
    "fetch",
    "flood",
    "grow",
    "gush",
    "heard",
    "hoard",
    "hold",
    "linger",
    "nag",
    "peek",
    "read",
    "refuse",
    "release",
    "spin",
    "surroundings",
    "write",
];

impl Server {
    pub fn list_tools(&self, is_second_page: bool) -> Value {
        let plain = |name| json!({"name": name, "inputSchema": {"type": "object"}});
        if !is_second_page {
            if self.nags {
                eprintln!("listed again");
                send(json!({"method": "notifications/tools/list_changed"}));
            }
            let names = PLAIN.into_iter().chain(self.has_grown.then_some("grown"));
            return json!({"tools": Vec::from_iter(names.map(plain)), "nextCursor": "2"});
        }
        let lookahead = json!({"type": "object", "properties": {"text": {"pattern": "^(?!-)"}}});
        json!({"tools": [
            {"name": "count", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
            {"name": "odd.name", "inputSchema": lookahead, "outputSchema": lookahead},
            {"name": "task", "inputSchema": {"type": "object"}, "execution": {"taskSupport": "required"}},
            {"title": "It has no name"},
        ]})
    }

    pub fn call(&mut self, id: &Value, params: &Value) -> Result<Value, i32> {
        let arguments = &params["arguments"];
        let argument = |name: &str| arguments[name].as_str().unwrap_or_default();
        let notify = |method: &str, params| send(json!({"method": method, "params": params}));
        Ok(match params["name"].as_str().unwrap() {
            "count" => {
                self.count += 1;
                let token = &params["_meta"]["progressToken"];
                notify(
                    "notifications/progress",
                    json!({"progressToken": token, "progress": 1}),
                );
                notify(
                    "notifications/message",
                    json!({"level": "error", "data": "counted"}),
                );
                notify(
                    "notifications/resources/updated",
                    json!({"uri": "count://now"}),
                );
                text(self.count)
            }
            "ask" if self.revision == STATELESS => match params.get("inputResponses") {
                Some(answers) if params["requestState"] == "s" => text(&answers["it"]),
                Some(_) => return Err(-32602),
                None => {
                    json!({"resultType": "input_required", "inputRequests": {"it": arguments}, "requestState": "s"})
                }
            },
            "ask" => {
                send(
                    json!({"id": "q", "method": arguments["method"], "params": arguments["params"]}),
                );
                let answer = std::iter::from_fn(receive)
                    .find(|it| it["id"] == "q")
                    .unwrap();
                text(answer.get("result").unwrap_or(&answer["error"]))
            }
            "hold" => {
                self.held = Some(id.clone());
                let token = &params["_meta"]["progressToken"];
                notify(
                    "notifications/progress",
                    json!({"progressToken": token, "progress": 0}),
                );
                Value::Null
            }
            "linger" => {
                send(json!({"id": id, "result": text("done")}));
                thread::sleep(Duration::from_secs(1));
                fs::write(argument("path"), "").unwrap();
                Value::Null
            }
            "release" => {
                send(json!({"id": self.held.take(), "result": text("released")}));
                text("done")
            }
            "grow" => {
                self.has_grown = true;
                notify("notifications/tools/list_changed", json!({}));
                text("done")
            }
            "nag" => {
                self.nags = true;
                notify("notifications/tools/list_changed", json!({}));
                text("done")
            }
            "flood" => loop {
                send(json!({"id": "x".repeat(200), "method": "ping"}));
            },
            "peek" => text(fs::read(argument("path")).is_ok()),
            "task" if params.get("task").is_some() => {
                json!({"task": {"taskId": "t1", "status": "working"}})
            }
            "heard" => text(json!(self.heard)),
            "surroundings" => {
                let variables = Value::from_iter(env::vars());
                text(json!({"args": Vec::from_iter(env::args()), "env": variables}))
            }
            "read" => outcome(fs::read_to_string(argument("path"))),
            "write" => outcome(fs::write(argument("path"), argument("text")).map(|()| "done")),
            "fetch" => {
                let mut request = http::post(argument("url")).body(argument("body"));
                for (name, value) in arguments["headers"].as_object().into_iter().flatten() {
                    request = request.header(name, value.as_str().unwrap());
                }
                outcome(request.send().and_then(http::Response::text))
            }
            "hoard" => text(hint::black_box(vec![1_u8; 64 << 20].leak()).len()),
            "gush" => text("x".repeat(arguments["bytes"].as_u64().unwrap() as usize)),
            "odd.name" | "grown" => text(arguments),
            "spin" => loop {
                hint::black_box(());
            },
            "exit" => {
                eprintln!("last words");
                process::exit(1)
            }
            _ => return Err(-32602),
        })
    }
}

pub fn text(text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

fn outcome(result: Result<impl ToString, impl ToString>) -> Value {
    result.map(text).unwrap_or_else(|error| {
        let mut result = text(error);
        result["isError"] = true.into();
        result
    })
}
