//! `DATABASE_URL`. No error repeats a part of it that might be the password.

use std::str::FromStr;

use cubby_sdk::{Error, Result};
use percent_encoding::percent_decode_str;

#[derive(Debug, PartialEq)]
pub struct Target {
    pub host: String,
    pub port: u16,
    pub tls: bool,
    pub user: String,
    pub password: Option<String>,
    /// Further fields of the start-up message.
    pub parameters: Vec<(&'static str, String)>,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(url: &str) -> Result<Self> {
        let (_, rest) = (url.trim().split_once("://"))
            .filter(|(scheme, _)| matches!(&*scheme.to_lowercase(), "postgres" | "postgresql"))
            .ok_or_else(|| malformed("does not start with postgres://"))?;
        // At the last `@`, as a password that comes from a secret is seldom escaped.
        let (login, rest) = (rest.rsplit_once('@')).ok_or_else(|| malformed("names no user"))?;
        let (user, password) = split(login, ':');
        let (rest, options) = split(rest, '?');
        let (server, database) = split(rest, '/');
        let (host, port) = match server.rsplit_once(':') {
            Some((host, port)) if !port.ends_with(']') => (host, port),
            _ => (server, "5432"),
        };
        if host.is_empty() || host.contains([',', '%']) {
            return Err(malformed("has to name one host, to be reached by TCP"));
        }
        let mut target = Self {
            host: host.trim_matches(['[', ']']).to_owned(),
            port: port.parse().map_err(|_| malformed("has no valid port"))?,
            tls: true,
            user: decode(user)?,
            password: password.map(decode).transpose()?,
            parameters: vec![
                ("application_name", "cubby".to_owned()),
                ("database", decode(database.unwrap_or_default())?),
            ],
        };
        for option in options.unwrap_or_default().split_terminator('&') {
            let (name, value) = split(option, '=');
            target.set(name, decode(value.unwrap_or_default())?)?;
        }
        Ok(target)
    }
}

impl Target {
    fn set(&mut self, option: &str, value: String) -> Result<()> {
        match (option, &*value) {
            ("sslmode", "disable") => self.tls = false,
            // To libpq, all but the first mean less. Here none skips a check or falls back.
            ("sslmode", "verify-full" | "verify-ca" | "require" | "prefer" | "allow") => {
                self.tls = true;
            }
            ("sslmode", _) => {
                return Err(malformed(
                    "has an sslmode other than verify-full or disable",
                ));
            }
            ("sslrootcert", "system") | ("channel_binding", "prefer" | "disable") => {}
            ("sslrootcert", _) => {
                return Err(Error::failed(
                    "DATABASE_URL can't have sslrootcert. The user can name that file as the \
                     plugin's `tcp_ca` in cubby.toml instead.",
                ));
            }
            ("application_name", _) => self.parameters[0].1 = value,
            ("options", _) => self.parameters.push(("options", value)),
            _ => {
                return Err(Error::failed(format!(
                    "DATABASE_URL has the option `{option}`, which this plugin lacks. \
                     It knows sslmode, application_name and options."
                )));
            }
        }
        Ok(())
    }
}

fn split(text: &str, at: char) -> (&str, Option<&str>) {
    text.split_once(at)
        .map_or((text, None), |(first, rest)| (first, Some(rest)))
}

fn decode(text: &str) -> Result<String> {
    let text = percent_decode_str(text).decode_utf8();
    Ok(text
        .map_err(|_| malformed("has a % that is not written as %25"))?
        .into())
}

fn malformed(fault: &str) -> Error {
    Error::failed(format!(
        "DATABASE_URL {fault}. Its form is postgres://user:password@host:5432/name."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(url: &str) -> Target {
        url.parse().unwrap()
    }

    #[test]
    fn a_password_may_be_escaped_or_not() {
        let target = parse(" PostgreSQL://first:a@/?#: b@[::1]:6432/my%20shop\r\n");
        assert_eq!(
            target,
            parse("postgres://first:a%40%2F%3F%23%3A%20b@[::1]:6432/my shop")
        );
        assert_eq!(target.password.unwrap(), "a@/?#: b");
        assert_eq!((&*target.host, target.port), ("::1", 6432));
        assert_eq!(target.parameters[1], ("database", "my shop".to_owned()));
        assert_eq!(parse("postgres://first@[::1]").port, 5432);
    }

    #[test]
    fn only_disable_goes_without_tls() {
        assert!(parse("postgres://first@localhost").tls);
        for mode in [
            "verify-full",
            "verify-ca",
            "require",
            "prefer",
            "allow",
            "disable",
        ] {
            let target = parse(&format!("postgres://first@localhost?sslmode={mode}"));
            assert_eq!(target.tls, mode != "disable");
        }
    }

    #[test]
    fn a_fault_is_named_and_the_password_is_not() {
        for (url, fault) in [
            ("host=a password=hidden", "does not start with"),
            ("postgres://first:hidden", "names no user"),
            ("postgres://first:hidden@/shop", "one host"),
            ("postgres://first:hidden@a:1,b:2/shop", "one host"),
            ("postgres://first:hidden@a:99999", "port"),
            ("postgres://first:hidden%ff@a", "%25"),
            ("postgres://first:hidden@a?sslmode=off", "sslmode"),
            ("postgres://first:hidden@a?sslrootcert=ca.pem", "tcp_ca"),
            ("postgres://first@a?password=hidden", "`password`"),
            (
                "postgres://first@a?channel_binding=require",
                "`channel_binding`",
            ),
        ] {
            let error = url.parse::<Target>().unwrap_err().to_string();
            assert!(
                error.contains(fault) && !error.contains("hidden"),
                "{error}"
            );
        }
    }
}
