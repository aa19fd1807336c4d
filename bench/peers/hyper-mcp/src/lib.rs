//! `echo` as a plugin for hyper-mcp.

use extism_pdk::{FnResult, Json, plugin_fn};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Call {
    request: Request,
}

#[derive(Deserialize)]
struct Request {
    arguments: Arguments,
}

#[derive(Deserialize)]
struct Arguments {
    text: String,
}

#[plugin_fn]
pub fn list_tools() -> FnResult<Json<Value>> {
    Ok(Json(json!({"tools": [{
        "name": "echo",
        "description": "Returns its text.",
        "inputSchema": {
            "type": "object",
            "properties": {"text": {"type": "string"}},
            "required": ["text"],
        },
    }]})))
}

#[plugin_fn]
pub fn call_tool(Json(call): Json<Call>) -> FnResult<Json<Value>> {
    let text = call.request.arguments.text;
    Ok(Json(json!({"content": [{"type": "text", "text": text}]})))
}
