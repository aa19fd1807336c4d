//! The official Rust SDK as the client, which parses every reply into its own types.

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{IntoTransport, StreamableHttpClientTransport, TokioChildProcess};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::web::Server;
use super::{assert_mentions, auth, call, fixtures};

fn lifecycles() -> [ClientLifecycleMode; 2] {
    let preferred_versions = vec![ProtocolVersion::V_2026_07_28];
    [
        ClientLifecycleMode::Initialize,
        ClientLifecycleMode::Discover { preferred_versions },
    ]
}

fn params<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

async fn exercise<T, E, A>(transport: T, lifecycle: ClientLifecycleMode)
where
    T: IntoTransport<rmcp::RoleClient, E, A>,
    E: std::error::Error + Send + Sync + 'static,
{
    let client = ().serve_with_lifecycle(transport, lifecycle).await.unwrap();
    assert!(
        client
            .list_all_tools()
            .await
            .unwrap()
            .iter()
            .any(|tool| tool.name == "echo_echo")
    );
    assert_eq!(client.list_all_resources().await.unwrap().len(), 3);
    assert_eq!(client.list_all_resource_templates().await.unwrap().len(), 1);
    assert!(
        client
            .list_all_prompts()
            .await
            .unwrap()
            .iter()
            .any(|prompt| prompt.name == "puppet_brief")
    );

    let mixed = client
        .call_tool(params(call("test_multiple_content_types", json!({}))))
        .await
        .unwrap();
    assert_eq!(mixed.content.len(), 3);
    let region = client
        .call_tool(params(call(
            "test_custom_header",
            json!({ "region": "Süd" }),
        )))
        .await
        .unwrap();
    assert_mentions(json!(region), "Süd");
    let logged = client
        .call_tool(params(call("test_tool_with_logging", json!({}))))
        .await
        .unwrap();
    assert_eq!(logged.is_error, Some(false));
    let read = client
        .read_resource(params(json!({ "uri": "test://static-text" })))
        .await
        .unwrap();
    assert_mentions(json!(read), "static text resource");
    let prompt = client
        .get_prompt(params(json!({ "name": "test_prompt_with_image" })))
        .await
        .unwrap();
    assert_eq!(prompt.messages.len(), 2);
    client.cancel().await.unwrap();
}

#[tokio::test]
async fn on_stdio() {
    let sandbox = fixtures("");
    for lifecycle in lifecycles() {
        let command = tokio::process::Command::from(sandbox.command(["serve"]));
        exercise(TokioChildProcess::new(command).unwrap(), lifecycle).await;
    }
}

#[tokio::test]
async fn on_http() {
    let sandbox = fixtures("");
    // The client wants a provider even where it uses no TLS.
    drop(cubby_support::web::cryptography().install_default());
    let token = auth::create(&sandbox, "rmcp");
    let server = Server::start(&sandbox, &[]);
    for lifecycle in lifecycles() {
        let config =
            StreamableHttpClientTransportConfig::with_uri(format!("http://{}/mcp", server.address));
        exercise(
            StreamableHttpClientTransport::from_config(config.auth_header(&token)),
            lifecycle,
        )
        .await;
    }
}
