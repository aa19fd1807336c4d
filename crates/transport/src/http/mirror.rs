//! The headers that repeat parts of a request for proxies to act on. If the two could differ, a
//! proxy might allow one call while the server made another.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use cubby_model::Caller;
use cubby_protocol::{Request, Revision, RpcError, Server};
use http::{HeaderMap, HeaderName};
use serde_json::Value;
use serde_json::value::RawValue;

pub const VERSION: HeaderName = HeaderName::from_static("mcp-protocol-version");
const METHOD: HeaderName = HeaderName::from_static("mcp-method");
const NAME: HeaderName = HeaderName::from_static("mcp-name");
const ANNOTATION: &str = "x-mcp-header";

type Result<T> = std::result::Result<T, RpcError>;

pub async fn check(
    headers: &HeaderMap,
    request: &Request,
    server: &Server,
    caller: &Caller,
) -> Result<()> {
    let params = &request.params;
    let Some(revision) = params.revision() else {
        return match read(headers, &VERSION)? {
            Some(named) if request.method != "initialize" => check_unmirrored(&named),
            _ => Ok(()),
        };
    };
    expect(headers, &VERSION, Some(revision))?;
    if !Revision::named(revision).is_some_and(Revision::is_stateless) {
        return Ok(());
    }
    expect(headers, &METHOD, Some(&request.method))?;
    let name = match request.method.as_str() {
        "tools/call" | "prompts/get" => params.name.as_deref(),
        "resources/read" => params.uri.as_deref(),
        "tasks/get" | "tasks/update" | "tasks/cancel" => params.task_id.as_deref(),
        _ => return Ok(()),
    };
    expect(headers, &NAME, name)?;
    if let ("tools/call", Some(name)) = (request.method.as_str(), name)
        && let Ok(served) = server.snapshot_with(name).await.seen_by(caller).tool(name)
        && served.tool().input_schema.get().contains(ANNOTATION)
    {
        let parse =
            |json: &RawValue| serde_json::from_str(json.get()).map_err(RpcError::invalid_request);
        let arguments = parse(params.arguments.as_deref().unwrap_or(RawValue::NULL))?;
        check_arguments(headers, &parse(&served.tool().input_schema)?, &arguments)?;
    }
    Ok(())
}

/// For a request whose body names no revision, as before 2026-07-28.
fn check_unmirrored(named: &str) -> Result<()> {
    match Revision::named(named) {
        None => Err(RpcError::unsupported_revision(named)),
        Some(revision) if revision.is_stateless() => Err(RpcError::missing_meta("protocolVersion")),
        Some(_) => Ok(()),
    }
}

pub fn check_arguments(headers: &HeaderMap, schema: &Value, arguments: &Value) -> Result<()> {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        let argument = &arguments[key];
        check_arguments(headers, property, argument)?;
        let header = property[ANNOTATION]
            .as_str()
            .map(|name| HeaderName::try_from(format!("mcp-param-{name}")));
        let Some(Ok(header)) = header else { continue };
        let agrees = match (argument, read(headers, &header)?) {
            (Value::Null | Value::Array(_) | Value::Object(_), None) => true,
            (Value::String(text), Some(mirrored)) => *text == mirrored,
            (Value::Bool(flag), Some(mirrored)) => mirrored.parse() == Ok(*flag),
            (Value::Number(number), Some(mirrored)) => number.as_f64() == mirrored.parse().ok(),
            _ => false,
        };
        if !agrees {
            return Err(mismatch(&header));
        }
    }
    Ok(())
}

fn expect(headers: &HeaderMap, name: &HeaderName, body: Option<&str>) -> Result<()> {
    if read(headers, name)?.as_deref() == body {
        Ok(())
    } else {
        Err(mismatch(name))
    }
}

fn read<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Result<Option<Cow<'a, str>>> {
    let mut values = headers.get_all(name).iter();
    let Some(value) = values.next() else {
        return Ok(None);
    };
    let text = value
        .to_str()
        .ok()
        .filter(|_| values.next().is_none())
        .ok_or_else(|| mismatch(name))?;
    let Some(encoded) = text
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    else {
        return Ok(Some(text.into()));
    };
    let decoded = BASE64_STANDARD
        .decode(encoded)
        .ok()
        .and_then(|bytes| String::from_utf8(bytes).ok());
    Ok(Some(decoded.ok_or_else(|| mismatch(name))?.into()))
}

fn mismatch(name: &HeaderName) -> RpcError {
    RpcError::header_mismatch(format_args!(
        "The header {name} must be sent once, and say what the body says."
    ))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_header_must_say_what_its_argument_says() {
        let schema =
            json!({ "properties": { "a": { "properties": { "b": { ANNOTATION: "B" } } } } });
        for (argument, header, agrees) in [
            (json!("é"), Some("=?base64?w6k=?="), true),
            (json!(42), Some("42.0"), true),
            (json!(true), Some("true"), true),
            (json!(null), None, true),
            (json!("é"), Some("=?base64?w6k?="), false),
            (json!(42), Some("43"), false),
            (json!("x"), None, false),
            (json!(null), Some("x"), false),
        ] {
            let header = header.map(|value| {
                (
                    HeaderName::from_static("mcp-param-b"),
                    value.parse().unwrap(),
                )
            });
            let arguments = json!({ "a": { "b": argument } });
            let checked = check_arguments(&HeaderMap::from_iter(header), &schema, &arguments);
            assert_eq!(checked.is_ok(), agrees, "{arguments}");
        }
    }
}
