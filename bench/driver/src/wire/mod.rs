//! Requests made ready before the clock starts, and the checks on their replies.

pub mod http;
pub mod stdio;

use std::borrow::Cow;
use std::io::Write;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

/// A client on either transport. Writing and parsing JSON are not part of the times it returns.
pub trait Wire: 'static {
    /// Returns the whole response, which may be an error.
    fn request(&mut self, method: &str, params: &Value) -> Result<(Duration, Value)>;

    fn result(&mut self, method: &str, params: &Value) -> Result<(Duration, Value)> {
        let (time, mut response) = self.request(method, params)?;
        ensure!(response.get("result").is_some(), "an error: {response}");
        Ok((time, response["result"].take()))
    }

    /// Returns the structured result, or else the text.
    fn tool(&mut self, name: &str, arguments: &Value) -> Result<(Duration, Value)> {
        let params = json!({"name": name, "arguments": arguments});
        let (time, mut result) = self.result("tools/call", &params)?;
        ensure!(result["isError"] != true, "{name} failed: {result}");
        Ok(match result["structuredContent"].take() {
            Value::Null => (time, result["content"][0]["text"].clone()),
            structured => (time, structured),
        })
    }

    /// Times `tools/list`, whose first page must have a tool that starts with each of `names`.
    fn list_tools(&mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Duration> {
        let (time, list) = self.result("tools/list", &json!({}))?;
        let tools = list["tools"].to_string();
        for name in names {
            let start = format!(r#""name":"{}"#, name.as_ref());
            ensure!(tools.contains(&start), "no tool has {start}");
        }
        Ok(time)
    }
}

/// Gives the time only if the answer fits the pattern.
pub fn expect((time, answer): (Duration, Value), pattern: &Value) -> Result<Duration> {
    ensure!(
        fits(&answer, pattern),
        "a wrong answer: {}",
        excerpt(answer.to_string().as_bytes())
    );
    Ok(time)
}

/// Equality, except that an object may have more members than its pattern, and may come as text.
fn fits(value: &Value, pattern: &Value) -> bool {
    match (value, pattern) {
        (Value::Object(members), Value::Object(wanted)) => wanted
            .iter()
            .all(|(key, pattern)| members.get(key).is_some_and(|it| fits(it, pattern))),
        (Value::String(text), Value::Object(_)) => text.parse().is_ok_and(|it| fits(&it, pattern)),
        (Value::Array(items), Value::Array(wanted)) => {
            items.len() == wanted.len() && items.iter().zip(wanted).all(|(a, b)| fits(a, b))
        }
        _ => value == pattern,
    }
}

/// A request but for its id.
pub struct Request(String);

impl Request {
    pub fn new(method: &str, params: &Value) -> Self {
        Self(format!(r#","method":"{method}","params":{params}}}"#))
    }

    pub fn call(tool: &str, arguments: Value) -> Self {
        Self::new("tools/call", &json!({"name": tool, "arguments": arguments}))
    }

    fn write(&self, id: u64, out: &mut Vec<u8>) {
        write!(out, r#"{{"jsonrpc":"2.0","id":{id}{}"#, self.0).expect("a Vec takes any write");
    }
}

/// A call, and the text that it must return.
pub struct Probe {
    pub request: Request,
    pub answer: String,
}

impl Probe {
    pub fn echo(tool: &str, text: &str) -> Self {
        Self {
            request: Request::call(tool, json!({"text": text})),
            answer: text.to_owned(),
        }
    }

    /// A small echo. Those in flight together differ in `number`, so that mixed-up replies show.
    pub fn greeting(tool: &str, number: usize) -> Self {
        Self::echo(tool, &greeting(number))
    }

    fn check(&self, reply: &Reply) -> Result<()> {
        ensure!(
            reply.text()? == self.answer,
            "a wrong answer: {}",
            excerpt(reply.bytes)
        );
        Ok(())
    }
}

fn greeting(number: usize) -> String {
    format!("Hello, number {number}")
}

/// A message from a server, read only as far as the checks need.
#[derive(Deserialize)]
struct Reply<'a> {
    /// A notification has none.
    id: Option<u64>,
    #[serde(borrow)]
    result: Option<Outcome<'a>>,
    #[serde(skip)]
    bytes: &'a [u8],
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow, default)]
    content: Vec<Block<'a>>,
    #[serde(rename = "isError", default)]
    is_error: bool,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow, default)]
    text: Cow<'a, str>,
}

impl<'a> Reply<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let reply: Self = serde_json::from_slice(bytes)
            .with_context(|| format!("a bad reply: {}", excerpt(bytes)))?;
        Ok(Self { bytes, ..reply })
    }

    fn outcome(&self) -> Result<&Outcome<'a>> {
        let outcome = self.result.as_ref().filter(|outcome| !outcome.is_error);
        outcome.with_context(|| format!("an error: {}", excerpt(self.bytes)))
    }

    fn text(&self) -> Result<&str> {
        let block = self.outcome()?.content.first();
        Ok(&block
            .with_context(|| format!("no text: {}", excerpt(self.bytes)))?
            .text)
    }
}

pub fn excerpt(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..bytes.len().min(500)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_allows_more_members_and_no_other_difference() {
        let pattern = json!({"rows": [1, {"a": null}]});
        for (value, right) in [
            (json!({"rows": [1, {"a": null, "b": 2}], "more": 3}), true),
            (json!(r#"{"rows": [1, {"a": null}]}"#), true),
            (json!({"rows": [2, {"a": null}]}), false),
            (json!({"rows": [1, {}]}), false),
            (json!({"rows": [1]}), false),
            (json!({"rows": [1, {"a": null}, 3]}), false),
            (json!("rows"), false),
        ] {
            assert_eq!(fits(&value, &pattern), right, "{value}");
        }
    }

    #[test]
    fn only_the_right_text_passes() {
        let passes = |member: &str| {
            let line = format!(r#"{{"jsonrpc":"2.0","id":1,{member}}}"#);
            Reply::parse(line.as_bytes())
                .and_then(|reply| Probe::echo("echo", "é").check(&reply))
                .is_ok()
        };
        assert!(passes(
            r#""result":{"content":[{"type":"text","text":"\u00e9"}]}"#
        ));
        assert!(!passes(
            r#""result":{"content":[{"type":"text","text":"e"}]}"#
        ));
        assert!(!passes(
            r#""result":{"content":[{"type":"text","text":"é"}],"isError":true}"#
        ));
        assert!(!passes(r#""result":{"content":[]}"#));
        assert!(!passes(r#""error":{"code":-32602,"message":"é"}"#));
    }
}
