//! Questions that only the client can answer.
//!
//! A question that has no answer yet is an `Err`. Pass it on with `?`: the host asks the client and
//! runs the function again **from its start**, and this time the same line returns the answer. So ask
//! before you change anything. Each question of a request needs a `key` of its own.

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{Error, Question, Questions, Result, Stop, Value, host, json, schema};

/// What a person did with a form.
#[derive(Clone, Debug, PartialEq)]
pub enum Reply<T> {
    Accepted(T),
    Declined,
    /// They closed it without choosing.
    Cancelled,
}

/// A folder that the client works in. Knowing of it gives no access to it.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Root {
    pub uri: String,
    pub name: Option<String>,
}

/// Has a person fill in a form with the fields of `T`. It is an error if they don't.
pub fn elicit<T: DeserializeOwned + JsonSchema>(key: &str, message: &str) -> Result<T> {
    match try_elicit(key, message)? {
        Reply::Accepted(form) => Ok(form),
        Reply::Declined => Err(Error::failed(format!(
            "The user declined to answer: {message}"
        ))),
        Reply::Cancelled => Err(Error::failed(format!(
            "The user dismissed the question: {message}"
        ))),
    }
}

/// As [`elicit`], for a plugin that goes on when the person says no.
pub fn try_elicit<T: DeserializeOwned + JsonSchema>(key: &str, message: &str) -> Result<Reply<T>> {
    let mut reply: Value = answer(key, || {
        Question::Elicit(
            json!({"message": message, "requestedSchema": schema::form::<T>()}).to_string(),
        )
    })?;
    match reply["action"].as_str() {
        Some("accept") => {
            // A form with nothing filled in may come back with no `content`.
            let content = Some(reply["content"].take()).filter(|content| !content.is_null());
            T::deserialize(content.unwrap_or(json!({})))
                .map(Reply::Accepted)
                .map_err(|error| unusable(key, error))
        }
        Some("decline") => Ok(Reply::Declined),
        Some("cancel") => Ok(Reply::Cancelled),
        _ => Err(unusable(
            key,
            "its `action` is not accept, decline or cancel",
        )),
    }
}

/// Sends the `params` of MCP's `elicitation/create`, and returns its result.
pub fn elicit_raw(key: &str, params: Value) -> Result<Value> {
    answer(key, || Question::Elicit(params.to_string()))
}

/// The text with which the client's model answers `prompt`. Needs the `sampling` grant.
pub fn sample(key: &str, prompt: &str, max_tokens: u32) -> Result<String> {
    let message = json!({"role": "user", "content": {"type": "text", "text": prompt}});
    let reply = sample_raw(key, json!({"messages": [message], "maxTokens": max_tokens}))?;
    let blocks = match &reply["content"] {
        Value::Array(blocks) => blocks,
        block => std::slice::from_ref(block),
    };
    let texts: Vec<&str> = blocks
        .iter()
        .filter_map(|block| block["text"].as_str())
        .collect();
    if texts.is_empty() {
        return Err(unusable(key, "it holds no text"));
    }
    Ok(texts.concat())
}

/// Sends the `params` of MCP's `sampling/createMessage`, and returns its result.
pub fn sample_raw(key: &str, params: Value) -> Result<Value> {
    answer(key, || Question::Sample(params.to_string()))
}

/// The client's roots. Needs the `roots` grant.
pub fn roots(key: &str) -> Result<Vec<Root>> {
    #[derive(Deserialize)]
    struct Roots {
        roots: Vec<Root>,
    }
    answer(key, || Question::Roots).map(|reply: Roots| reply.roots)
}

/// Asks two to four questions in one round.
///
/// ```
/// # use cubby_sdk::ask;
/// # fn tool() -> cubby_sdk::Result<()> {
/// let (title, roots) = ask::all((ask::sample("title", "Suggest a title.", 20), ask::roots("roots")))?;
/// # Ok(()) }
/// ```
pub fn all<Q: Round>(questions: Q) -> Result<Q::Answers> {
    questions.answers()
}

/// A tuple of questions, for [`all`].
pub trait Round {
    type Answers;

    #[doc(hidden)]
    fn answers(self) -> Result<Self::Answers>;
}

impl<A, B> Round for (Result<A>, Result<B>) {
    type Answers = (A, B);

    fn answers(self) -> Result<(A, B)> {
        match self {
            (Err(Error(Stop::NeedsInput(mut first))), Err(Error(Stop::NeedsInput(second)))) => {
                first.ask.extend(second.ask);
                first.state = first.state.or(second.state);
                Err(Error(Stop::NeedsInput(first)))
            }
            // Nobody is asked for a call that has already failed.
            (Err(Error(Stop::NeedsInput(_))), Err(failure)) => Err(failure),
            (a, b) => Ok((a?, b?)),
        }
    }
}

impl<A, B, C> Round for (Result<A>, Result<B>, Result<C>) {
    type Answers = (A, B, C);

    fn answers(self) -> Result<(A, B, C)> {
        all((all((self.0, self.1)), self.2)).map(|((a, b), c)| (a, b, c))
    }
}

impl<A, B, C, D> Round for (Result<A>, Result<B>, Result<C>, Result<D>) {
    type Answers = (A, B, C, D);

    fn answers(self) -> Result<(A, B, C, D)> {
        all((all((self.0, self.1)), self.2, self.3)).map(|((a, b), c, d)| (a, b, c, d))
    }
}

fn answer<T: DeserializeOwned>(key: &str, question: impl FnOnce() -> Question) -> Result<T> {
    match host::context::answer(key) {
        Some(json) => serde_json::from_str(&json).map_err(|error| unusable(key, error)),
        None => Err(Error(Stop::NeedsInput(Questions {
            ask: vec![(key.to_owned(), question())],
            state: None,
        }))),
    }
}

fn unusable(key: &str, why: impl std::fmt::Display) -> Error {
    Error::invalid(format!(
        "The client's answer to `{key}` can't be used: {why}"
    ))
}
