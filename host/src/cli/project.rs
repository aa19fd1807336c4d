//! `cubby project`, and how other commands find the project that they run in.

mod accept;
mod routing;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, ensure};
use cubby_capability::files::{NoWorkspace, workspace_paths};
use cubby_catalog::Snapshot;
use cubby_config::{Config, Home, Project};
use cubby_model::Workspace;
use cubby_platform::disk;

pub use self::accept::sync;
pub use self::routing::home_for;
use super::ask::Consent;
use super::failure::Hint;
use super::secret_like::is_secret;
use super::{add, installed, output, secret, update};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Install plugins for this project alone, and record them in cubby.project.toml
    Add(Box<add::Args>),
    /// Fetch new versions of this project's plugins, show what changed, and ask
    Update(update::Args),
    /// Store the secrets of this project's plugins, apart from your own
    #[command(subcommand)]
    Secret(secret::Action),
    /// Stop accepting this project's file, and erase its plugins, secrets and state here
    Forget(Consent),
}

impl Action {
    pub async fn run(self, owner: Home) -> anyhow::Result<ExitCode> {
        let project = match find(&owner) {
            Some(project) => project,
            None => at(Path::new("."), &owner)?,
        };
        match self {
            Self::Add(args) => {
                args.run(home_at(&project.folder, &owner)?).await?;
                let file = project.file();
                output::print(format_args!("It is recorded in {}", file.display()))?;
                warn(owner)?;
            }
            Self::Update(args) => return args.run(project.home()).await,
            // This is how a person clears the way for a file that is not accepted yet.
            Self::Secret(action @ secret::Action::Remove { .. }) => action.run(project.home())?,
            Self::Secret(action) => action.run(home_at(&project.folder, &owner)?)?,
            Self::Forget(consent) => forget(&project, &consent)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The nearest folder with a project's file, from the working directory upwards.
pub fn find(owner: &Home) -> Option<Project> {
    let here = env::current_dir().ok()?;
    let has_file = |folder: &&Path| folder.join(Project::FILE).symlink_metadata().is_ok();
    let folder = here.ancestors().find(has_file)?;
    check(folder).ok().map(|()| Project::new(folder, owner))
}

/// The home whose plugins hold for the project in `folder` alone. Any command works on it.
pub fn home_at(folder: &Path, owner: &Home) -> anyhow::Result<Home> {
    let home = at(folder, owner)?.home();
    Config::load(&home)?;
    Ok(home)
}

fn at(folder: &Path, owner: &Home) -> anyhow::Result<Project> {
    let unfit = |folder: &Path| format!("{} can't be a project", folder.display());
    let folder = fs::canonicalize(folder).with_context(|| unfit(folder))?;
    (check(&folder).with_context(|| unfit(&folder))).hint("run this in the project's folder")?;
    Ok(Project::new(&folder, owner))
}

/// A project is its plugins' `${workspace}`, so it can be no folder that that can't be.
fn check(folder: &Path) -> Result<(), NoWorkspace> {
    workspace_paths(&Workspace::Roots([folder.to_owned()].into())).map(drop)
}

/// A warning for each variable of the project's plugins that looks like a key. That is a guess, so
/// it is no reason to refuse the file.
pub fn keys_in_the_open(snapshot: &Snapshot) -> Vec<String> {
    let mut warnings = Vec::new();
    for name in snapshot.project.iter().flat_map(|it| &it.plugins) {
        for (variable, value) in &snapshot.config.plugin(name).env {
            if value.literal().is_some_and(|it| is_secret(variable, &it)) {
                warnings.push(format!(
                    "{variable} of {name} looks like a key, and {} is for others to read. If it is \
                     one, write ${{secret:NAME}} there and run: cubby project secret set NAME",
                    Project::FILE
                ));
            }
        }
    }
    warnings
}

fn warn(owner: Home) -> anyhow::Result<()> {
    let snapshot = installed::open_with_project(owner)?.snapshot();
    let warnings = snapshot.project.iter().flat_map(|it| &it.warnings);
    warnings
        .chain(&keys_in_the_open(&snapshot))
        .for_each(output::warn);
    Ok(())
}

fn forget(project: &Project, consent: &Consent) -> anyhow::Result<()> {
    let (folder, home) = (project.folder.display(), project.home());
    let question = format!("Erase the plugins, secrets and stored state of {folder} for good?");
    ensure!(consent.confirm(&question)?, "nothing was erased");
    let _lock = disk::lock(&home.config_lock())?;
    // First, so that nothing is served from what is half erased.
    disk::remove(&project.acceptance_file())?;
    // A mere cache, which may not be there.
    let _ = fs::remove_dir_all(home.named_cache());
    let private = project.private_folder();
    fs::remove_dir_all(&private).with_context(|| format!("can't erase {}", private.display()))?;
    output::print("Erased. The project's own files are as they were.")
}
