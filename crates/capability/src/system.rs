//! The parts of WASI that need no grant: streams, clocks, randomness and stdio.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use bytes::Bytes;
use cubby_model::{CallLog, Exceeded};
use wasmtime::Result;
use wasmtime::component::{HasSelf, Linker, Resource, ResourceTable};
use wasmtime_wasi::cli::{StdinStream, StdoutStream, WasiCli, WasiCliCtx, WasiCliCtxView};
use wasmtime_wasi::clocks::{WasiClocks, WasiClocksCtx, WasiClocksCtxView};
use wasmtime_wasi::p2::bindings::{cli, clocks, io, random};
use wasmtime_wasi::p2::pipe::ClosedInputStream;
use wasmtime_wasi::p2::{
    DynInputStream, DynOutputStream, OutputStream, Pollable, StreamError, StreamResult,
};
use wasmtime_wasi::random::{WasiRandom, WasiRandomCtx};

use super::{Capabilities, HasCapabilities};

/// Each part is made when it is first used, which for most calls is never.
#[derive(Default)]
pub(super) struct System {
    cli: Option<WasiCliCtx>,
    clocks: Option<WasiClocksCtx>,
    random: Option<WasiRandomCtx>,
    pub(super) printed: Option<Arc<AtomicU64>>,
    print_limit: u64,
}

impl System {
    pub(super) fn new(print_limit: u64) -> Self {
        Self {
            print_limit,
            ..Self::default()
        }
    }
}

pub(super) fn link<T: HasCapabilities>(linker: &mut Linker<T>) -> Result<()> {
    io::error::add_to_linker::<T, HasSelf<ResourceTable>>(linker, table)?;
    io::poll::add_to_linker::<T, HasSelf<ResourceTable>>(linker, table)?;
    io::streams::add_to_linker::<T, HasSelf<ResourceTable>>(linker, table)?;
    clocks::wall_clock::add_to_linker::<T, WasiClocks>(linker, clocks)?;
    clocks::monotonic_clock::add_to_linker::<T, WasiClocks>(linker, clocks)?;
    random::random::add_to_linker::<T, WasiRandom>(linker, random)?;
    random::insecure::add_to_linker::<T, WasiRandom>(linker, random)?;
    random::insecure_seed::add_to_linker::<T, WasiRandom>(linker, random)?;
    cli::exit::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::stdin::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)?;
    cli::terminal_input::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::terminal_output::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::terminal_stdin::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::terminal_stdout::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::terminal_stderr::add_to_linker::<T, WasiCli>(linker, cli)?;
    cli::stdout::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)?;
    cli::stderr::add_to_linker::<T, HasSelf<Capabilities>>(linker, T::capabilities)
}

fn table<T: HasCapabilities>(holder: &mut T) -> &mut ResourceTable {
    &mut holder.capabilities().table
}

fn clocks<T: HasCapabilities>(holder: &mut T) -> WasiClocksCtxView<'_> {
    let Capabilities { system, table, .. } = holder.capabilities();
    let ctx = system.clocks.get_or_insert_default();
    WasiClocksCtxView { ctx, table }
}

fn random<T: HasCapabilities>(holder: &mut T) -> &mut WasiRandomCtx {
    holder.capabilities().system.random.get_or_insert_default()
}

fn cli<T: HasCapabilities>(holder: &mut T) -> WasiCliCtxView<'_> {
    let Capabilities { system, table, .. } = holder.capabilities();
    let ctx = system.cli.get_or_insert_default();
    WasiCliCtxView { ctx, table }
}

impl Capabilities {
    fn printer(&mut self) -> Result<Resource<DynOutputStream>> {
        let printer: DynOutputStream = Box::new(Printer {
            call_log: self.call.log.clone(),
            printed: self.system.printed.get_or_insert_default().clone(),
            limit: self.system.print_limit,
        });
        Ok(self.table.push(printer)?)
    }
}

impl cli::stdin::Host for Capabilities {
    fn get_stdin(&mut self) -> Result<Resource<DynInputStream>> {
        Ok(self.table.push(match &self.command {
            Some(command) => command.stdin.p2_stream(),
            None => Box::new(ClosedInputStream),
        })?)
    }
}

impl cli::stdout::Host for Capabilities {
    fn get_stdout(&mut self) -> Result<Resource<DynOutputStream>> {
        match &self.command {
            Some(command) => Ok(self.table.push(command.stdout.p2_stream())?),
            None => self.printer(),
        }
    }
}

impl cli::stderr::Host for Capabilities {
    fn get_stderr(&mut self) -> Result<Resource<DynOutputStream>> {
        self.printer()
    }
}

/// Stdout or stderr. Both go to the call's log, and count against one limit.
struct Printer {
    call_log: CallLog,
    printed: Arc<AtomicU64>,
    limit: u64,
}

#[async_trait]
impl Pollable for Printer {
    async fn ready(&mut self) {}
}

impl OutputStream for Printer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let size = bytes.len() as u64;
        if self.printed.fetch_add(size, Ordering::Relaxed) + size > self.limit {
            return Err(StreamError::Trap(Exceeded::Printed(self.limit).into()));
        }
        self.call_log.printed(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}
