//! cubby's entry in a client, for a command that relies on it to serve some plugins.

use std::path::PathBuf;

use anyhow::ensure;
use cubby_config::Home;
use cubby_model::PluginName;
use serde_json::Value;

use super::entry::ServeArgs;
use super::project::Project;
use super::{Args, Client, NAME, Settings};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Connection {
    pub client: Client,
    /// The file that has the entry, or would.
    pub file: PathBuf,
    in_project: bool,
}

impl Connection {
    pub fn of_user(client: Client) -> anyhow::Result<Self> {
        Ok(Self {
            client,
            file: client.servers_file()?,
            in_project: false,
        })
    }

    /// That of the project in the working directory. It fails if that file is not safe to write.
    pub fn of_project(client: Client) -> anyhow::Result<Self> {
        Ok(Self {
            client,
            file: Project::here(client)?.file,
            in_project: true,
        })
    }

    pub fn entry(&self) -> anyhow::Result<Option<Value>> {
        Ok(Settings::read(&self.file)?.get(&[self.client.servers_key(), NAME]))
    }

    fn args(&self) -> anyhow::Result<Option<ServeArgs>> {
        ServeArgs::of(&Settings::read(&self.file)?, self.client)
    }

    /// Fails if there is an entry that would not serve the plugins of `home`.
    pub fn check(&self, home: &Home) -> anyhow::Result<()> {
        let (Some(args), Some(entry)) = (self.args()?, self.entry()?) else {
            return Ok(());
        };
        let (client, entry) = (self.client, self.client.usual_form(entry));
        ensure!(
            entry["enabled"] != false && entry["disabled"] != true,
            "cubby itself is turned off in {client}"
        );
        let root = args.get("--home").or(entry["env"]["CUBBY_HOME"].as_str());
        let served = root.map(|it| Home::resolve(Some(it.into()))).transpose()?;
        ensure!(
            served.as_ref().and_then(Home::root) == home.root(),
            "the cubby in {client} serves another home"
        );
        Ok(())
    }

    /// The plugins that the entry is limited to, if it is.
    pub fn only(&self) -> anyhow::Result<Option<Vec<PluginName>>> {
        let args = self.args()?;
        let list = args.as_ref().and_then(|args| args.get("--only"));
        let names = list.map(|list| list.split(',').map(str::parse).collect());
        Ok(names.transpose()?)
    }

    /// Does what `cubby setup` does.
    pub fn set_up(&self, only: Option<Vec<PluginName>>, home: &Home) -> anyhow::Result<()> {
        let args = Args {
            client: self.client,
            project: self.in_project,
            only,
            all: false,
            print: false,
        };
        args.run(home.clone())
    }
}
