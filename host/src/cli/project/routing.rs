//! A command that names a project's plugin acts on that project. So every line that cubby prints
//! for a person to run works for those plugins too.

use clap::ArgMatches;
use cubby_config::{Config, Home};
use cubby_model::PluginName;

use crate::cli::output;

const COMMANDS: [&str; 11] = [
    "account", "allow", "disable", "enable", "inspect", "remove", "restore", "revoke", "set",
    "unset", "update",
];

/// The project's home if the command line names only plugins of that, and else the person's.
pub fn home_for(line: &ArgMatches, owner: Home) -> Home {
    project_home(&named_plugins(line), &owner).unwrap_or(owner)
}

fn project_home(names: &[&PluginName], owner: &Home) -> Option<Home> {
    names.first()?;
    let project = super::find(owner)?;
    let home = project.home();
    // A file that does not load has no plugins, and the command itself reports a broken cubby.toml.
    let (shared, own) = (Config::load(&home).ok()?, Config::load(owner).ok()?);
    let own_files = cubby_catalog::names(owner);
    let is_projects = |name: &&PluginName| {
        shared.plugins.contains_key(*name)
            && !own.plugins.contains_key(*name)
            && !own_files.contains(*name)
    };
    names.iter().all(is_projects).then(|| {
        let note = format!("In the project {}:", project.folder.display());
        output::note(output::one_line(&note));
        home
    })
}

fn named_plugins(line: &ArgMatches) -> Vec<&PluginName> {
    let Some((_, args)) = line
        .subcommand()
        .filter(|(name, _)| COMMANDS.contains(name))
    else {
        return Vec::new();
    };
    let args = args.subcommand().map_or(args, |(_, inner)| inner);
    let values = |id| args.try_get_many::<PluginName>(id).ok().flatten();
    let lists = ["plugin", "plugins"].into_iter().filter_map(values);
    lists.flatten().collect()
}
