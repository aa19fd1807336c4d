//! The fixture for the server scenarios of MCP's conformance suite, which fixes its names, URIs and keys.
//!
//! Serve it with `prefix = ""` and `client = ["sampling", "roots"]`.

mod content;
mod notices;
mod questions;
mod tasks;

const PIXEL: &[u8] = include_bytes!("pixel.png");

/// What MCP's conformance suite expects a server to offer.
#[cubby_sdk::plugin(
    needs = [Need::sampling("Some scenarios ask the model."), Need::roots("Some scenarios list the roots.")],
    tools = [content::tools, notices::tools, questions::tools, tasks::tools],
)]
mod conformance {
    use cubby_sdk::{Content, Document, Message, Need, Result, Typing, ask, json};
    use schemars::JsonSchema;
    use serde::Deserialize;

    use crate::{PIXEL, content, notices, questions, tasks};

    /// A fixed text.
    #[resource("test://static-text", mime_type = "text/plain")]
    fn static_text() -> &'static str {
        "This is the content of the static text resource."
    }

    /// A red pixel.
    #[resource("test://static-binary", mime_type = "image/png")]
    fn static_binary() -> &'static [u8] {
        PIXEL
    }

    /// Something to subscribe to.
    #[resource("test://watched-resource", mime_type = "text/plain")]
    fn watched_resource() -> &'static str {
        "Watch this."
    }

    /// The data of an id.
    #[resource("test://template/{id}/data", mime_type = "application/json")]
    fn template(id: String) -> String {
        json!({"id": id, "templateTest": true, "data": format!("Data for ID: {id}")}).to_string()
    }

    /// A prompt with no arguments.
    #[prompt]
    fn test_simple_prompt() -> &'static str {
        "This is a simple prompt for testing."
    }

    /// A prompt that repeats its arguments.
    #[prompt]
    fn test_prompt_with_arguments(
        /// Any text.
        #[complete(words)]
        arg1: String,
        /// Any other text.
        arg2: String,
    ) -> String {
        format!("Prompt with arguments: arg1='{arg1}', arg2='{arg2}'")
    }

    fn words(typing: &Typing) -> Result<Vec<String>> {
        Ok(typing.matching(["paris", "park", "party", "test"]))
    }

    /// A prompt that embeds a resource.
    #[prompt]
    fn test_prompt_with_embedded_resource(
        /// The URI to give it.
        #[name("resourceUri")]
        uri: String,
    ) -> Vec<Message> {
        let document =
            Document::new(uri, "Embedded resource content for testing.").mime_type("text/plain");
        vec![
            Message::user(document),
            Message::user("Please process the embedded resource above."),
        ]
    }

    /// A prompt that holds an image.
    #[prompt]
    fn test_prompt_with_image() -> Vec<Message> {
        vec![
            Message::user(Content::image("image/png", PIXEL)),
            Message::user("Please analyze the image above."),
        ]
    }

    /// A prompt that first asks a question.
    #[prompt]
    fn test_input_required_result_prompt() -> Result<String> {
        #[derive(Deserialize, JsonSchema)]
        struct Form {
            context: String,
        }
        let Form { context } = ask::elicit("user_context", "What context should the prompt use?")?;
        Ok(format!("Answer in this context: {context}"))
    }
}
