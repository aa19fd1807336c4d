//! `cubby doctor`: checks all that a client's call depends on, and says how to mend it.

mod clients;
mod finding;
mod launch;
mod outside;
mod plugins;
mod probe;
mod settings;
mod storage;
mod tool_limit;

use std::process::ExitCode;

use cubby_config::{Config, Home};
use serde::Serialize;

use self::finding::{Finding, Status};
use super::installed;
use super::output::{self, Format};
use super::report::counted;

#[derive(Serialize)]
struct Diagnosis {
    problems: usize,
    warnings: usize,
    findings: Vec<Finding>,
}

pub async fn run(format: Format, home: Home) -> anyhow::Result<ExitCode> {
    let findings = examine(&home).await?;
    let count = |status| findings.iter().filter(|it| it.status == status).count();
    let diagnosis = Diagnosis {
        problems: count(Status::Problem),
        warnings: count(Status::Warning),
        findings,
    };
    if format.json {
        output::json(&diagnosis)?;
    } else {
        output::print(diagnosis.text())?;
    }
    Ok(u8::from(diagnosis.problems > 0).into())
}

async fn examine(home: &Home) -> anyhow::Result<Vec<Finding>> {
    let catalog = match installed::open_with_project(home.clone()) {
        Ok(catalog) => catalog,
        Err(error) => {
            let broken = settings::broken(&error);
            let clients = clients::examine(home, &Config::default()).await?;
            return Ok([broken].into_iter().chain(clients).collect());
        }
    };
    let snapshot = installed::load(&catalog).await;

    let mut findings = settings::examine(home, &snapshot);
    findings.extend(plugins::examine(home, &snapshot));
    findings.push(storage::store(&**catalog.store()).await);
    findings.push(storage::cache(home, &snapshot));
    findings.extend(clients::examine(home, &snapshot.config).await?);
    findings.extend(outside::examine()?);
    Ok(findings)
}

impl Diagnosis {
    fn text(&self) -> String {
        let findings: String = self.findings.iter().map(|it| format!("{it}\n")).collect();
        let problems = counted(self.problems, "problem");
        let warnings = counted(self.warnings, "warning");
        format!("{findings}\nFound {problems} and {warnings}.")
    }
}
