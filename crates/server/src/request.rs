//! One request to a server, until its result comes or it is given up.

use std::sync::Arc;

use cubby_model::Object;
use cubby_support::executor;
use rmcp::model::{
    ClientRequest, CustomRequest, CustomResult, ErrorCode, ProgressToken, RequestMetaObject,
    ServerResult,
};
use rmcp::service::{PeerRequestOptions, RequestHandle, ServiceError};
use rmcp::{ErrorData, RoleClient};
use serde_json::{Value, json};

use crate::connection::{Connection, Ending};

/// Why a request has no result.
pub enum RequestError {
    /// The server answered with an error.
    Refused(ErrorData),
    Ended(Ending),
}

impl RequestError {
    pub fn is_unknown_method(&self) -> bool {
        matches!(self, Self::Refused(error) if error.code == ErrorCode::METHOD_NOT_FOUND)
    }
}

/// Dropping it before its result has come cancels it.
pub struct OpenRequest {
    connection: Arc<Connection>,
    handle: Option<RequestHandle<RoleClient>>,
    pub progress_token: ProgressToken,
}

impl Connection {
    pub async fn send(
        self: &Arc<Self>,
        method: &str,
        params: Value,
        meta: Object,
    ) -> Result<OpenRequest, RequestError> {
        let peer = self.peer().await.map_err(RequestError::Ended)?;
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let options = PeerRequestOptions::no_options().with_meta(RequestMetaObject::from(meta));
        match peer.send_request_with_option(request, options).await {
            Ok(handle) => Ok(OpenRequest {
                connection: self.clone(),
                progress_token: handle.progress_token.clone(),
                handle: Some(handle),
            }),
            Err(_) => Err(RequestError::Ended(self.ended().await)),
        }
    }

    /// For a request that the host makes by itself.
    pub async fn request(
        self: &Arc<Self>,
        method: &str,
        params: Value,
    ) -> Result<Value, RequestError> {
        self.send(method, params, Object::new())
            .await?
            .result()
            .await
    }

    /// Whether the server speaks MCP 2026-07-28 or later.
    pub async fn is_stateless(&self) -> bool {
        let info = self.peer().await.ok().and_then(|peer| peer.peer_info());
        info.is_some_and(|info| !info.protocol_version.has_initialize())
    }
}

impl OpenRequest {
    /// Its future may be dropped, and this called again.
    pub async fn result(&mut self) -> Result<Value, RequestError> {
        let handle = self.handle.as_mut().expect("a result is taken once");
        let answer = async {
            if handle.rx.is_terminated() {
                return None;
            }
            match (&mut handle.rx).await {
                Ok(Ok(ServerResult::CustomResult(CustomResult(result)))) => Some(Ok(result)),
                Ok(Ok(typed)) => Some(Ok(json!(typed))),
                Ok(Err(ServiceError::McpError(error))) => Some(Err(RequestError::Refused(error))),
                // The connection is closing, and will say why.
                _ => None,
            }
        };
        let result = tokio::select! {
            biased;
            Some(result) = answer => result,
            ending = self.connection.ended() => Err(RequestError::Ended(ending)),
        };
        self.handle = None;
        result
    }
}

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let Some(handle) = self.handle.take() {
            let connection = self.connection.clone();
            executor::handle().spawn(async move {
                // The server has to run to hear of it.
                drop(tokio::join!(biased; handle.cancel(None), connection.check_pulse()));
            });
        }
    }
}
