//! Whether `cubby.toml` loads, and all that it refers to is there.

use std::collections::BTreeMap;

use cubby_catalog::Snapshot;
use cubby_config::{Home, SecretName, Secrets};

use super::finding::Finding;
use crate::cli::list;

const SUBJECT: &str = "settings";

pub fn broken(error: &anyhow::Error) -> Finding {
    Finding::problem(SUBJECT, format_args!("{error:#}")).fix(
        "mend the file. Until then no server starts, and the plugins and the store go unchecked",
    )
}

pub fn examine(home: &Home, snapshot: &Snapshot) -> Vec<Finding> {
    let file = home.config_file.display();
    let mut findings = vec![if home.config_file.exists() {
        Finding::ok(SUBJECT, format_args!("{file} loads"))
    } else {
        Finding::ok(SUBJECT, format_args!("no {file}, so nothing is granted"))
    }];
    let mut secrets = BTreeMap::new();
    for (user, template) in snapshot.config.templates() {
        let home = snapshot.project_home(user).unwrap_or(home);
        secrets.extend(
            template
                .secrets()
                .map(|name| ((name.clone(), &home.data), home)),
        );
    }
    findings.extend(
        secrets
            .iter()
            .filter_map(|((name, _), home)| missing(home, name)),
    );
    let warnings = list::warnings(home, snapshot).into_iter();
    findings.extend(warnings.map(|warning| Finding::warning(SUBJECT, warning)));
    findings
}

fn missing(home: &Home, secret: &SecretName) -> Option<Finding> {
    let message = match Secrets::of(home).get(secret) {
        Ok(Some(_)) => return None,
        Ok(None) => format!("the secret {secret} is not set"),
        Err(error) => format!("the secret {secret} can't be read: {error}"),
    };
    Some(
        Finding::problem(SUBJECT, message)
            .fix(format_args!("{} set {secret}", home.secret_command())),
    )
}
