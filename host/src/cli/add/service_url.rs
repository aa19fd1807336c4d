//! A URL that a person gives a plugin as a variable, such as a database's.
//!
//! It is split by hand, as people leave a `/` or `#` in a password unescaped.

/// The part before the last `@`, and the host with its port.
fn authority(text: &str) -> Option<(&str, &str)> {
    let (_, rest) = text.split_once("://")?;
    let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
    Some((login, rest.split(['/', '?', '#']).next()?))
}

pub fn has_password(text: &str) -> bool {
    authority(text).is_some_and(|(login, _)| login.contains(':'))
}

/// The `net` entry for the URL's server.
pub fn tcp_entry(text: &str, usual_port: &str) -> Option<String> {
    let (_, server) = authority(text)?;
    let entries = [
        format!("tcp://{server}"),
        format!("tcp://{server}:{usual_port}"),
    ];
    let mut entries = entries.into_iter();
    entries.find(|entry| entry.parse::<cubby_config::Origin>().is_ok())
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
            assert_eq!(tcp_entry(url, "1").as_deref(), entry, "{url}");
            assert_eq!(has_password(url), secret, "{url}");
        }
    }
}
