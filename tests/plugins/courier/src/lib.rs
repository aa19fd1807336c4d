//! The parts of the Rust SDK that native tests can't reach, as they need a real host.

/// Exercises the Rust SDK.
#[cubby_sdk::plugin]
mod courier {
    use std::{
        io::{self, Read},
        time::Duration,
    };

    use cubby_sdk::{Result, http, state};

    /// Posts `size` bytes, and returns the response's text.
    #[tool]
    fn post(
        url: String,
        #[default(0)] size: u32,
        #[default(false)] stream: bool,
        timeout_ms: Option<u64>,
    ) -> Result<String> {
        let mut request = if stream {
            http::post(url).stream(io::repeat(b'x').take(size.into()))
        } else {
            http::post(url).body(vec![b'x'; size as usize])
        };
        if let Some(timeout) = timeout_ms {
            request = request.timeout(Duration::from_millis(timeout));
        }
        request.send()?.error_for_status()?.text()
    }

    /// Counts its calls.
    #[tool]
    fn count() -> Result<u64> {
        state::transaction(|tx| {
            let count = tx.get::<u64>("count")?.unwrap_or(0) + 1;
            tx.set("count", &count)?;
            Ok(count)
        })
    }

    /// Panics.
    #[tool(reads)]
    fn crash(message: String) {
        panic!("{message}");
    }
}
