//! `cubby token`

use std::time::{Duration, SystemTime};

use anyhow::{anyhow, ensure};
use cubby_config::{Config, Home};
use cubby_gate::tokens::{DEFAULT_LIFETIME, Token, Tokens};
use serde_json::{Value, json};

use super::failure::Hint;
use super::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Print a new token
    Create {
        /// The caller that it stands for. Tokens of one name share state and tasks
        #[arg(value_parser = name)]
        name: String,
        /// How long it works, such as 12h or 1y [default: 90d]
        #[arg(long, value_name = "DURATION", value_parser = lifetime)]
        expires: Option<Duration>,
        #[command(flatten)]
        format: Format,
    },
    /// Show the tokens that work, without their secrets
    List(Format),
    /// End every token of a name
    Revoke { name: String },
}

impl Action {
    pub async fn run(self, home: Home) -> anyhow::Result<()> {
        let tokens = Tokens::new(cubby_store::open(&home, &Config::load(&home)?));
        match self {
            Self::Create {
                name,
                expires,
                format,
            } => {
                let lifetime = expires.unwrap_or(DEFAULT_LIFETIME);
                let (secret, token) = tokens.create(&name, lifetime).await?;
                if format.json {
                    let mut created = as_json(&token);
                    created["token"] = secret.into();
                    output::json(&created)?;
                } else {
                    output::note(describe(&token));
                    output::print(secret)?;
                }
            }
            Self::List(format) => list(&tokens.list().await?, &format)?,
            Self::Revoke { name } => match tokens.revoke(&name).await? {
                0 => {
                    return Err(anyhow!("no token is named {name:?}"))
                        .hint("to see the names, run: cubby token list");
                }
                1 => output::note(format_args!("Revoked the token of {name}.")),
                count => output::note(format_args!("Revoked the {count} tokens of {name}.")),
            },
        }
        Ok(())
    }
}

pub fn describe(token: &Token) -> String {
    format!(
        "Made a token for the caller `{}`. It works until {}, and is shown only now.",
        token.name,
        time(token.expires)
    )
}

fn list(tokens: &[Token], format: &Format) -> anyhow::Result<()> {
    let tokens = Vec::from_iter(tokens.iter().map(as_json));
    let none = "There are no tokens. To make one, run: cubby token create NAME";
    format.print_all(&tokens, none, ["NAME", "CREATED", "EXPIRES"], |token| {
        ["name", "created", "expires"].map(|key| token[key].as_str().unwrap_or_default().into())
    })
}

fn as_json(token: &Token) -> Value {
    json!({ "name": token.name, "created": time(token.created), "expires": time(token.expires) })
}

fn time(at: SystemTime) -> String {
    humantime::format_rfc3339_seconds(at).to_string()
}

fn name(text: &str) -> anyhow::Result<String> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.@".contains(c);
    ensure!(
        (1..=64).contains(&text.len()) && text.chars().all(is_plain),
        "use 1 to 64 ASCII letters, digits and `-_.@`"
    );
    Ok(text.to_owned())
}

fn lifetime(text: &str) -> anyhow::Result<Duration> {
    const LONGEST: Duration = Duration::from_hours(10 * 366 * 24);
    let lifetime = humantime::parse_duration(text)?;
    ensure!(
        (Duration::from_secs(1)..=LONGEST).contains(&lifetime),
        "use a duration from 1s to 10y"
    );
    Ok(lifetime)
}
