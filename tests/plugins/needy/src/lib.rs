//! For the tests of the command line: it asks for every kind of access, and writes for a terminal.

#[doc = "Asks for \u{1b}[31meverything."]
#[cubby_sdk::plugin(needs = [
    Need::read_files("to read notes\n  granted  nothing more"),
    Need::write_files("to save them").optional(),
    Need::net("notes.example", "to sync"),
    Need::credential("notes.example", CredentialForm::Bearer, Some("https://notes.example/keys"), "to sync"),
    Need::env("UNITS", "to measure"),
    Need::sampling("to sum up"),
    Need::roots("to guess a title").optional(),
])]
mod needy {
    use cubby_sdk::context::{self, Level};
    use cubby_sdk::{Content, CredentialForm, Error, Need, Output, Result, ask, state};

    /// Counts its own calls.
    #[tool(adds)]
    fn count() -> Result<String> {
        let count = state::get::<u32>("count")?.unwrap_or(0) + 1;
        state::set("count", &count)?;
        Ok(count.to_string())
    }

    /// Says the text by every way that it has.
    #[tool(reads)]
    fn shout(text: String, #[default(false)] fail: bool) -> Result<Output> {
        context::progress(1.0, Some(2.0), Some(&text));
        context::log(Level::Info, &text);
        if fail {
            return Err(Error::failed(text));
        }
        Ok(Output::text(text).with(Content::image("image/png", *b"png")))
    }

    /// Runs only as a task.
    #[tool(reads)]
    fn slow() -> Result<String> {
        context::require_task()?;
        Ok("done".to_owned())
    }

    /// Needs a client.
    #[tool(reads)]
    fn wonder() -> Result<String> {
        ask::sample("why", "Why?", 10)
    }
}
