//! A server's questions for the client. Older servers send a request in the middle of a call and
//! newer ones end the round, and both go up as the end of a round.

use std::collections::BTreeMap;
use std::sync::Arc;

use cubby_model::{CallError, Json, Object, Question, Questions, Request, Round};
use rmcp::model::{
    ClientConfig, ClientResult, CustomResult, ErrorCode, Implementation, ProtocolVersion,
    ServerNotification, ServerRequest,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleClient, Service};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{Mutex, mpsc, oneshot};

use crate::connection::Connection;

/// How many questions can wait for a call that may ask them.
const MAX_WAITING: usize = 16;

pub struct Asked {
    pub question: Question,
    pub answer: oneshot::Sender<Json>,
}

/// On pipes a question does not name its call, so any open call takes it to the client.
pub struct Inbox {
    sender: mpsc::Sender<Asked>,
    receiver: Mutex<mpsc::Receiver<Asked>>,
}

impl Default for Inbox {
    fn default() -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        let receiver = receiver.into();
        Self { sender, receiver }
    }
}

impl Inbox {
    /// The next question that the server has not withdrawn.
    pub async fn next(&self) -> Asked {
        let mut receiver = self.receiver.lock().await;
        loop {
            let asked = receiver.recv().await.expect("the inbox holds a sender");
            if !asked.answer.is_closed() {
                return asked;
            }
        }
    }
}

/// The note that one round of a request leaves for the next.
#[derive(Serialize, Deserialize)]
pub enum Resumption {
    /// The request is still open, and waits for the answer under this key.
    Open { key: String },
    /// It is to be made again, with this `requestState` and the answers under these keys.
    Again { state: Value, keys: Vec<String> },
}

impl Resumption {
    pub fn of(round: &Round) -> Option<Self> {
        serde_json::from_str(round.resumed.as_ref()?).ok()
    }

    pub fn after(self, ask: Vec<(String, Question)>) -> CallError {
        let round = Round {
            resumed: Some(json!(self).to_string()),
            ..Round::default()
        };
        CallError::NeedsInput(Box::new(Questions { ask, round }))
    }
}

/// A question as MCP writes it.
#[derive(Deserialize)]
pub struct WrittenQuestion {
    method: String,
    #[serde(default)]
    params: Option<Object>,
}

impl WrittenQuestion {
    fn read(self) -> Option<Question> {
        let mut params = self.params.unwrap_or_default();
        // Its progress token means nothing to the client.
        params.remove("_meta");
        match self.method.as_str() {
            "elicitation/create" => Some(Question::Elicit(params)),
            "sampling/createMessage" => Some(Question::Sample(params)),
            "roots/list" => Some(Question::Roots),
            _ => None,
        }
    }
}

/// A result of MCP 2026-07-28 that asks for another round.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InputRequired {
    #[serde(default)]
    input_requests: BTreeMap<String, WrittenQuestion>,
    #[serde(default)]
    request_state: Value,
}

impl InputRequired {
    /// None if it asks what MCP has no question for.
    pub fn into_stop(self) -> Option<CallError> {
        let resumption = Resumption::Again {
            state: self.request_state,
            keys: self.input_requests.keys().cloned().collect(),
        };
        let read = |(key, written): (_, WrittenQuestion)| Some((key, written.read()?));
        let ask = self.input_requests.into_iter().map(read);
        Some(resumption.after(ask.collect::<Option<_>>()?))
    }
}

/// cubby's side of the connection, as rmcp wants it.
pub struct Handler {
    connection: Arc<Connection>,
    /// The client's capabilities for questions, less those that the server is not granted.
    capabilities: Object,
}

impl Handler {
    pub fn new(connection: Arc<Connection>, request: &Request) -> Self {
        let (granted, json) = (
            connection.grants.config.client,
            request.capabilities.as_ref(),
        );
        let mut capabilities: Object =
            (json.and_then(|json| serde_json::from_str(json.get()).ok())).unwrap_or_default();
        capabilities.retain(|name, _| match name.as_str() {
            "sampling" => granted.sampling,
            "roots" => granted.roots,
            other => other == "elicitation",
        });
        Self {
            connection,
            capabilities,
        }
    }

    /// Says why the server may not ask this, to the server and in the call's log.
    fn check(&self, question: &Question) -> Result<(), ErrorData> {
        let capability = match question {
            Question::Elicit(_) => "elicitation",
            Question::Sample(_) => "sampling",
            Question::Roots => "roots",
        };
        if self.capabilities.contains_key(capability) {
            return Ok(());
        }
        if let Some(refusal) = self.connection.grants.config.client.refusal(question) {
            self.connection.activity.log.refused_lookup(refusal);
        }
        let message = format!("The client does not offer {capability}.");
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
    }
}

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        if let ServerRequest::PingRequest(_) = request {
            return Ok(ClientResult::empty(()));
        }
        let written = WrittenQuestion::deserialize(json!(request)).ok();
        let question = (written.and_then(WrittenQuestion::read))
            .ok_or_else(|| ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None))?;
        self.check(&question)?;

        let (answer, answered) = oneshot::channel();
        // Refused, it drops `answer`.
        drop(
            self.connection
                .inbox
                .sender
                .try_send(Asked { question, answer }),
        );
        match context.ct.run_until_cancelled(answered).await {
            Some(Ok(answer)) => Ok(ClientResult::CustomResult(CustomResult(json!(answer)))),
            _ => Err(ErrorData::internal_error(
                "The client did not answer.",
                None,
            )),
        }
    }

    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    fn get_info(&self) -> ClientConfig {
        let capabilities = serde_json::from_value(json!(self.capabilities)).unwrap_or_default();
        let cubby = Implementation::new("cubby", env!("CARGO_PKG_VERSION"));
        ClientConfig::new(capabilities, cubby).with_protocol_version(ProtocolVersion::V_2025_11_25)
    }
}
