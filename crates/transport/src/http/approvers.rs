//! Where an approver lists and decides with their own token. It is no MCP tool, so no model that
//! is merely connected can be talked into approving.

use cubby_config::Config;
use cubby_gate::approval::{Desk, DeskError, Status};
use http::header::ALLOW;
use http::request::Parts;
use http::{Method, StatusCode};

use super::App;
use super::response::{self, Refusal, Response, Result};

pub const PATH: &str = "/approvals";

impl App {
    /// `rest` is what follows [`PATH`].
    pub(super) async fn serve_approver(
        &self,
        head: &Parts,
        rest: &str,
        config: &Config,
    ) -> Result<Response> {
        let by = self.auth.admit(&head.headers, config).await?.caller;
        let gate = self.server.gate();
        let desk = Desk::new(gate.catalog().home(), gate.store().clone());
        let (id, status) = match (&head.method, &rest.split('/').collect::<Vec<_>>()[..]) {
            (&Method::GET, [""]) => return Ok(response::document(&desk.list(&by, config).await?)),
            (&Method::POST, ["", id, "grant"]) => (*id, Status::Granted),
            (&Method::POST, ["", id, "deny"]) => (*id, Status::Denied),
            (_, parts) => {
                let why = format!("Use GET {PATH}, POST {PATH}/ID/grant or POST {PATH}/ID/deny.");
                let wrong_method = || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, &why);
                return Err(match parts {
                    [""] => wrong_method().header(ALLOW, "GET"),
                    ["", _, "grant" | "deny"] => wrong_method().header(ALLOW, "POST"),
                    _ => Refusal::new(StatusCode::NOT_FOUND, &why),
                });
            }
        };
        let decided = desk.decide(id, status, &by, config).await?;
        Ok(response::document(&decided))
    }
}

impl From<DeskError> for Refusal {
    fn from(error: DeskError) -> Self {
        let status = match error {
            DeskError::NotApprover(_) | DeskError::OwnCall(_) => StatusCode::FORBIDDEN,
            DeskError::Unknown(_) => StatusCode::NOT_FOUND,
            DeskError::Store(cubby_store::Error::Conflict) => StatusCode::CONFLICT,
            DeskError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error)
    }
}
