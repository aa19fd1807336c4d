//! Takes a URI apart by an RFC 6570 template, which the macro has already parsed.

use percent_encoding::percent_decode_str;

/// A variable in a template, and the literal text that follows it.
pub struct Variable {
    pub name: &'static str,
    /// Written `{+name}`: its value may hold `/`.
    pub reserved: bool,
    pub then: &'static str,
}

pub struct Template {
    pub start: &'static str,
    pub variables: &'static [Variable],
    /// It ends with `{?a,b}`.
    pub query: bool,
}

impl Template {
    /// The decoded value of each variable, if `uri` fits.
    pub fn capture(&self, uri: &str) -> Option<Vec<(String, String)>> {
        let (path, query) = match uri.split_once('?') {
            Some(parts) if self.query => parts,
            _ => (uri, ""),
        };
        let mut rest = path.strip_prefix(self.start)?;
        let mut values = Vec::new();
        for (index, variable) in self.variables.iter().enumerate() {
            let value;
            (value, rest) = if index + 1 == self.variables.len() {
                (rest.strip_suffix(variable.then)?, "")
            } else {
                rest.split_once(variable.then)?
            };
            if value.is_empty() || !variable.reserved && value.contains(['/', '?', '#']) {
                return None;
            }
            values.push((variable.name.to_owned(), decode(value)?));
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            values.push((decode(name)?, decode(value)?));
        }
        rest.is_empty().then_some(values)
    }
}

fn decode(text: &str) -> Option<String> {
    Some(percent_decode_str(text).decode_utf8().ok()?.into_owned())
}
