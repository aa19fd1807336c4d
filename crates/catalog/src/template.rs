//! Whether a URI belongs to an RFC 6570 template. The plugin takes the variables out itself.

use std::sync::OnceLock;

use regex::{Regex, RegexBuilder};

use self::InvalidTemplate::{Malformed, TooLong};

const MAX_TEMPLATE_BYTES: usize = 2048;

#[derive(Debug, thiserror::Error)]
pub enum InvalidTemplate {
    #[error("a template can have {MAX_TEMPLATE_BYTES} bytes at most")]
    TooLong,
    #[error("{0}")]
    Malformed(&'static str),
}

/// Compiled when a URI first begins as the template does.
#[derive(Default)]
pub struct Template(OnceLock<Option<Regex>>);

impl Template {
    pub fn vet(template: &str) -> Result<(), InvalidTemplate> {
        let (head, _) = template.split_once('{').unwrap_or((template, ""));
        if !head.contains(':') {
            return Err(Malformed(
                "it has to start with a fixed scheme, or it would claim every URI",
            ));
        }
        compile(template).map(drop)
    }

    pub fn matches(&self, template: &str, uri: &str) -> bool {
        let (head, _) = template.split_once('{').unwrap_or((template, ""));
        uri.starts_with(head) && {
            let pattern = self.0.get_or_init(|| compile(template).ok());
            pattern
                .as_ref()
                .is_some_and(|pattern| pattern.is_match(uri))
        }
    }
}

fn compile(template: &str) -> Result<Regex, InvalidTemplate> {
    if template.len() > MAX_TEMPLATE_BYTES {
        return Err(TooLong);
    }
    let mut pattern = String::from("^");
    let mut rest = template;
    while let Some((literal, opened)) = rest.split_once('{') {
        let (expression, after) = opened
            .split_once('}')
            .ok_or(Malformed("a `{` is not closed"))?;
        pattern.push_str(&regex::escape(literal));
        let first = expression.chars().next();
        pattern += match first.ok_or(Malformed("`{}` names no variable"))? {
            '+' => ".*",
            '#' => "(#.*)?",
            '/' => "(/[^?#]*)?",
            '.' => r"(\.[^/?#]*)?",
            ';' => "(;[^/?#]*)?",
            '?' => r"(\?[^#]*)?",
            '&' => "(&[^#]*)?",
            _ => "[^/?#]*",
        };
        rest = after;
    }
    pattern.push_str(&regex::escape(rest));
    pattern.push('$');
    let compiled = RegexBuilder::new(&pattern).size_limit(1 << 20).build();
    compiled.map_err(|_| Malformed("it has too many variables"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_matches_what_the_template_can_expand_to() {
        for (template, uri, expected) in [
            ("finance://rates/{country}", "finance://rates/CH", true),
            (
                "finance://rates/{country}",
                "finance://rates/CH/2020",
                false,
            ),
            ("finance://rates/{country}", "other://rates/CH", false),
            ("file:///{+path}", "file:///a/b c.txt", true),
            ("db://{table}/rows{?limit,after}", "db://users/rows", true),
            (
                "db://{table}/rows{?limit,after}",
                "db://users/rows?limit=3&after=9",
                true,
            ),
            ("db://{table}/rows{?limit}", "db://users/rowset", false),
            ("a://x{/parts*}{#at}", "a://x/1/2#top", true),
            ("a://x.y/{id}", "a://xzy/1", false),
            ("a://fixed", "a://fixed", true),
        ] {
            assert_eq!(
                Template::default().matches(template, uri),
                expected,
                "{template} {uri}"
            );
        }
    }

    #[test]
    fn a_malformed_template_is_refused() {
        for template in ["{+all}", "a://{open", "a://{}", &"x".repeat(3000)] {
            assert!(Template::vet(template).is_err(), "{template}");
        }
    }
}
