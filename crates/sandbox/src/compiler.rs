//! Compiles a component in a process of its own, so that the compiler's memory goes back to the
//! system, and a file that crashes or stalls it harms nothing else.
//!
//! The child reads a length and that many bytes, writes the code, and quits if its input closes.

use std::io::{self, Read, Write};
use std::process::{ExitCode, Output, Stdio};
use std::time::Duration;

use bytesize::ByteSize;
use clap::ValueEnum;
use cubby_platform::process::own_program;
use cubby_support::memory::{self, Reservation};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use wasmparser::Parser;

use crate::engine::{self, Layout};
use crate::error::RunError;
use crate::preview1;

/// The hidden subcommand that calls [`serve`].
pub const SUBCOMMAND: &str = "internal-compile";
const TIME_LIMIT: Duration = Duration::from_mins(5);
/// The child's exit code for a file that is at fault itself.
const REJECTED: u8 = 3;
/// Its exit code once it has used more memory than it was allowed.
const OUT_OF_MEMORY: u8 = 4;
const USUAL_MEMORY: u64 = 192 << 20;
const MOST_MEMORY: u64 = 1 << 30;
/// Added to both, for each byte of the file.
const MEMORY_PER_BYTE: u64 = 32;

/// Machine code, straight from the compiler.
pub struct Compiled(Vec<u8>);

impl Compiled {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

pub async fn compile(wasm: &[u8], layout: Layout) -> Result<Compiled, RunError> {
    if Parser::is_core_wasm(wasm) && !preview1::is_command(wasm) {
        return Err(RunError::Rejected(
            "it is a core WebAssembly module, and no WASI command. Build it for the target \
             wasm32-wasip2, or wrap it with `wasm-tools component new`"
                .into(),
        ));
    }
    if !Parser::is_component(wasm) && !Parser::is_core_wasm(wasm) {
        return Err(RunError::Rejected(
            "it is not a WebAssembly component. If it is a download or a copy, make it again"
                .into(),
        ));
    }
    // Reserving the most for every file would have them queue, so only a second try gets that.
    let size = wasm.len() as u64;
    let most = (MOST_MEMORY + MEMORY_PER_BYTE * size).min(memory::limit());
    let usual = (USUAL_MEMORY + MEMORY_PER_BYTE * size).min(most);
    let mut output = run_child(wasm, layout, usual).await?;
    if output.status.code() == Some(OUT_OF_MEMORY.into()) && usual < most {
        output = run_child(wasm, layout, most).await?;
    }
    let message = String::from_utf8_lossy(&output.stderr);
    match output.status.code() {
        Some(0) => Ok(Compiled(output.stdout)),
        Some(code) if code == i32::from(REJECTED) => Err(RunError::Rejected(format!(
            "it is damaged, incomplete or not supported: {message}. Copy or build it again"
        ))),
        Some(code) if code == i32::from(OUT_OF_MEMORY) && most == memory::limit() => {
            Err(RunError::Host(format!(
                "compiling it takes more than {} of memory. The limit is `limits.total_memory` in cubby.toml",
                ByteSize(most)
            )))
        }
        Some(code) if code == i32::from(OUT_OF_MEMORY) => Err(RunError::Rejected(format!(
            "compiling it takes more than {} of memory, which is the fixed limit for its size. Split its largest functions",
            ByteSize(most)
        ))),
        _ => Err(RunError::Host(format!(
            "the compiler failed ({}): {message}",
            output.status
        ))),
    }
}

async fn run_child(wasm: &[u8], layout: Layout, allowance: u64) -> Result<Output, RunError> {
    let mut reservation = Reservation::new(None);
    let run = async {
        reservation.grow(allowance).await;
        let layout = layout.to_possible_value().expect("no layout is hidden");
        let mut child = Command::new(own_program()?)
            .args([SUBCOMMAND, layout.get_name(), &allowance.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()?;
        let mut input = child.stdin.take().expect("stdin is piped");
        input.write_u64_le(wasm.len() as u64).await?;
        input.write_all(wasm).await?;
        child.wait_with_output().await
    };
    tokio::time::timeout(TIME_LIMIT, run)
        .await
        .unwrap_or_else(|elapsed| Err(elapsed.into()))
        .map_err(|error| RunError::Host(format!("the compiler did not finish: {error}")))
}

/// The child's side.
pub fn serve(layout: Layout, allowance: u64) -> anyhow::Result<ExitCode> {
    let mut length = [0; 8];
    io::stdin().read_exact(&mut length)?;
    let mut wasm = vec![0; u64::from_le_bytes(length).try_into()?];
    io::stdin().read_exact(&mut wasm)?;
    std::thread::spawn(|| {
        // The parent has gone, however it died.
        let _ = io::stdin().read(&mut [0]);
        std::process::exit(1);
    });
    // The system's own limits count address space, of which the allocator reserves far more.
    std::thread::spawn(move || {
        while cubby_platform::memory::peak_resident() <= allowance {
            std::thread::sleep(Duration::from_millis(5));
        }
        std::process::exit(OUT_OF_MEMORY.into());
    });
    let engine = engine::for_compiling(layout)?;
    let component = preview1::as_component(wasm);
    match component.and_then(|wasm| Ok(engine.precompile_component(&wasm)?)) {
        Ok(code) => {
            let mut output = io::stdout().lock();
            output.write_all(&code)?;
            output.flush()?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            write!(io::stderr(), "{error:#}")?;
            Ok(REJECTED.into())
        }
    }
}
