//! The smallest plugin, and the one that the benchmark calls.

/// Returns what it is given.
#[cubby_sdk::plugin]
mod echo {
    /// Returns the text unchanged.
    #[tool(reads)]
    fn echo(
        /// The text to return.
        text: String,
    ) -> String {
        text
    }
}
