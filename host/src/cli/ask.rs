//! Asking the person at the terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::{anyhow, bail};

use super::failure::Hint;
use super::output;

#[derive(clap::Args)]
pub struct Consent {
    /// Answer yes to every question
    #[arg(long, short)]
    pub yes: bool,
}

impl Consent {
    /// Whether a person will answer each question.
    pub fn is_interactive(&self) -> bool {
        has_terminal() && !self.yes
    }

    /// Only a "y" or a "yes" agrees.
    pub fn confirm(&self, question: &str) -> anyhow::Result<bool> {
        if self.yes {
            return Ok(true);
        }
        let answer = answer(question, "[y/N] ")?.to_lowercase();
        Ok(matches!(answer.as_str(), "y" | "yes"))
    }

    /// An empty answer, and `--yes`, give `default`.
    pub fn choose(&self, question: &str, default: &str) -> anyhow::Result<String> {
        if self.yes {
            return Ok(default.to_owned());
        }
        let answer = match default {
            "" => answer(question, "")?,
            _ => answer(question, &format!("[{default}] "))?,
        };
        Ok(Some(answer)
            .filter(|it| !it.is_empty())
            .unwrap_or(default.into()))
    }
}

/// Whether there is someone to ask.
pub fn has_terminal() -> bool {
    io::stdin().is_terminal()
}

fn answer(question: &str, choices: &str) -> anyhow::Result<String> {
    let question = output::one_line(question);
    if !has_terminal() {
        return Err(anyhow!("there is no terminal on which to ask: {question}"))
            .hint("run this in a terminal, or agree with --yes");
    }
    write!(io::stderr(), "{question} {choices}")?;
    let mut line = String::new();
    if io::stdin().read_line(&mut line)? == 0 {
        bail!("the question was not answered");
    }
    Ok(line.trim().to_owned())
}
