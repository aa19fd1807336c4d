//! A URL that a person gives a plugin as a variable or an argument, such as a database's.
//!
//! It is split by hand, as people leave a `/` or `#` in a password unescaped.

use cubby_config::Origin;

/// The part before the last `@`, and the host with its port.
fn authority(text: &str) -> Option<(&str, &str)> {
    let (scheme, rest) = text.split_once("://")?;
    // In a web address, an `@` after the first `/` is part of the path.
    let is_web = scheme.ends_with("http") || scheme.ends_with("https");
    let rest = rest.split(|c| is_web && "/?#".contains(c)).next()?;
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    Some((login, rest.split(['/', '?', '#']).next()?))
}

pub fn has_password(text: &str) -> bool {
    authority(text).is_some_and(|(login, _)| login.contains(':'))
}

/// The URL's server, reached over raw TCP.
pub fn tcp_origin(text: &str, usual_port: &str) -> Option<Origin> {
    let (_, server) = authority(text)?;
    let entries = [
        format!("tcp://{server}"),
        format!("tcp://{server}:{usual_port}"),
    ];
    entries.iter().find_map(|entry| entry.parse().ok())
}

/// What a client connects to for the URL, if its scheme is a well-known one.
pub fn origin(text: &str) -> Option<Origin> {
    let (scheme, _) = text.split_once("://")?;
    let usual_port = match scheme {
        "http" | "https" => return format!("{scheme}://{}", authority(text)?.1).parse().ok(),
        "postgres" | "postgresql" => "5432",
        "mysql" | "mariadb" => "3306",
        "redis" | "rediss" => "6379",
        "mongodb" => "27017",
        _ => return None,
    };
    tcp_origin(text, usual_port)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_is_found_whatever_the_password() {
        for (url, entry, secret) in [
            ("db://a.test/name", Some("tcp://a.test:1"), false),
            ("db://first@[::1]?x=y", Some("tcp://[::1]:1"), false),
            ("db://first:p@/s#s@a.test:2/n", Some("tcp://a.test:2"), true),
            ("db://first:word@*/name", None, true),
            ("${secret:url}", None, false),
        ] {
            let found = tcp_origin(url, "1").map(|origin| origin.to_string());
            assert_eq!(found.as_deref(), entry, "{url}");
            assert_eq!(has_password(url), secret, "{url}");
        }
    }
}
