//! Questions for the client, and its answers, whichever way they travel.

use std::collections::BTreeMap;

use cubby_gate::{APPROVAL_KEY, ROOTS_KEY};
use cubby_model::{Json, Object, Question, Questions, Request};
use cubby_support::random;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::client::Client;
use super::error::Result;
use super::exchange::Exchange;
use super::wire::{shape, shapes};
use super::{Revision, RpcError, workspace};

/// The rounds that the host goes through by itself before it takes a plugin to be in a loop.
pub const MAX_ROUNDS: u32 = 64;
const MAX_QUESTIONS: usize = 64;

/// By the key of their question.
pub type Asks = BTreeMap<String, Ask>;
pub type Answers = BTreeMap<String, Json>;

/// A question that the client is able to answer, as it will be sent.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ask {
    pub kind: Kind,
    params: Object,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Elicit,
    Sample,
    Roots,
    /// Roots, for the host itself.
    Workspace,
}

impl Kind {
    fn method(self) -> &'static str {
        match self {
            Self::Elicit => "elicitation/create",
            Self::Sample => "sampling/createMessage",
            Self::Roots | Self::Workspace => "roots/list",
        }
    }

    pub fn check(self, answer: &RawValue) -> Result<()> {
        let fields = match self {
            Self::Elicit => shapes::ELICITED,
            Self::Sample => shapes::SAMPLED,
            Self::Roots | Self::Workspace => shapes::ROOTS,
        };
        let answer = serde_json::from_str(answer.get()).unwrap_or_default();
        shape::fit(fields, &answer, Revision::V2026_07_28)
            .map(drop)
            .map_err(|field| {
                let method = self.method();
                RpcError::invalid_params(format_args!(
                    "The client's answer to {method} has no valid `{field}`."
                ))
            })
    }
}

impl Ask {
    fn new(key: &str, question: Question, client: &Client) -> Result<Self> {
        let (revision, offers) = (client.revision, client.offers);
        let require = |is_offered: bool, what: &str, capability: Value| {
            is_offered
                .then_some(())
                .ok_or_else(|| RpcError::missing_capability(what, capability, revision))
        };
        let fit = |fields, params: &Object| {
            shape::fit(fields, params, revision).map_err(|field| {
                RpcError::internal(format_args!(
                    "The plugin's question `{key:.100}` has no `{field}` that MCP {} allows.",
                    revision.name()
                ))
            })
        };
        let (kind, params) = match question {
            Question::Roots => {
                require(offers.roots, "roots", json!({ "roots": {} }))?;
                let kind = if key == ROOTS_KEY {
                    Kind::Workspace
                } else {
                    Kind::Roots
                };
                (kind, Object::new())
            }
            Question::Sample(params) => {
                require(offers.sampling, "sampling", json!({ "sampling": {} }))?;
                let params = fit(shapes::SAMPLING, &params)?;
                if params.contains_key("tools") || params.contains_key("toolChoice") {
                    let capability = json!({ "sampling": { "tools": {} } });
                    require(
                        offers.sampling_with_tools,
                        "sampling with tools",
                        capability,
                    )?;
                }
                (Kind::Sample, params)
            }
            Question::Elicit(params) if params.get("mode").is_some_and(|mode| mode == "url") => {
                let capability = json!({ "elicitation": { "url": {} } });
                require(offers.url_forms, "elicitation by URL", capability)?;
                let mut params = fit(shapes::URL_FORM, &params)?;
                if !revision.is_stateless() {
                    params.insert("elicitationId".into(), random::id().into());
                }
                (Kind::Elicit, params)
            }
            Question::Elicit(mut params) => {
                let capability = json!({ "elicitation": { "form": {} } });
                require(offers.forms, "elicitation", capability)?;
                if revision < Revision::V2025_11_25 {
                    spell_choices_as_enums(&mut params);
                }
                (Kind::Elicit, fit(shapes::FORM, &params)?)
            }
        };
        Ok(Self { kind, params })
    }
}

/// Before 2025-11-25, choices with titles were two lists side by side.
fn spell_choices_as_enums(form: &mut Object) {
    let inputs = form
        .get_mut("requestedSchema")
        .and_then(|schema| schema.get_mut("properties")?.as_object_mut());
    for input in inputs.into_iter().flat_map(Object::values_mut) {
        if let Some(Value::Array(choices)) = input.get("oneOf").cloned() {
            for (list, member) in [("enum", "const"), ("enumNames", "title")] {
                input[list] = choices
                    .iter()
                    .map(|choice| choice[member].clone())
                    .collect();
            }
        }
    }
}

/// Moves `request` on to the round that follows `questions`, and gives what to ask for it.
pub fn prepare(questions: Questions, request: &mut Request, client: &Client) -> Result<Asks> {
    if questions.ask.len() > MAX_QUESTIONS {
        return Err(RpcError::internal(format_args!(
            "The plugin asked more than {MAX_QUESTIONS} questions at once."
        )));
    }
    request.round = questions.round;
    let mut asks = Asks::new();
    for (key, question) in questions.ask {
        // An answer from before must not pass for the answer to this.
        request.round.answers.remove(&key);
        let ask = Ask::new(&key, question, client)?;
        asks.insert(key, ask);
    }
    Ok(asks)
}

pub fn too_many_rounds() -> RpcError {
    RpcError::internal(format_args!(
        "The plugin was still asking questions after {MAX_ROUNDS} rounds."
    ))
}

/// The `inputRequests` of 2026-07-28.
pub fn input_requests(asks: &Asks) -> Object {
    let request = |ask: &Ask| json!({ "method": ask.kind.method(), "params": ask.params });
    asks.iter()
        .map(|(key, ask)| (key.clone(), request(ask)))
        .collect()
}

/// Takes from `given` the answers to what was asked, and checks them.
pub fn pick<'a>(
    given: &mut Answers,
    asked: impl IntoIterator<Item = (&'a String, Kind)>,
) -> Result<Answers> {
    let answered = asked
        .into_iter()
        .filter_map(|(key, kind)| Some((given.remove_entry(key)?, kind)));
    answered
        .map(|((key, answer), kind)| {
            kind.check(&answer).map_err(RpcError::malformed)?;
            Ok((key, answer))
        })
        .collect()
}

/// Whether the client has sent all the answers before it was asked. A person's approval counts
/// only in reply to its question, which says what is being approved.
pub fn is_anticipated(asks: &Asks, given: &Answers) -> bool {
    !asks.is_empty()
        && asks
            .keys()
            .all(|key| key != APPROVAL_KEY && given.contains_key(key))
}

pub fn absorb(request: &mut Request, mut answers: Answers) {
    if let Some(roots) = answers.remove(ROOTS_KEY) {
        workspace::set_roots(request, workspace::folders(&roots));
    }
    request.round.answers.append(&mut answers);
}

impl Exchange {
    /// Asks as before 2026-07-28: by requests of the server's own, with this `_meta`.
    pub async fn ask_directly(&self, asks: &Asks, meta: Option<&Object>) -> Result<Answers> {
        let session = self.peer.session.as_ref();
        let session =
            session.ok_or_else(|| RpcError::internal("To be asked, a client needs a session."))?;
        let patience = self.server.snapshot().config.limits.approval_lifetime;
        let mut answers = Answers::new();
        for (key, ask) in asks {
            let method = ask.kind.method();
            let asking = session.ask(&*self.peer.outlet, method, patience, |params| {
                params.all_of(&ask.params);
                if let Some(meta) = meta {
                    params.value("_meta", meta);
                }
            });
            let answer = match asking.await {
                Ok(answer) => answer,
                // A client that won't name its roots is like one that has none.
                Err(_) if ask.kind == Kind::Workspace => {
                    serde_json::value::to_raw_value(&json!({ "roots": [] }))
                        .map_err(RpcError::internal)?
                }
                Err(why) => {
                    return Err(RpcError::internal(format_args!(
                        "The client did not answer {method}: {why}."
                    )));
                }
            };
            ask.kind.check(&answer)?;
            answers.insert(key.clone(), answer);
        }
        Ok(answers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_with_titles_reach_a_client_that_knows_only_enums() {
        let form = |input: Value| json!({ "message": "?", "requestedSchema": { "type": "object", "properties": { "size": input } } });
        let written = form(
            json!({ "type": "string", "oneOf": [{ "const": "s", "title": "Small" }], "default": "s" }),
        );
        let mut client = Client::of(Revision::V2025_06_18);
        client.offers.forms = true;
        let question = Question::Elicit(written.as_object().unwrap().clone());
        let sent = Value::Object(Ask::new("k", question, &client).unwrap().params);
        assert_eq!(
            sent,
            form(json!({ "type": "string", "enum": ["s"], "enumNames": ["Small"] }))
        );
    }
}
