//! The plugins inside the binary, which `build.rs` makes from `plugins/`.

/// Each plugin's name and component, in the order of their names.
pub static ALL: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The component of the bundled plugin `name`.
pub fn get(name: &str) -> Option<&'static [u8]> {
    let (_, component) = ALL.iter().find(|(bundled, _)| *bundled == name)?;
    Some(component)
}

/// What the bundled plugin `name` says of itself, which otherwise only compiling it would tell.
pub fn description(name: &str) -> &'static str {
    match name {
        "fetch" => "Reads web pages as Markdown.",
        "filesystem" => "Reads, searches and edits files in the folders that you grant.",
        "finance" => "Works out how savings grow.",
        "memory" => "A knowledge graph that lasts from one conversation to the next.",
        "postgres" => "Reads a PostgreSQL database.",
        "search-insights" => {
            "How your sites do in Google Search, and what you plan to do about it."
        }
        "time" => "The time in any time zone.",
        _ => "",
    }
}
