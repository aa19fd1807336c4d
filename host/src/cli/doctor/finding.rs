//! One thing that was checked. The field names are the `--json` format.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::cli::output;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Ok,
    /// It may be meant, or could not be checked.
    Warning,
    Problem,
}

#[derive(Serialize)]
pub struct Finding {
    pub status: Status,
    subject: String,
    message: String,
    /// None if all is well, or if the message says what to do.
    fix: Option<String>,
}

impl Finding {
    pub fn ok(subject: &str, message: impl Display) -> Self {
        Self::new(Status::Ok, subject, message)
    }

    pub fn warning(subject: &str, message: impl Display) -> Self {
        Self::new(Status::Warning, subject, message)
    }

    pub fn problem(subject: &str, message: impl Display) -> Self {
        Self::new(Status::Problem, subject, message)
    }

    fn new(status: Status, subject: &str, message: impl Display) -> Self {
        Self {
            status,
            subject: subject.to_owned(),
            message: message.to_string(),
            fix: None,
        }
    }

    pub fn fix(self, fix: impl Display) -> Self {
        let fix = Some(fix.to_string());
        Self { fix, ..self }
    }
}

impl Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MARGIN: &str = "\n         ";
        let status = match self.status {
            Status::Ok => "ok",
            Status::Warning => "warning",
            Status::Problem => "PROBLEM",
        };
        let subject = output::one_line(&self.subject);
        let message = output::indented(&self.message).replace('\n', MARGIN);
        write!(f, "{status:9}{subject}: {message}")?;
        match &self.fix {
            Some(fix) => write!(f, "{MARGIN}fix: {}", output::one_line(fix)),
            None => Ok(()),
        }
    }
}
