//! From `store.url` to a server, and the certificates to trust for it. No error quotes the URL.

use std::fs;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use cubby_config::StoreConfig;
use cubby_support::web;
use percent_encoding::percent_decode_str;
use rustls::RootCertStore;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode, TargetSessionAttrs};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::{Error, Result};

/// A server that has fallen silent is given up after twice this, long before it frees our locks.
const KEEPALIVE: Duration = Duration::from_secs(5);

pub struct Address {
    pub config: Config,
    /// None for the system's.
    roots: Option<PathBuf>,
}

impl Address {
    /// A relative path in `url` starts from `folder`.
    pub fn parse(url: &str, folder: &Path) -> Result<Self> {
        let url = url.trim();
        if !StoreConfig::has_scheme(url) {
            return Err(invalid("it must start with postgres://"));
        }
        // The rest of a password would be taken for a host or an option, which errors name.
        if url.matches('@').count() > 1 {
            return Err(invalid(
                "write each @ as %40, except the one before the host",
            ));
        }
        // The client library knows neither `sslrootcert` nor the modes that verify.
        let past_password = url.find('@').unwrap_or(0);
        let query = url[past_password..].find('?').map(|at| past_password + at);
        let (base, query) = url.split_at(query.unwrap_or(url.len()));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for option in query.trim_start_matches('?').split_terminator('&') {
            match option.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(value),
                _ => others.push(option),
            }
        }
        let mut config: Config = format!("{base}?{}", others.join("&")).parse()?;
        let mode = match mode {
            Some("disable") => SslMode::Disable,
            None | Some("allow" | "prefer") if roots.is_none() && is_local(&config) => {
                SslMode::Disable
            }
            None | Some("allow" | "prefer" | "require" | "verify-ca" | "verify-full") => {
                SslMode::Require
            }
            Some(_) => return Err(invalid("its sslmode must be verify-full or disable")),
        };
        if config.get_application_name().is_none() {
            config.application_name("cubby");
        }
        if config.get_connect_timeout().is_none() {
            // For each host, so that there is time left to try the next.
            config.connect_timeout(Duration::from_secs(2));
        }
        config
            .ssl_mode(mode)
            .target_session_attrs(TargetSessionAttrs::ReadWrite)
            .keepalives(true)
            .keepalives_idle(KEEPALIVE)
            .keepalives_interval(KEEPALIVE / 5)
            .keepalives_retries(5)
            .tcp_user_timeout(KEEPALIVE * 2);
        let roots = roots.filter(|file| *file != "system");
        let roots = roots.map(|file| folder.join(&*percent_decode_str(file).decode_utf8_lossy()));
        Ok(Self { config, roots })
    }

    /// It reads files.
    pub fn tls(&self) -> Result<MakeRustlsConnect> {
        let roots = match &self.roots {
            _ if self.config.get_ssl_mode() == SslMode::Disable => RootCertStore::empty(),
            None => web::system_roots().map_err(Error::of)?,
            Some(file) => fs::read(file)
                .and_then(|pem| web::roots_in(&pem))
                .map_err(|error| invalid(&format!("its sslrootcert can't be read: {error}")))?,
        };
        web::tls(roots)
            .map(MakeRustlsConnect::new)
            .map_err(Error::of)
    }
}

fn is_local(config: &Config) -> bool {
    let is_local = |host: &Host| {
        let Host::Tcp(name) = host else { return true };
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(IpAddr::is_loopback)
}

fn invalid(why: &str) -> Error {
    Error::Unavailable(format!("store.url in cubby.toml is not valid: {why}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<Address> {
        let url = format!("postgres://cubby:hunter2?@{rest}\n");
        Address::parse(&url, Path::new("/home"))
    }

    #[test]
    fn only_a_server_on_this_machine_goes_without_tls_unasked() {
        for (rest, is_encrypted) in [
            ("localhost/db", false),
            ("127.0.0.1:1,[::1]/db?sslmode=prefer", false),
            ("localhost/db?sslmode=require", true),
            ("localhost/db?sslrootcert=system", true),
            ("localhost/db?hostaddr=192.0.2.1", true),
            ("localhost,db.example.com/db", true),
            ("db.example.com/db?sslmode=prefer", true),
            ("db.example.com/db?connect_timeout=1&sslmode=disable", false),
        ] {
            let mode = parse(rest).unwrap().config.get_ssl_mode();
            assert_eq!(mode == SslMode::Require, is_encrypted, "{rest}");
        }
    }

    #[test]
    fn a_file_of_roots_is_found_beside_the_settings() {
        let address = parse("db.example.com/db?sslrootcert=my%20ca.pem").unwrap();
        assert_eq!(address.roots.unwrap(), Path::new("/home/my ca.pem"));
    }

    #[test]
    fn a_file_of_roots_with_no_certificate_is_named_as_the_cause() {
        let address = parse("db.example.com/db?sslrootcert=/dev/null").unwrap();
        let error = address.tls().err().unwrap().to_string();
        assert!(
            error.ends_with("it holds no certificate in PEM form"),
            "{error}"
        );
    }

    #[test]
    fn an_error_names_the_part_and_not_the_password() {
        for (rest, part) in [
            ("host:x/db", "port"),
            ("host/db?sslmode=on", "sslmode"),
            ("host/db?schema=x", "schema"),
            ("more?hunter2@host/db?connect_timeout=1", "%40"),
        ] {
            let error = parse(rest).err().unwrap().to_string();
            assert!(
                error.contains(part) && !error.contains("hunter2"),
                "{error}"
            );
        }
    }
}
