//! How a command fails: what went wrong, its causes, and what to do next.

use std::error::Error;
use std::fmt;
use std::process::ExitCode;

use super::logging;
use super::output::{self, ClosedPipe};

/// Adds the next step to an error.
pub trait Hint<T> {
    fn hint(self, hint: impl fmt::Display) -> anyhow::Result<T>;
}

impl<T, E: Into<anyhow::Error>> Hint<T> for Result<T, E> {
    fn hint(self, hint: impl fmt::Display) -> anyhow::Result<T> {
        self.map_err(|error| {
            let (error, hint) = (error.into(), hint.to_string());
            Hinted { error, hint }.into()
        })
    }
}

/// Reads as `error` does.
#[derive(Debug)]
struct Hinted {
    error: anyhow::Error,
    hint: String,
}

impl fmt::Display for Hinted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)
    }
}

impl Error for Hinted {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        self.error.source()
    }
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    if error.is::<ClosedPipe>() {
        return ExitCode::SUCCESS;
    }
    if logging::is_json() {
        tracing::error!("{}", describe(error).trim_start_matches("error: "));
    } else {
        output::note(describe(error));
    }
    ExitCode::FAILURE
}

fn describe(error: &anyhow::Error) -> String {
    let causes = error.chain().skip(1);
    let hints = error.chain().filter_map(|e| e.downcast_ref::<Hinted>());
    let lines: Vec<_> = std::iter::once(format!("error: {error}"))
        .chain(causes.map(|cause| format!("  caused by: {cause}")))
        .chain(hints.map(|hinted| format!("hint: {}", hinted.hint)))
        .map(|line| output::indented(&line))
        .collect();
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use anyhow::{Context, anyhow};

    use super::*;

    #[test]
    fn an_error_shows_each_cause_once_and_then_its_hint() {
        let error = Err::<(), _>(anyhow!("disk full"))
            .context("can't write a")
            .hint("free some space")
            .context("can't add b")
            .unwrap_err();
        assert_eq!(
            describe(&error),
            "error: can't add b\n  caused by: can't write a\n  caused by: disk full\nhint: free some space"
        );
    }
}
