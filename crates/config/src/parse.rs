//! The keys of `cubby.toml`. `docs/configuration.md` describes each.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use bytesize::{GIB, KIB, TIB};
use cubby_model::PluginName;
use toml::de::DeTable;

use super::account::{account, accounts};
use super::operation::{cache, operation};
use super::path::user_home;
use super::reader::{Field, Result, Table};
use super::units::{duration, rate, size};
use super::{
    Approve, AuditConfig, Callers, ClientAccess, ClientGrants, Config, HttpConfig, Limits,
    PathGrant, Pin, PluginConfig, Quota, StateScope, Template, team,
};

/// From one WebAssembly page to all that 32 bits can address.
const MEMORY: RangeInclusive<u64> = 64 * KIB..=4 * GIB;
const IN_MEMORY: RangeInclusive<u64> = 1..=4 * GIB;
const ON_DISK: RangeInclusive<u64> = 0..=1024 * TIB;
/// Each running call reserves gigabytes of address space.
const CALLS: RangeInclusive<u32> = 1..=4096;

/// Relative paths start from `folder`.
pub(super) fn config(text: &str, folder: &Path) -> Result<Config> {
    Table::read(DeTable::parse(text)?.get_ref(), |table| {
        let mut to = Config::default();
        table.set("store", &mut to.store, |f| {
            f.table(super::StoreConfig::read)
        })?;
        table.set("limits", &mut to.limits, |f| f.table(limits))?;
        table.set("http", &mut to.http, |f| f.table(|t| http(t, folder)))?;
        to.oauth = table.get("oauth", team::oauth)?.map(Arc::new);
        table.set("approvals", &mut to.approvals, |f| f.table(team::approvals))?;
        table.set("audit", &mut to.audit, |f| f.table(audit))?;
        table.set("accounts", &mut to.accounts, |f| f.table(accounts))?;
        table.set("plugins", &mut to.plugins, |f| plugins(f, folder))?;
        Ok(to)
    })
}

fn limits(table: &mut Table<'_>) -> Result<Limits> {
    let mut to = Limits::default();
    for (key, setting) in [
        ("timeout", &mut to.timeout),
        ("task_timeout", &mut to.task_timeout),
        ("retention", &mut to.retention),
        ("approval_lifetime", &mut to.approval_lifetime),
    ] {
        table.set(key, setting, duration)?;
    }
    for (key, setting, range) in [
        ("memory", &mut to.memory, MEMORY),
        // Less would refuse a client's handshake.
        ("message_size", &mut to.message_size, KIB..=4 * GIB),
        ("result_size", &mut to.result_size, IN_MEMORY),
        ("http_body_size", &mut to.http_body_size, IN_MEMORY),
        ("printed_size", &mut to.printed_size, IN_MEMORY),
        ("result_cache_size", &mut to.result_cache_size, IN_MEMORY),
        ("plugin_size", &mut to.plugin_size, IN_MEMORY),
        ("state_size", &mut to.state_size, ON_DISK),
        ("cache_size", &mut to.cache_size, ON_DISK),
        ("file_writes", &mut to.file_writes, ON_DISK),
    ] {
        table.set(key, setting, |f| size(f, range))?;
    }
    to.inline_result_size = table.get("inline_result_size", |f| size(f, IN_MEMORY))?;
    for (key, setting, range) in [
        // The JSON parser itself goes no deeper.
        ("json_depth", &mut to.json_depth, 4..=128),
        ("calls", &mut to.calls, CALLS),
        ("calls_per_plugin", &mut to.calls_per_plugin, CALLS),
        ("calls_waiting", &mut to.calls_waiting, 0..=1_000_000),
        ("tasks", &mut to.tasks, CALLS),
    ] {
        table.set(key, setting, |f| f.count(range))?;
    }
    table.set("caller", &mut to.caller, |f| f.table(quota))?;
    Ok(to)
}

fn quota(table: &mut Table<'_>) -> Result<Quota> {
    Ok(Quota {
        rate: table.get("rate", rate)?,
        calls: table
            .get("calls", |f| f.count(CALLS))?
            .and_then(NonZeroU32::new),
    })
}

fn http(table: &mut Table<'_>, folder: &Path) -> Result<HttpConfig> {
    let mut to = HttpConfig {
        url: table.get("url", team::public_url)?,
        tls: team::tls(table, folder)?,
        ..HttpConfig::default()
    };
    table.set("origins", &mut to.origins, |f| f.list(web_origin))?;
    table.set("hosts", &mut to.hosts, |f| f.list(host))?;
    table.set("sessions", &mut to.sessions, |f| f.count(1..=10_000_000))?;
    to.operation = operation(table)?;
    Ok(to)
}

/// An origin as a browser sends it.
fn web_origin(field: Field<'_>) -> Result<String> {
    let is_bare = |url: &url::Url| {
        url.host_str().is_some_and(|host| !host.contains('*'))
            && url.username().is_empty()
            && matches!(&url[url::Position::BeforePath..], "" | "/")
    };
    match url::Url::parse(field.text()?) {
        Ok(url) if is_bare(&url) => Ok(url[..url::Position::BeforePath].to_owned()),
        _ => Err(field.must_be(r#"exact origins, such as "https://app.example.com""#)),
    }
}

fn host(field: Field<'_>) -> Result<String> {
    let text = field.text()?;
    match text.parse::<http::uri::Authority>() {
        Ok(_) if !text.contains(['*', '@']) => Ok(text.to_ascii_lowercase()),
        _ => Err(field.must_be(r#"exact names with no scheme, such as "mcp.example.com""#)),
    }
}

fn audit(table: &mut Table<'_>) -> Result<AuditConfig> {
    let mut to = AuditConfig::default();
    table.set("enabled", &mut to.enabled, Field::flag)?;
    table.set("values", &mut to.values, Field::flag)?;
    table.set("file_size", &mut to.file_size, |f| size(f, KIB..=TIB))?;
    table.set("files", &mut to.files, |f| f.count(1..=1000))?;
    Ok(to)
}

fn plugins(field: Field<'_>, folder: &Path) -> Result<BTreeMap<PluginName, Arc<PluginConfig>>> {
    let mut plugins = BTreeMap::new();
    for entry in field.entries()? {
        let name: PluginName = entry.key.parse().map_err(|error| entry.fault(error))?;
        let config = entry.table(|table| plugin(table, folder))?;
        if plugins.insert(name.clone(), Arc::new(config)).is_some() {
            return Err(entry.fault(format_args!(
                "this is a second table for the plugin `{name}`: merge the two"
            )));
        }
    }
    Ok(plugins)
}

fn plugin(table: &mut Table<'_>, folder: &Path) -> Result<PluginConfig> {
    let path = |f: Field<'_>| PathGrant::parse(f.text()?, folder).map_err(|why| f.fault(why));
    let mut to = PluginConfig::default();
    table.set("read", &mut to.files.read, |f| f.list(path))?;
    table.set("write", &mut to.files.write, |f| f.list(path))?;
    table.set("hide", &mut to.files.hide, |f| f.list(glob))?;
    table.set("net", &mut to.net, |f| f.list(Field::parse))?;
    table.set("credentials", &mut to.credentials, |f| {
        f.list(|f| f.record(&["net", "header", "query", "basic", "value"]))
    })?;
    to.account = table.get("account", account)?.map(Box::new);
    table.set("client", &mut to.client, client)?;
    table.set("env", &mut to.env, env)?;
    table.set("approve", &mut to.approve, approve)?;
    table.set("disable", &mut to.disable, |f| f.list(Field::string))?;
    table.set("state", &mut to.state, state)?;
    table.set("describe", &mut to.describe, |f| {
        let description = |f: Field<'_>| Ok((f.key.to_owned(), f.string()?));
        f.entries()?.into_iter().map(description).collect()
    })?;
    to.access.plugin = table.get("callers", Callers::read)?;
    for tool in table.get("tools", Field::entries)?.unwrap_or_default() {
        tool.table(|table| {
            to.tools.insert(tool.key.to_owned(), quota(table)?);
            let callers = table.get("callers", Callers::read)?;
            to.access
                .tools
                .extend(callers.map(|callers| (tool.key.to_owned(), callers)));
            Ok(())
        })?;
    }
    Ok(PluginConfig {
        source: table.get("source", Field::string)?,
        pin: Pin::read(table)?,
        tcp_ca: table.get("tcp_ca", |f| match path(f)? {
            PathGrant::Path(file) => Ok(file),
            _ => Err(f.must_be("the path of a PEM file, with no variable")),
        })?,
        timeout: table.get("timeout", duration)?,
        memory: table.get("memory", |f| size(f, MEMORY))?,
        prefix: table.get("prefix", prefix)?,
        cache: table.get("cache", cache)?,
        quota: quota(table)?,
        ..to
    })
}

/// A pattern that could never match is refused: it would hide nothing, and say nothing.
fn glob(field: Field<'_>) -> Result<String> {
    let text = field.text()?;
    if text.is_empty()
        || text.contains("${")
        || text.split('/').any(|part| matches!(part, "." | ".."))
    {
        return Err(field.must_be(r#"patterns such as "**/drafts", with no variable, `.` or `..`"#));
    }
    globset::Glob::new(text).map_err(|error| field.fault(error))?;
    let Some(rest) = text.strip_prefix("~/") else {
        return Ok(text.to_owned());
    };
    let home = user_home().map_err(|why| field.fault(why))?;
    let home = globset::escape(&home.to_string_lossy());
    Ok(format!("{}/{rest}", home.trim_end_matches('/')))
}

fn client(field: Field<'_>) -> Result<ClientGrants> {
    let choices = ClientAccess::ALL.map(|access| (access.name(), access));
    let granted: Vec<_> = field.list(|f| f.one_of(&choices))?;
    Ok(ClientGrants {
        sampling: granted.contains(&ClientAccess::Sampling),
        roots: granted.contains(&ClientAccess::Roots),
    })
}

fn env(field: Field<'_>) -> Result<BTreeMap<String, Template>> {
    let variable = |f: Field<'_>| {
        if f.key.is_empty() || f.key.contains(['=', '\0']) {
            return Err(f.fault(format_args!("{:?} can't name a variable", f.key)));
        }
        Ok((f.key.to_owned(), f.parse()?))
    };
    field.entries()?.into_iter().map(variable).collect()
}

fn approve(field: Field<'_>) -> Result<Approve> {
    const WRITES: &str = Approve::WRITES;
    let mut tools = match field.as_text() {
        Some(WRITES) => [WRITES.to_owned()].into(),
        _ => field.list::<_, std::collections::BTreeSet<_>>(Field::string)?,
    };
    let writes = tools.remove(WRITES);
    Ok(Approve { writes, tools })
}

fn state(field: Field<'_>) -> Result<StateScope> {
    field.one_of(&[
        ("caller", StateScope::Caller),
        ("workspace", StateScope::Workspace),
        ("shared", StateScope::Shared),
    ])
}

fn prefix(field: Field<'_>) -> Result<String> {
    let prefix = field.string()?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    if prefix.len() < 64 && prefix.chars().all(is_allowed) {
        Ok(prefix)
    } else {
        Err(field.must_be("at most 63 ASCII letters, digits, `_` and `-`"))
    }
}
