//! `echo` on the official Rust SDK, with no sandbox. `rmcp-echo [ADDRESS]`

use std::sync::Arc;

use hyper_util::service::TowerToHyperService;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};
use rmcp::{ServerHandler, ServiceExt, schemars, tool, tool_handler, tool_router};

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Arguments {
    text: String,
}

#[derive(Clone)]
struct Echo {
    tools: Arc<ToolRouter<Self>>,
}

#[tool_router]
impl Echo {
    #[tool(description = "Returns its text.")]
    fn echo(&self, Parameters(Arguments { text }): Parameters<Arguments>) -> String {
        text
    }
}

// Left to itself, the macro would build the router again for each call.
#[tool_handler(router = self.tools)]
impl ServerHandler for Echo {}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let echo = Echo {
        tools: Arc::new(Echo::tool_router()),
    };
    let Some(address) = std::env::args().nth(1) else {
        echo.serve(stdio()).await?.waiting().await?;
        return Ok(());
    };
    let sessions = Arc::new(LocalSessionManager::default());
    // With sessions, a call under an older revision would cost more here, which `remote` would
    // charge to the proxy that made it.
    let config = StreamableHttpServerConfig::default().with_legacy_session_mode(false);
    let service = StreamableHttpService::new(move || Ok(echo.clone()), sessions, config);
    native::listen(&address, TowerToHyperService::new(service)).await
}
