//! The `env` grant, as `wasi:cli/environment` and as `wasi:config`.

use cubby_model::Refusal;
use wasmtime::component::{ComponentType, HasSelf, Linker, Lower};
use wasmtime::{Result, StoreContextMut};
use wasmtime_wasi::p2::bindings::cli::environment;

use super::{Capabilities, HasCapabilities, Served};

impl Capabilities {
    /// Resolved when the plugin asks, so that a changed secret takes effect. The host's own
    /// variables are never among them.
    fn variables(&self) -> Vec<(String, String)> {
        let Some(Served { grants, .. }) = &self.call.served else {
            return self.listing_variables.clone();
        };
        let mut variables = Vec::new();
        for (name, template) in &grants.config.env {
            match template.resolve(&grants.home) {
                Ok(value) => variables.push((name.clone(), value)),
                Err(why) => {
                    let refusal =
                        Refusal::never(format!("read the variable {name}"), why.to_string());
                    self.call.log.refused_lookup(refusal);
                }
            }
        }
        for placeholder in grants.config.placeholders() {
            variables.retain(|(name, _)| *name != placeholder.variable);
            variables.push((placeholder.variable.clone(), placeholder.text()));
        }
        variables
    }
}

impl environment::Host for Capabilities {
    fn get_environment(&mut self) -> Result<Vec<(String, String)>> {
        Ok(self.variables())
    }

    fn get_arguments(&mut self) -> Result<Vec<String>> {
        let Some(Served { grants, .. }) = self.command.as_ref().and(self.call.served.as_ref())
        else {
            return Ok(Vec::new());
        };
        Ok([&[grants.plugin.to_string()], &grants.config.args[..]].concat())
    }

    fn initial_cwd(&mut self) -> Result<Option<String>> {
        Ok(None)
    }
}

/// `wasi:config`'s error. Its shape is needed to link, but a lookup here can't fail.
#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code)]
enum ConfigError {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

pub(super) fn link<T: HasCapabilities>(linker: &mut Linker<T>) -> Result<()> {
    environment::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)?;
    // Pre-release versions match by their exact name only.
    for name in [
        "wasi:config/store@0.2.0-draft",
        "wasi:config/store@0.2.0-rc.1",
        "wasi:config/runtime@0.2.0-draft",
    ] {
        let mut config = linker.instance(name)?;
        config.func_wrap(
            "get",
            |mut store: StoreContextMut<'_, T>, (key,): (String,)| {
                let mut variables = store.data_mut().capabilities().variables().into_iter();
                let value = variables.find_map(|(name, value)| (name == key).then_some(value));
                Ok((Ok::<_, ConfigError>(value),))
            },
        )?;
        config.func_wrap("get-all", |mut store: StoreContextMut<'_, T>, (): ()| {
            Ok((Ok::<_, ConfigError>(
                store.data_mut().capabilities().variables(),
            ),))
        })?;
    }
    Ok(())
}
