//! Whether each plugin loads, and has what it needs.

use cubby_catalog::{Plugin, Snapshot};
use cubby_config::{Grant, Home, PathGrant};
use cubby_gate::needs;
use cubby_model::Remedy;

use super::finding::Finding;
use crate::cli::report::{self, FailureReport, NeedReport, Report};
use crate::cli::{grant_flags, list, output};

const ALL: &str = "plugins";

pub fn examine(home: &Home, snapshot: &Snapshot) -> Vec<Finding> {
    let plugins = snapshot.plugins.values();
    let mut findings: Vec<_> = plugins.flat_map(|it| one(it, snapshot)).collect();
    let disabled = |name| Finding::ok(&format!("plugin {name}"), "is disabled");
    findings.extend(list::disabled(snapshot).map(disabled));
    let failures = snapshot.failures.iter();
    let failures = failures.map(|failure| FailureReport::new(failure).sentence());
    let problems = failures.chain(snapshot.conflicts.iter().cloned());
    findings.extend(problems.map(|problem| Finding::problem(ALL, problem)));
    if findings.is_empty() {
        let none = format_args!("there are none in {}", home.plugins.display());
        findings.push(Finding::warning(ALL, none).fix("cubby add time"));
    }
    findings
}

fn one(plugin: &Plugin, snapshot: &Snapshot) -> Vec<Finding> {
    let subject = &format!("plugin {}", plugin.name);
    let report = Report::new(plugin, snapshot);
    let grants = plugin.config.grants();

    let unmet = report.needs.iter().filter(|need| need.is_missing());
    let mut findings: Vec<_> = unmet.map(|need| lack(subject, need)).collect();
    findings.extend(grants.iter().filter_map(|it| missing_path(subject, it)));
    let unserved = report.unserved.iter();
    findings
        .extend(unserved.map(|why| Finding::warning(subject, format_args!("not served: {why}"))));
    let changes = report.changes.iter();
    findings.extend(changes.map(|it| Finding::warning(subject, &it.summary).fix(&it.accept)));
    if findings.is_empty() {
        let offers = report.offers();
        findings.push(Finding::ok(subject, format_args!("offers {offers}")));
    }
    findings
}

fn lack(subject: &str, need: &NeedReport<'_>) -> Finding {
    let (access, why) = (report::access(&need.need.access), &need.need.why);
    let message = output::one_line(&format!("it needs to {access} ({why})"));
    let remedy = || match needs::refusal(&need.need.access).remedy {
        Remedy::Never(why) => why.to_string(),
        Remedy::Allow { .. } => "grant it in cubby.toml".to_owned(),
    };
    Finding::problem(subject, message).fix(need.allow.clone().unwrap_or_else(remedy))
}

fn missing_path(subject: &str, grant: &Grant) -> Option<Finding> {
    let (Grant::Read(PathGrant::Path(path)) | Grant::Write(PathGrant::Path(path))) = grant else {
        return None;
    };
    let error = path
        .metadata()
        .err()
        .filter(|_| !grant_flags::is_journal(path))?;
    let message = format_args!("its grant `{grant}` leads nowhere: {error}");
    Some(Finding::warning(subject, message).fix("make that folder, or correct it in cubby.toml"))
}
