//! Requests made ready before the clock starts, and the checks on their replies.

pub mod http;
pub mod stdio;

use std::borrow::Cow;
use std::io::Write;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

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
    error: Option<IgnoredAny>,
    #[serde(borrow)]
    result: Option<Outcome<'a>>,
    #[serde(skip)]
    bytes: &'a [u8],
}

#[derive(Deserialize)]
struct Outcome<'a> {
    #[serde(borrow, default)]
    content: Vec<Block<'a>>,
    #[serde(borrow, default)]
    tools: Vec<Tool<'a>>,
    #[serde(rename = "isError", default)]
    is_error: bool,
}

#[derive(Deserialize)]
struct Block<'a> {
    #[serde(borrow)]
    text: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Tool<'a> {
    name: &'a str,
}

impl<'a> Reply<'a> {
    fn parse(bytes: &'a [u8]) -> Result<Self> {
        let reply: Self = serde_json::from_slice(bytes)
            .with_context(|| format!("a bad reply: {}", excerpt(bytes)))?;
        ensure!(reply.error.is_none(), "an error: {}", excerpt(bytes));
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
