//! Calls that outlast their request.

#[cubby_sdk::tools]
pub mod tools {
    use std::{thread, time::Duration};

    use cubby_sdk::{
        Error, Result,
        ask::{self, Reply},
        context,
    };
    use schemars::JsonSchema;
    use serde::Deserialize;

    use crate::questions::{ask_name, ask_user_name};

    /// Greets someone, never as a task.
    #[tool(reads)]
    fn greet(name: String) -> String {
        format!("Hello, {name}!")
    }

    /// Sleeps, then answers.
    #[tool(reads, task = optional)]
    fn slow_compute(seconds: f64, #[default("The job")] label: String) -> Result<String> {
        thread::sleep(Duration::try_from_secs_f64(seconds)?);
        Ok(format!("{label} took {seconds} s."))
    }

    /// Fails after a second.
    #[tool(reads, task = required)]
    fn failing_job() -> Result<()> {
        thread::sleep(Duration::from_secs(1));
        Err(Error::failed("The job failed, as it always does."))
    }

    /// Crashes.
    #[tool(reads, task = optional)]
    fn protocol_error_job() {
        panic!("the job crashed, as it always does");
    }

    /// Asks whether to delete a file, and deletes nothing.
    #[tool(reads, task = optional)]
    fn confirm_delete(filename: String) -> Result<String> {
        #[derive(Deserialize, JsonSchema)]
        struct Form {
            confirm: bool,
        }
        Ok(
            match ask::try_elicit("confirm", &format!("Delete {filename}?"))? {
                Reply::Accepted(Form { confirm: true }) => {
                    format!("Confirmed: {filename} may be deleted.")
                }
                _ => format!("Not confirmed: {filename} stays."),
            },
        )
    }

    /// Asks two questions at once.
    #[tool(reads, task = optional)]
    fn multi_input() -> Result<String> {
        let (first, second) = ask::all((
            ask_name("first", "Give a name."),
            ask_name("second", "Give another name."),
        ))?;
        Ok(format!("{first} and {second}"))
    }

    /// Asks for a name, then goes on as a task.
    #[tool(reads)]
    fn test_tool_with_task() -> Result<String> {
        let name = ask_user_name()?;
        context::require_task()?;
        Ok(format!("Hello from a task, {name}!"))
    }
}
