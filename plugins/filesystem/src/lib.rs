//! A stand-in for the reference filesystem server.

mod edit;
mod glob;
mod grep;
mod lines;
mod listing;
mod media;
mod paths;
mod read;
mod reply;
mod tools;
mod walk;
mod write;

#[cfg(test)]
#[path = "../../../tests/fuzz/check.rs"]
mod check;
#[cfg(test)]
#[path = "../../../tests/fuzz/checks/filesystem.rs"]
mod fuzz;

/// Reads, searches and edits files in the folders that you grant.
#[cubby_sdk::plugin(
    tools = [crate::tools::reading, crate::tools::browsing, crate::tools::writing],
    needs = [
        Need::read_files("to read, list and search them"),
        Need::write_files("to write, edit and move them").optional(),
    ],
)]
mod filesystem {
    use cubby_sdk::Need;
}
