//! A call that takes time and no CPU, as one that waits on a network does.

/// Answers late.
#[cubby_sdk::plugin]
mod wait {
    /// Returns the text after a wait.
    #[tool(reads)]
    fn wait(milliseconds: u64, text: String) -> String {
        std::thread::sleep(std::time::Duration::from_millis(milliseconds));
        text
    }
}
