//! Values for an argument that a person is typing.

/// What a `#[complete(function)]` is given.
#[derive(Clone, Debug, Default)]
pub struct Typing {
    /// The argument so far.
    pub typed: String,
    /// The other arguments that already have a value.
    pub chosen: Vec<(String, String)>,
}

impl Typing {
    /// The value already chosen for another argument.
    pub fn chosen(&self, argument: &str) -> Option<&str> {
        let (_, value) = self.chosen.iter().find(|(name, _)| name == argument)?;
        Some(value)
    }

    /// Those of `values` that begin with what was typed, in any letter case.
    pub fn matching(&self, values: impl IntoIterator<Item = impl Into<String>>) -> Vec<String> {
        let typed = self.typed.to_lowercase();
        values
            .into_iter()
            .map(Into::into)
            .filter(|value: &String| value.to_lowercase().starts_with(&typed))
            .collect()
    }
}
