//! What a plugin says while it runs.

#[cubby_sdk::tools]
pub mod tools {
    use std::{thread, time::Duration};

    use cubby_sdk::context::{self, Level, Listing};

    /// Logs three messages, with pauses.
    #[tool(reads)]
    fn test_tool_with_logging() {
        for message in [
            "Tool execution started",
            "Tool processing data",
            "Tool execution completed",
        ] {
            context::log(Level::Info, message);
            pause();
        }
    }

    /// Logs one message.
    #[tool(reads)]
    fn test_logging_tool() {
        context::log(Level::Info, "For a client that has set a log level.");
    }

    /// Reports its progress three times, with pauses.
    #[tool(reads)]
    fn test_tool_with_progress() {
        for done in [0.0, 50.0, 100.0] {
            context::progress(done, Some(100.0), None);
            pause();
        }
    }

    /// Answers after a silent pause.
    #[tool(reads)]
    fn test_reconnection() {
        pause();
    }

    /// Announces a change in the list of tools.
    #[tool(adds)]
    fn test_trigger_tool_change() {
        context::list_changed(Listing::Tools);
    }

    /// Announces a change in the list of prompts.
    #[tool(adds)]
    fn test_trigger_prompt_change() {
        context::list_changed(Listing::Prompts);
    }

    /// Announces a change in `test://watched-resource`.
    #[tool(adds)]
    fn test_trigger_resource_update() {
        context::resource_updated("test://watched-resource");
    }

    fn pause() {
        thread::sleep(Duration::from_millis(50));
    }
}
