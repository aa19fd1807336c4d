//! What `list`, `inspect` and `add` say of a plugin. The field names are the `--json` format.

use std::borrow::Cow;

use cubby_catalog::{Failure, Plugin, Snapshot};
use cubby_config::{ClientAccess, Grant, PluginConfig, SecretName, Template};
use cubby_gate::needs;
use cubby_model::{Access, Effect, Json, Label, Link, Listing, Need, PluginName, PromptArgument};
use serde::Serialize;

use super::remote::ChangeReport;
use super::{installed, output, service_url};

#[derive(Serialize)]
pub struct Report<'a> {
    pub name: &'a PluginName,
    pub version: String,
    pub description: &'a str,
    pub file: Cow<'a, str>,
    /// The folder of the project that it belongs to.
    pub project: Option<Cow<'a, str>>,
    pub source: Option<&'a str>,
    /// The name of the package that it was converted from.
    pub package: Option<String>,
    pub digest: &'a str,
    pub args: Vec<&'a str>,
    pub tools: Vec<ToolReport<'a>>,
    /// What the definitions of those tools take of a model's context.
    pub definition_bytes: usize,
    pub prompts: Vec<PromptReport<'a>>,
    pub templates: Vec<TemplateReport<'a>>,
    pub has_resources: bool,
    pub needs: Vec<NeedReport<'a>>,
    pub grants: Vec<GrantReport>,
    pub hide: &'a [String],
    pub disabled: Vec<&'a String>,
    pub unserved: &'a [String],
    /// There if a remote server's tools have changed since a person last accepted them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub changes: Option<ChangeReport>,
}

#[derive(Serialize)]
pub struct ToolReport<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub effect: Effect,
    pub needs_approval: bool,
    pub input_schema: &'a Json,
    pub output_schema: Option<&'a Json>,
}

#[derive(Serialize)]
pub struct PromptReport<'a> {
    pub name: &'a str,
    pub description: &'a str,
    pub arguments: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct TemplateReport<'a> {
    pub uri: &'a str,
    pub description: &'a str,
}

#[derive(Serialize)]
pub struct NeedReport<'a> {
    #[serde(flatten)]
    pub need: &'a Need,
    /// In words that go on from "it may".
    pub summary: String,
    pub met: bool,
    /// The command that would meet it.
    pub allow: Option<String>,
}

#[derive(Serialize)]
pub struct GrantReport {
    pub key: &'static str,
    pub subject: String,
    /// The secrets that it refers to, by name.
    pub secrets: Vec<SecretName>,
}

#[derive(Serialize)]
pub struct FailureReport<'a> {
    pub name: Option<&'a PluginName>,
    pub file: Cow<'a, str>,
    pub reason: &'a str,
}

impl<'a> Report<'a> {
    pub fn new(plugin: &'a Plugin, snapshot: &'a Snapshot) -> Self {
        let (listing, config) = (&*plugin.listing, &*plugin.config);
        let home = plugin.home();
        let is_own = |owner: &Plugin| owner.name == plugin.name;
        let tools = snapshot.tools().filter(|it| is_own(&it.plugin));
        let tools = tools.map(|served| ToolReport {
            name: &served.name,
            description: description(&served.tool().label),
            effect: served.tool().effect,
            needs_approval: served.needs_approval,
            input_schema: &served.tool().input_schema,
            output_schema: served.tool().output_schema.as_ref(),
        });
        let prompts = snapshot.prompts().filter(|it| is_own(&it.plugin));
        let argument = |argument: &'a PromptArgument| argument.label.name.as_str();
        let prompts = prompts.map(|served| PromptReport {
            name: &served.name,
            description: description(&served.prompt().label),
            arguments: served.prompt().arguments.iter().map(argument).collect(),
        });
        let template = |link: &'a Link| TemplateReport {
            uri: &link.uri,
            description: description(&link.label),
        };
        let lock = installed::lock(home, &plugin.name, config).map(|file| file.lock);
        let (package, version) = lock.map(|lock| (lock.name, lock.version)).unzip();
        Self {
            name: &plugin.name,
            version: version.unwrap_or_else(|| listing.manifest.version.clone()),
            description: &listing.manifest.description,
            file: plugin.file.to_string_lossy(),
            project: home.project.as_ref().map(|it| it.folder.to_string_lossy()),
            source: config.source.as_deref(),
            package,
            digest: &plugin.digest,
            args: arguments(config),
            tools: tools.collect(),
            definition_bytes: cubby_protocol::definition_bytes(snapshot, &plugin.name),
            prompts: prompts.collect(),
            templates: listing.templates.iter().map(template).collect(),
            has_resources: listing.has_resources,
            needs: NeedReport::all(&plugin.name, &listing.manifest.needs, config),
            grants: config.grants().iter().map(GrantReport::new).collect(),
            hide: &config.files.hide,
            disabled: config.disable.iter().collect(),
            unserved: &listing.unserved,
            changes: ChangeReport::of(plugin, home),
        }
    }

    pub fn offers(&self) -> String {
        offers(self.tools.len(), self.prompts.len(), self.has_resources)
    }
}

impl<'a> NeedReport<'a> {
    pub fn all(plugin: &PluginName, needs: &'a [Need], config: &PluginConfig) -> Vec<Self> {
        let report = |need: &'a Need| {
            let met = needs::is_met(&need.access, config);
            let allow = needs::line(plugin, &need.access).filter(|_| !met);
            let summary = access(&need.access);
            Self {
                need,
                summary,
                met,
                allow,
            }
        };
        needs.iter().map(report).collect()
    }

    pub fn is_missing(&self) -> bool {
        !self.met && !self.need.optional
    }

    /// Columns: whether it is granted, what it is, and the plugin's reason.
    pub fn row(&self) -> [String; 3] {
        let state = match (self.met, self.need.optional) {
            (true, _) => "granted",
            (false, true) => "optional",
            (false, false) => "MISSING",
        };
        [state, &self.summary, &self.need.why].map(String::from)
    }
}

impl GrantReport {
    fn new(grant: &Grant) -> Self {
        Self {
            key: grant.key(),
            subject: grant.subject(),
            secrets: grant.secrets().cloned().collect(),
        }
    }
}

impl<'a> FailureReport<'a> {
    pub fn new(failure: &'a Failure) -> Self {
        Self {
            name: failure.name.as_ref(),
            file: failure.file.to_string_lossy(),
            reason: &failure.reason,
        }
    }

    pub fn sentence(&self) -> String {
        let file = output::one_line(&self.file);
        format!("{file} did not load: {}", self.reason)
    }
}

/// Rows of a plugin's grants, with the secrets and the server's variables that each hands on.
pub fn holdings(config: &PluginConfig) -> Vec<[String; 2]> {
    let row = |grant: &Grant| {
        let subject = with_references(&grant.subject(), grant.values());
        [grant.key().to_owned(), subject]
    };
    config.grants().iter().map(row).collect()
}

/// A server's arguments, but for those with a password.
pub fn arguments(config: &PluginConfig) -> Vec<&str> {
    let args = config.args.iter();
    args.map(|arg| match service_url::has_password(arg) {
        true => "(a URL with a password)",
        false => arg,
    })
    .collect()
}

/// As `cubby.toml` has a list, unless it is empty.
pub fn quoted(items: &[&str]) -> Option<String> {
    (!items.is_empty()).then(|| format!("{items:?}"))
}

/// `subject`, and what `values` refer to. Their own text is left out, as that may be a password.
pub fn with_references<'a>(
    subject: &str,
    values: impl IntoIterator<Item = &'a Template>,
) -> String {
    let values = Vec::from_iter(values);
    let secrets = values.iter().flat_map(|it| it.secrets());
    let secrets = secrets.map(|name| format!("${{secret:{name}}}"));
    let variables = values.iter().flat_map(|it| it.variables());
    let variables = variables.map(|name| format!("${{env:{name}}}"));
    match output::list(secrets.chain(variables)).as_str() {
        "" => subject.to_owned(),
        references => format!("{subject}, with {references}"),
    }
}

/// Goes on from "it may".
pub fn access(access: &Access) -> String {
    match access {
        Access::ReadFiles => "read files".to_owned(),
        Access::WriteFiles => "read and change files".to_owned(),
        Access::Net(net) if net == "*" => "connect to any public address".to_owned(),
        Access::Net(net) => needs::use_of_net(net),
        Access::Env(name) => format!("see the variable {name}"),
        Access::Credential(credential) => format!("sign in to {}", credential.net),
        Access::Sampling => "use the client's model".to_owned(),
        Access::Roots => "learn which folders the client has open".to_owned(),
        Access::Other(_) => "have access of a kind that this cubby does not know".to_owned(),
    }
}

/// Goes on from "it may".
pub fn permission(grant: &Grant) -> String {
    match grant {
        Grant::Read(path) => format!("read {path}"),
        Grant::Write(path) => format!("read and change {path}"),
        Grant::Net(rule) => access(&Access::Net(rule.to_string())),
        Grant::Client(ClientAccess::Sampling) => access(&Access::Sampling),
        Grant::Client(ClientAccess::Roots) => access(&Access::Roots),
        _ => format!("hold {grant}"),
    }
}

/// All that `listing` has, whether or not each name can be served.
pub fn offers_of(listing: &Listing) -> String {
    let (tools, prompts) = (listing.tools.len(), listing.prompts.len());
    offers(tools, prompts, listing.has_resources)
}

/// Such as "2 tools, 1 prompt".
pub fn offers(tools: usize, prompts: usize, has_resources: bool) -> String {
    let counts = [(tools, "tool"), (prompts, "prompt")].into_iter();
    let counts = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(count, noun));
    let resources = has_resources.then(|| "resources".to_owned());
    or_nothing(output::list(counts.chain(resources)))
}

pub fn counted(count: usize, noun: &str) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

pub fn or_nothing(list: String) -> String {
    if list.is_empty() {
        "nothing".into()
    } else {
        list
    }
}

fn description(label: &Label) -> &str {
    label.description.as_deref().unwrap_or_default()
}
