//! A compiled component, linked and ready to be instantiated.

use std::sync::atomic::AtomicBool;

use wasmtime::component::{Component, InstancePre, Linker};

use super::contract::Exports;
use super::instance::Guest;
use super::scheduler::Turns;

pub struct Code {
    pub(super) pre: InstancePre<Guest>,
    pub(super) exports: Exports,
    pub(super) turns: Turns,
    /// False once it is seen to call the host while it starts, which a spare can't do for a caller.
    pub(super) starts_alone: AtomicBool,
}

impl Code {
    pub(super) fn link(linker: &Linker<Guest>, component: &Component) -> Result<Self, String> {
        let pre = linker.instantiate_pre(component).map_err(|error| {
            format!("it imports something that cubby does not provide: {error:#}")
        })?;
        Ok(Self {
            exports: Exports::of(component),
            pre,
            turns: Turns::default(),
            starts_alone: true.into(),
        })
    }
}
