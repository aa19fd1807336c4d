//! Offering what a server's recipe says that it needs, in one question.

use anyhow::{anyhow, ensure};
use cubby_config::{ClientAccess, Grant};
use cubby_convert::{Folder, Key, Recipe, Setting};
use cubby_model::Access;
use itertools::Itertools;

use super::arguments::{self, Arguments};
use super::keys::key_row;
use super::{Offer, answers};
use crate::cli::failure::Hint;
use crate::cli::secret_flag::SecretFlag;
use crate::cli::{output, report};

impl Offer<'_> {
    pub fn recipe(
        &mut self,
        recipe: &Recipe,
        args: &[String],
        flags: &[SecretFlag],
    ) -> anyhow::Result<()> {
        let mut arguments = self.recipe_arguments(recipe, args)?;
        let is_flagged = |key: &&Key| flags.iter().any(|it| it.variable() == key.variable);
        let is_open = |variable: &str| !self.draft.has_variable(variable);
        let (flagged, mut keys): (Vec<_>, Vec<_>) = recipe.keys.iter().partition(is_flagged);
        keys.retain(|key| is_open(&key.variable) && self.wants(key.optional));
        let mut settings = Vec::from_iter(&recipe.settings);
        settings.retain(|it| is_open(&it.variable) && self.wants(it.optional));
        let mut folders = Vec::from_iter(&recipe.folders);
        folders.retain(|it| !arguments.has(it) && self.wants(it.optional));
        folders.retain(|it| it.variable.as_deref().is_none_or(is_open));

        let grants = self.recipe_grants(recipe, &arguments);
        let rows = (grants
            .iter()
            .map(|it| [report::permission(it), String::new()]))
        .chain(flagged.iter().chain(&keys).map(|key| key_row(key, flags)))
        .chain(settings.iter().map(|setting| setting_row(setting)))
        .chain(folders.iter().map(|folder| folder_row(folder)));
        self.ask_once(rows.collect())?;
        self.draft.grants.extend(grants);
        self.recipe_variables(recipe);
        settings.into_iter().try_for_each(|it| self.setting(it))?;
        for folder in folders {
            self.folder(folder, &mut arguments)?;
        }
        self.draft.args = Some(arguments.words);
        self.keys(recipe, &keys, flags)
    }

    pub(super) fn recipe_variables(&mut self, recipe: &Recipe) {
        for (name, value) in &recipe.env {
            if !self.draft.has_variable(name) {
                let grant = Grant::Env(name.clone(), value.clone());
                self.draft.grants.push(grant);
            }
        }
    }

    /// What is optional is offered only to a person, and only the first time.
    fn wants(&self, is_optional: bool) -> bool {
        !is_optional || (self.is_fresh && self.consent.is_interactive())
    }

    /// Without new `args`, a server that is added again keeps those that it has.
    pub(super) fn recipe_arguments(
        &mut self,
        recipe: &Recipe,
        args: &[String],
    ) -> anyhow::Result<Arguments> {
        let held = &self.draft.held.args;
        let own = match args {
            [] => held.strip_prefix(&*recipe.args).unwrap_or(held),
            _ => args.strip_prefix(&*recipe.args).unwrap_or(args),
        };
        let mut arguments = Arguments::new(own, &recipe.folders);
        arguments.words.splice(..0, recipe.args.iter().cloned());
        for folder in &recipe.folders {
            let variable = folder.variable.as_deref();
            if let Some(path) = variable.and_then(|name| self.draft.value_of(name)) {
                self.pass(folder, &path, &mut arguments)?;
            }
        }
        Ok(arguments)
    }

    /// Those that need no answer, less what is held or settled on the command line.
    pub(super) fn recipe_grants(&self, recipe: &Recipe, arguments: &Arguments) -> Vec<Grant> {
        let held = self.draft.all_grants();
        let is_open = |access: Access| !held.iter().any(|grant| answers(grant, &access));
        let net = recipe.net.iter();
        let net = net.filter(|rule| is_open(Access::Net(rule.to_string())));
        let client = recipe.client.iter().filter(|access| match access {
            ClientAccess::Sampling => is_open(Access::Sampling),
            ClientAccess::Roots => is_open(Access::Roots),
        });
        let urls = recipe.settings.iter().filter(|setting| setting.is_url);
        let services = urls.filter_map(|setting| self.draft.origin_in(&setting.variable));
        let services = services
            .filter(|origin| !self.draft.reaches(origin))
            .unique();
        (net.cloned().map(Grant::Net))
            .chain(services.map(|origin| Grant::Net(origin.into())))
            .chain(client.copied().map(Grant::Client))
            .chain(arguments.grants(self.draft))
            .collect()
    }

    fn ask_once(&self, rows: Vec<[String; 2]>) -> anyhow::Result<()> {
        let plugin = &self.draft.plugin;
        if let Some(section) = output::section(&format!("{plugin} needs to"), rows) {
            output::note(section);
            let question = format!("Let {plugin} do that?");
            ensure!(self.consent.confirm(&question)?, "nothing was added");
        }
        Ok(())
    }

    fn setting(&mut self, setting: &Setting) -> anyhow::Result<()> {
        let Setting { variable, why, .. } = setting;
        let question = format!("{why} ({variable})");
        let flag = format!("--env {variable}=VALUE");
        let Some(value) = self.value(&question, setting.optional, &flag)? else {
            return Ok(());
        };
        self.set_variable(variable, value)?;
        if setting.is_url {
            let origin = self.draft.origin_in(variable);
            let origin = origin.ok_or_else(|| anyhow!("{variable} is not a URL"));
            self.draft.connect(origin.hint("start it with https://")?);
        }
        Ok(())
    }

    fn folder(&mut self, folder: &Folder, arguments: &mut Arguments) -> anyhow::Result<()> {
        let flag = match (&folder.variable, folder.argument.as_deref()) {
            (Some(variable), _) => format!("--env {variable}=PATH"),
            (None, Some("") | None) => "-- PATH".to_owned(),
            (None, Some(flag)) => format!("-- {flag} PATH"),
        };
        let question = format!("{} (a path)", folder.why);
        if let Some(path) = self.value(&question, folder.optional, &flag)? {
            self.pass(folder, &path, arguments)?;
            let grants = arguments.grants(self.draft);
            self.draft.grants.extend(grants);
        }
        Ok(())
    }

    /// Tells the server the path, in full, since it has no working directory.
    fn pass(
        &mut self,
        folder: &Folder,
        path: &str,
        arguments: &mut Arguments,
    ) -> anyhow::Result<()> {
        let path = arguments.push(folder, arguments::absolute(path)?);
        if let Some(variable) = &folder.variable {
            let is_old = |grant: &Grant| grant.variable() == Some(variable);
            self.draft.grants.retain(|grant| !is_old(grant));
            self.set_variable(variable, path)?;
        }
        Ok(())
    }

    /// `flag` is how the command line gives the answer.
    fn value(&self, question: &str, optional: bool, flag: &str) -> anyhow::Result<Option<String>> {
        let ending = if optional { ", or Enter for none" } else { "" };
        let answer = self.consent.choose(&format!("{question}{ending}:"), "")?;
        if answer.is_empty() && !optional {
            return Err(anyhow!("it can't work without this: {question}"))
                .hint(format_args!("add it with {flag}"));
        }
        Ok(Some(answer).filter(|it| !it.is_empty()))
    }
}

fn setting_row(setting: &Setting) -> [String; 2] {
    let verb = if setting.is_url { "connect to" } else { "see" };
    let what = format!("{verb} the {} that you give", setting.variable);
    [what, setting.why.clone()]
}

fn folder_row(folder: &Folder) -> [String; 2] {
    let verb = arguments::verb(folder.access);
    [format!("{verb} a path that you give"), folder.why.clone()]
}
