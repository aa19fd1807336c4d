//! Names for new secrets.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use cubby_config::{Config, Home, SecretName, Secrets};

/// Every secret that is stored, referred to or in a draft. None is reused unasked: it is for another host.
#[derive(Clone)]
pub struct TakenNames(Rc<RefCell<BTreeSet<SecretName>>>);

impl TakenNames {
    pub fn read(config: &Config, home: &Home) -> anyhow::Result<Self> {
        let mut taken = config.secrets();
        taken.extend(Secrets::of(home).names()?);
        Ok(Self(Rc::new(taken.into())))
    }

    pub fn claim(&self, base: &str) -> anyhow::Result<SecretName> {
        let mut name: SecretName = base.parse()?;
        let mut copy = 1;
        while !self.0.borrow_mut().insert(name.clone()) {
            copy += 1;
            name = format!("{base}-{copy}").parse()?;
        }
        Ok(name)
    }
}
