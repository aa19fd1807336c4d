//! A plugin that breaks each limit of the sandbox on request.

/// Misbehaves.
#[cubby_sdk::plugin]
mod unruly {
    use std::hint::black_box;
    use std::io::Write;
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::time::Duration;

    use cubby_sdk::{Result, context, state};

    /// Loops for ever, holding a lock.
    #[tool(reads)]
    fn spin() -> Result<()> {
        state::lock("busy")?;
        context::log(context::Level::Error, "spinning");
        loop {
            black_box(());
        }
    }

    /// Returns once no call of `spin` runs.
    #[tool(reads)]
    fn rest() -> Result<()> {
        state::lock("busy")
    }

    /// Loops for ever, without calling the host.
    #[tool(reads)]
    fn hog() {
        loop {
            black_box(());
        }
    }

    /// Waits.
    #[tool(reads)]
    fn sleep(ms: u64) {
        std::thread::sleep(Duration::from_millis(ms));
    }

    /// Fills memory.
    #[tool(reads)]
    fn allocate(mib: usize) {
        black_box(vec![1_u8; mib << 20]);
    }

    /// Recurses without end.
    #[tool(reads)]
    fn recurse() -> u64 {
        fn deeper(depth: u64) -> u64 {
            // Nothing here has an address, so it is the machine's stack that fills.
            if depth == u64::MAX {
                0
            } else {
                deeper(depth + 1).rotate_left(1) ^ deeper(depth + 2)
            }
        }
        deeper(std::env::vars().count() as u64)
    }

    /// Panics.
    #[tool(reads)]
    fn panic(message: String) {
        panic!("{message}");
    }

    /// Prints.
    #[tool(reads)]
    fn print(kib: usize) -> Result<()> {
        for _ in 0..kib {
            std::io::stdout().write_all(&[b'\n'; 1024])?;
        }
        Ok(())
    }

    /// Returns much text.
    #[tool(reads)]
    fn gush(kib: usize) -> String {
        "x".repeat(kib << 10)
    }

    /// Counts the calls that this instance has seen.
    #[tool(reads)]
    fn remember() -> String {
        static CALLS: AtomicU32 = AtomicU32::new(0);
        (CALLS.fetch_add(1, Ordering::Relaxed) + 1).to_string()
    }

    /// Lists the environment.
    #[tool(reads)]
    fn environment() -> String {
        format!("{:?}", Vec::from_iter(std::env::vars()))
    }
}
