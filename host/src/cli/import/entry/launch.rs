//! What an entry starts or connects to, whichever client spelt it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::{Entry, Variables};

/// Keys whose work cubby can't take over, each with the reason.
const OBSTACLES: [(&str, &str); 7] = [
    ("/envFile", "it takes variables from an `envFile`"),
    ("/headersHelper", "a program makes its headers"),
    (
        "/authProviderType",
        "the client signs in to it in a way of its own",
    ),
    ("/auth/CLIENT_ID", OWN_CLIENT),
    ("/oauth/clientId", OWN_CLIENT),
    ("/oauth/client_id", OWN_CLIENT),
    ("/remote", "it may run on another machine"),
];
const OWN_CLIENT: &str =
    "it signs in with an OAuth client of its own, which `cubby add` has to be given";

pub enum Launch {
    Program(Program),
    Url {
        url: String,
        headers: BTreeMap<String, String>,
    },
}

pub struct Program {
    /// The command, and then its arguments.
    pub words: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Where it starts. With none, that is in whichever project the client has open.
    pub folder: Option<PathBuf>,
}

impl Launch {
    /// No error quotes the entry, as any part of it may be a key.
    pub fn of(entry: &Entry, variables: &mut Variables<'_>) -> anyhow::Result<Self> {
        let value = &entry.value;
        for (key, reason) in OBSTACLES {
            let is_set = |it: &Value| !it.is_null() && *it != false;
            ensure!(!value.pointer(key).is_some_and(is_set), reason);
        }
        match ["httpUrl", "url", "serverUrl"].map(|key| value[key].as_str()) {
            _ if !value["command"].is_null() => program(entry, variables).map(Self::Program),
            [Some(url), ..] | [_, Some(url), _] | [.., Some(url)] => Ok(Self::Url {
                url: variables.expand(url)?,
                headers: headers(value, variables)?,
            }),
            _ => bail!("it has no command and no URL, so the client or an extension provides it"),
        }
    }
}

fn program(entry: &Entry, variables: &mut Variables<'_>) -> anyhow::Result<Program> {
    let mut value = entry.location.client.usual_form(entry.value.clone());
    // As Zed wrote it at first.
    if value["command"].is_object() {
        value = value["command"].take();
        value["command"] = value["path"].take();
    }
    let mut env = table(&value, "env", variables)?;
    // Codex passes on the variables that are named here, if they are set.
    for name in value["env_vars"].as_array().into_iter().flatten() {
        let name = name.as_str().or(name["name"].as_str()).unwrap_or_default();
        env.extend(variables.get(name).map(|value| (name.to_owned(), value)));
    }
    variables.add_own(&env);

    let command = value["command"]
        .as_str()
        .context("its `command` is not text")?;
    let mut words = match &value["args"] {
        Value::Array(args) if !args.is_empty() => {
            let args = args
                .iter()
                .map(|it| text(it).context("one of its `args` is not text"));
            [Ok(command.to_owned())]
                .into_iter()
                .chain(args)
                .collect::<Result<_, _>>()?
        }
        // Some clients take a whole command line.
        Value::Array(_) | Value::Null => shlex::split(command).unwrap_or(vec![command.to_owned()]),
        _ => bail!("its `args` are not a list"),
    };
    for word in &mut words {
        *word = variables.expand(word)?;
    }
    let cwd = value["cwd"]
        .as_str()
        .map(|it| variables.expand(it))
        .transpose()?;
    let folder = match (&entry.project, cwd) {
        (Some(project), cwd) => Some(project.join(cwd.unwrap_or_default())),
        (None, cwd) => cwd.map(PathBuf::from).filter(|it| it.is_absolute()),
    };
    Ok(Program { words, env, folder })
}

fn headers(
    value: &Value,
    variables: &mut Variables<'_>,
) -> anyhow::Result<BTreeMap<String, String>> {
    let mut headers = table(value, "headers", variables)?;
    // The other keys are Codex's.
    headers.extend(table(value, "http_headers", variables)?);
    for (header, variable) in table(value, "env_http_headers", variables)? {
        headers.insert(header, variables.require(&variable)?);
    }
    if let Some(variable) = value["bearer_token_env_var"].as_str() {
        let token = variables.require(variable)?;
        headers.insert("Authorization".to_owned(), format!("Bearer {token}"));
    }
    Ok(headers)
}

fn table(
    entry: &Value,
    key: &str,
    variables: &mut Variables<'_>,
) -> anyhow::Result<BTreeMap<String, String>> {
    let malformed = || format!("its `{key}` is not a table of texts");
    let fields = match &entry[key] {
        Value::Null => return Ok(BTreeMap::new()),
        table => table.as_object().with_context(malformed)?,
    };
    let field = |(name, value): (&String, &Value)| {
        Ok((
            name.clone(),
            variables.expand(&text(value).with_context(malformed)?)?,
        ))
    };
    fields
        .iter()
        .filter(|(_, it)| !it.is_null())
        .map(field)
        .collect()
}

/// People leave the quotes off numbers and flags.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
