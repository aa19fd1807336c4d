//! Tells a key from a setting, where a person has written either in plain text.

use heck::ToSnakeCase;

use super::service_url;

const ENDINGS: [&str; 10] = [
    "apikey",
    "auth",
    "authorization",
    "cookie",
    "credential",
    "credentials",
    "key",
    "pat",
    "secret",
    "token",
];

/// `name` is that of a variable, an option, a header or a parameter.
pub fn is_secret(name: &str, value: &str) -> bool {
    // A short value such as `true` would be masked wherever it stands in a reply.
    let is_flag = ["", "0", "1", "true", "false", "yes", "no"].contains(&&*value.to_lowercase());
    (names_secret(name) && value.len() > 5)
        || (names_password(name) && !is_flag)
        || service_url::has_password(value)
        || is_random(value)
}

pub fn names_secret(name: &str) -> bool {
    ENDINGS.contains(&&*last_word(name)) || names_password(name)
}

fn names_password(name: &str) -> bool {
    let word = last_word(name);
    ["pass", "passphrase", "passwd", "pwd"].contains(&&*word) || word.ends_with("password")
}

fn last_word(name: &str) -> String {
    let name = name.to_snake_case();
    name.rsplit('_').next().unwrap_or_default().to_owned()
}

pub fn is_random(text: &str) -> bool {
    let is_part = |c: char| c.is_ascii_alphanumeric();
    text.split(|c| !is_part(c)).any(|word| {
        word.len() >= 20
            && word.contains(|c: char| c.is_ascii_digit())
            && word.contains(|c: char| c.is_ascii_alphabetic())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_known_by_its_name_or_its_look() {
        for (name, value, expected) in [
            ("CONTEXT7_API_KEY", "abcdef", true),
            ("tavilyApiKey", "abcdef", true),
            ("--token", "abcdef", true),
            ("X-Id", "sk-4f9a0c1b7e2d4f9a0c1b7e2d", true),
            ("", "postgres://a:b@c/d", true),
            ("MYSQL_PWD", "abcdef", true),
            ("DB_PASSWORD", "admin", true),
            ("ASK_PASSWORD", "false", false),
            ("USE_AUTH", "true", false),
            ("MAX_TOKENS", "100000", false),
            ("X-MCP-Toolsets", "repos,issues,pull_requests", false),
        ] {
            assert_eq!(is_secret(name, value), expected, "{name}");
        }
    }
}
