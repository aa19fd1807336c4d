//! The plugins inside the binary, which `build.rs` makes from `plugins/`.

/// Each plugin's name and component, in the order of their names.
pub static ALL: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// The component of the bundled plugin `name`.
pub fn get(name: &str) -> Option<&'static [u8]> {
    let (_, component) = ALL.iter().find(|(bundled, _)| *bundled == name)?;
    Some(component)
}
