//! Elicitation, sampling and roots.

use cubby_sdk::{Result, ask};
use schemars::JsonSchema;
use serde::Deserialize;

pub fn ask_name(key: &str, message: &str) -> Result<String> {
    #[derive(Deserialize, JsonSchema)]
    struct Form {
        name: String,
    }
    ask::elicit(key, message).map(|Form { name }| name)
}

pub fn ask_user_name() -> Result<String> {
    ask_name("user_name", "What is your name?")
}

#[cubby_sdk::tools]
pub mod tools {
    use cubby_sdk::{Error, Result, Value, ask, context, json};
    use schemars::JsonSchema;
    use serde::Deserialize;

    use super::{ask_name, ask_user_name};

    /// Passes a prompt to the client's model.
    #[tool(reads)]
    fn test_sampling(prompt: String) -> Result<String> {
        Ok(format!(
            "LLM response: {}",
            ask::sample("reply", &prompt, 100)?
        ))
    }

    /// Asks the model, whether or not the client has one.
    #[tool(reads)]
    fn test_missing_capability() -> Result<String> {
        ask::sample("reply", "Say anything.", 100)
    }

    /// Asks for a user name and an email address.
    #[tool(reads)]
    fn test_elicitation(message: String) -> Result<String> {
        let fields = json!({
            "username": {"type": "string", "description": "User's response"},
            "email": {"type": "string", "description": "User's email address"},
        });
        Ok(format!(
            "User response: {}",
            raw_form(&message, fields, &["username", "email"])?
        ))
    }

    /// Shows a form in which each kind of field has a default.
    #[tool(reads)]
    fn test_elicitation_sep1034_defaults() -> Result<String> {
        optional_fields(json!({
            "name": {"type": "string", "default": "John Doe"},
            "age": {"type": "integer", "default": 30},
            "score": {"type": "number", "default": 95.5},
            "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
            "verified": {"type": "boolean", "default": true},
        }))
    }

    /// Shows a form with each kind of choice.
    #[tool(reads)]
    fn test_elicitation_sep1330_enums() -> Result<String> {
        let untitled = json!({"type": "string", "enum": ["option1", "option2", "option3"]});
        let titled = [1, 2, 3]
            .map(|n| json!({"const": format!("value{n}"), "title": format!("Choice {n}")}));
        optional_fields(json!({
            "untitledSingle": untitled,
            "titledSingle": {"type": "string", "oneOf": titled},
            "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
            "untitledMulti": {"type": "array", "items": untitled},
            "titledMulti": {"type": "array", "items": {"anyOf": titled}},
        }))
    }

    /// Greets the person, once they have given their name.
    #[tool(reads)]
    fn test_input_required_result_elicitation() -> Result<String> {
        Ok(format!("Hello, {}!", ask_user_name()?))
    }

    /// Asks for a name, which must not come as a request on the response's stream.
    #[tool(reads)]
    fn test_streaming_elicitation() -> Result<String> {
        ask_user_name()
    }

    /// Asks the model a question.
    #[tool(reads)]
    fn test_input_required_result_sampling() -> Result<String> {
        ask::sample("capital_question", "What is the capital of France?", 100)
    }

    /// Lists the client's roots.
    #[tool(reads)]
    fn test_input_required_result_list_roots() -> Result<String> {
        let uris: Vec<_> = ask::roots("client_roots")?
            .into_iter()
            .map(|root| root.uri)
            .collect();
        Ok(format!("Roots: {}", uris.join(", ")))
    }

    /// Asks for a confirmation, and checks that its state comes back.
    #[tool(reads)]
    fn test_input_required_result_request_state() -> Result<String> {
        #[derive(Deserialize, JsonSchema)]
        struct Form {
            ok: bool,
        }
        const STATE: &str = "asked";
        let Form { ok } = ask::elicit("confirm", "Please confirm")
            .map_err(|question| question.resume_with(STATE))?;
        match context::resumed().as_deref() {
            Some(STATE) => Ok(format!("state-ok, confirmed: {ok}")),
            _ => Err(Error::invalid("The state did not come back.")),
        }
    }

    /// Asks with a state, for the client to tamper with.
    #[tool(reads)]
    fn test_input_required_result_tampered_state() -> Result<String> {
        test_input_required_result_request_state()
    }

    /// Asks the person, the model and for the roots, in one round.
    #[tool(reads)]
    fn test_input_required_result_multiple_inputs() -> Result<String> {
        let (name, greeting, roots) = ask::all((
            ask_user_name(),
            ask::sample("greeting", "Generate a greeting", 50),
            ask::roots("client_roots"),
        ))?;
        Ok(format!("{greeting} {name} has {} roots.", roots.len()))
    }

    /// Asks two questions, one after the other.
    #[tool(reads)]
    fn test_input_required_result_multi_round() -> Result<String> {
        #[derive(Deserialize, JsonSchema)]
        struct Form {
            color: String,
        }
        let name = ask_name("step1", "Step 1: What is your name?")?;
        let Form { color } = ask::elicit("step2", "Step 2: What is your favorite color?")?;
        Ok(format!("{name} likes {color}."))
    }

    /// Gets a name from the person if the client can ask them, and else from the model.
    #[tool(reads)]
    fn test_input_required_result_capabilities() -> Result<String> {
        if context::client_capabilities()?["elicitation"].is_object() {
            ask_user_name()
        } else {
            ask::sample("name", "Make up a name.", 20)
        }
    }

    fn optional_fields(fields: Value) -> Result<String> {
        Ok(format!(
            "Elicitation completed: {}",
            raw_form("Please fill this in.", fields, &[])?
        ))
    }

    fn raw_form(message: &str, fields: Value, required: &[&str]) -> Result<String> {
        let schema = json!({"type": "object", "properties": fields, "required": required});
        let reply = ask::elicit_raw(
            "form",
            json!({"message": message, "requestedSchema": schema}),
        )?;
        Ok(format!(
            "action={}, content={}",
            reply["action"].as_str().unwrap_or_default(),
            reply["content"]
        ))
    }
}
