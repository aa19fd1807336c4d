//! What a plugin can reach. Each module holds one capability: its grant, its link and its refusal.

pub mod bindings;
mod command;
mod context;
mod environment;
pub mod files;
pub mod net;
mod state;
mod system;

use std::sync::Arc;

use cubby_backend::{Call, PluginGrants};
use cubby_config::Limits;
use cubby_model::{CallLog, Effect, Request, Workspace};
use wasmtime::component::{HasSelf, Linker, ResourceTable};

use self::bindings::cubby::plugin::files as contract;
use self::command::CommandState;
pub use self::command::{Allowance, Pipes};
use self::files::p2::FilesView;
use self::files::{FileRules, Files};
use self::net::p2::{HasNet, NetCtx, NetView};
use self::net::{Net, NetRules};

/// A plugin's grants, in the form in which the capabilities check them.
#[derive(Clone)]
pub struct Permissions {
    pub grants: Arc<PluginGrants>,
    files: Arc<FileRules>,
    net: Arc<NetRules>,
}

impl Permissions {
    pub fn new(grants: Arc<PluginGrants>) -> Self {
        let (config, home) = (&grants.config, &grants.home);
        Self {
            files: Arc::new(FileRules::new(&config.files, home).guarding(&grants.linked_plugins)),
            net: Arc::new(NetRules::new(config, home)),
            grants,
        }
    }
}

/// A call as the capabilities keep it.
struct Served {
    grants: Arc<PluginGrants>,
    files: Arc<FileRules>,
    net: Arc<NetRules>,
    request: Request,
    read_only: bool,
}

impl Served {
    fn files(&self, call_log: &CallLog) -> Files {
        Files::new(
            self.files.clone(),
            self.request.workspace.clone(),
            self.request.caller.clone(),
            self.read_only,
            self.grants.limits.file_writes,
            call_log.clone(),
        )
    }

    fn net(&self, call_log: &CallLog) -> Net {
        let Self {
            grants, request, ..
        } = self;
        let accounts = grants.accounts.as_ref();
        Net::new(
            self.net.clone(),
            grants.limits.http_body_size,
            self.read_only,
            call_log.clone(),
        )
        .with_account(accounts.map(|all| all.account(&request.caller)))
    }
}

/// What one instance can reach. The default is nothing. It is large, so it travels in a box.
#[derive(Default)]
pub struct Capabilities {
    /// The handles that the instance holds.
    table: ResourceTable,
    system: system::System,
    /// What stands in for the `env` grant where no request is served.
    listing_variables: Vec<(String, String)>,
    command: Option<Box<CommandState>>,
    call: CallState,
}

/// The part that belongs to the call in hand, and not to the instance: its rights, its log, and
/// what has to be let go when it ends. A command's whole run is one call here.
#[derive(Default)]
struct CallState {
    /// None while a plugin describes itself.
    served: Option<Served>,
    log: CallLog,
    // Each of these two is made at its first use, which most calls never come to.
    files: Option<Box<Files>>,
    net: Option<Box<NetCtx>>,
    locks: state::Locks,
}

impl Capabilities {
    /// Each handle costs the host memory that the plugin's own limit does not count.
    pub const MAX_HANDLES: usize = 10_000;

    pub fn for_call(permissions: &Permissions, call: Call<'_>) -> Box<Self> {
        let read_only = call.effect == Effect::Reads;
        Self::for_request(permissions, call.request.clone(), read_only, call.call_log)
    }

    fn for_request(
        permissions: &Permissions,
        mut request: Request,
        read_only: bool,
        call_log: &CallLog,
    ) -> Box<Self> {
        let Permissions { grants, files, net } = permissions.clone();
        // Whatever else the client has open, a project's plugin works in that project alone.
        if let Some(project) = &grants.home.project {
            request.workspace = Workspace::Roots([project.folder.clone()].into());
        }
        let mut capabilities = Self::for_listing(Vec::new(), &grants.limits, call_log);
        capabilities.call.served = Some(Served {
            grants,
            files,
            net,
            request,
            read_only,
        });
        capabilities
    }

    /// What a plugin has while it describes itself.
    pub fn for_listing(
        variables: Vec<(String, String)>,
        limits: &Limits,
        call_log: &CallLog,
    ) -> Box<Self> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(Self::MAX_HANDLES);
        Box::new(Self {
            table,
            system: system::System::new(limits.printed_size),
            listing_variables: variables,
            command: None,
            call: CallState {
                log: call_log.clone(),
                ..CallState::default()
            },
        })
    }

    /// Does what has to end before the call's reply may leave.
    pub fn sync(&self) -> wasmtime::Result<()> {
        Ok(self
            .call
            .files
            .as_deref()
            .map_or(Ok(()), Files::sync_renames)?)
    }

    /// They give no access once a lock is lost.
    fn files(&mut self) -> FilesView<'_> {
        self.drop_files_if_a_lock_is_lost();
        let granted = || Some(Box::new(self.call.served.as_ref()?.files(&self.call.log)));
        let files = (self.call.files).get_or_insert_with(|| granted().unwrap_or_default());
        if (self.command.as_ref()).is_some_and(|command| command.allowance.take_stale_files()) {
            files.renew();
        }
        FilesView {
            files,
            table: &mut self.table,
        }
    }

    fn net(&mut self) -> NetView<'_> {
        let granted = || Some(self.call.served.as_ref()?.net(&self.call.log));
        NetView {
            ctx: (self.call.net)
                .get_or_insert_with(|| Box::new(granted().unwrap_or_default().into())),
            table: &mut self.table,
        }
    }
}

/// The data of a store whose instances import capabilities.
pub trait HasCapabilities: Send + 'static {
    fn capabilities(&mut self) -> &mut Capabilities;
}

/// Whether cubby defines the package of the interface with this name.
pub fn provides(interface: &str) -> bool {
    let package = interface.split_once('/').map_or("", |(package, _)| package);
    match package.strip_prefix("wasi:") {
        Some("cli" | "clocks" | "config" | "filesystem" | "http" | "io" | "random" | "sockets") => {
            interface.contains("@0.2.")
        }
        Some("tls") => interface.ends_with("@0.2.0-draft"),
        _ => package == "cubby:plugin" && interface.contains("@0.1."),
    }
}

/// Whether the interface with this name is one that only [`link_files_and_net`] defines.
pub fn is_files_or_net(interface: &str) -> bool {
    let packages = [
        "cubby:plugin/files@",
        "wasi:filesystem/",
        "wasi:http/",
        "wasi:sockets/",
        "wasi:tls/",
    ];
    packages
        .iter()
        .any(|package| interface.starts_with(package))
}

/// Defines the few things that nearly every plugin imports.
pub fn link_basics<T: HasCapabilities>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    system::link(linker)?;
    environment::link(linker)?;
    context::link(linker)?;
    state::link(linker)
}

/// Defines the rest, which is far more.
pub fn link_files_and_net<T: HasCapabilities>(linker: &mut Linker<T>) -> wasmtime::Result<()> {
    files::p2::link(linker, |holder| holder.capabilities().files())?;
    contract::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)?;
    net::p2::link(linker)
}

impl contract::Host for Capabilities {
    async fn list_folder(
        &mut self,
        path: String,
        with_sizes: bool,
    ) -> wasmtime::Result<Result<contract::Listing, contract::Error>> {
        let memory = self.call.served.as_ref().map_or(0, |it| it.grants.memory());
        self.files().list_folder(&path, with_sizes, memory).await
    }

    fn real_path(&mut self, path: String) -> wasmtime::Result<Result<String, contract::Error>> {
        Ok(self.files().real_path(&path))
    }
}

impl<T: HasCapabilities> HasNet for T {
    fn net(&mut self) -> NetView<'_> {
        self.capabilities().net()
    }
}
