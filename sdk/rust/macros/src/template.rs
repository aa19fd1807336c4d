//! The part of RFC 6570 that can be read backwards: `{name}`, `{+name}` and a final `{?a,b}`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

#[derive(Debug, Default, PartialEq)]
pub struct Template {
    start: String,
    variables: Vec<Variable>,
    query: Vec<String>,
}

#[derive(Debug, PartialEq)]
struct Variable {
    name: String,
    reserved: bool,
    then: String,
}

impl Template {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let mut pieces = text.split('{').peekable();
        let mut template = Self {
            start: pieces.next().unwrap_or_default().to_owned(),
            ..Self::default()
        };
        while let Some(piece) = pieces.next() {
            let (expression, then) = piece.split_once('}').ok_or("a `{` is never closed")?;
            let next = pieces.peek();
            if let Some(names) = expression.strip_prefix('?') {
                if !then.is_empty() || next.is_some() {
                    return Err("`{?…}` has to end the template");
                }
                template.query = names.split(',').map(Into::into).collect();
            } else if then.is_empty() && next.is_some_and(|next| !next.starts_with('?')) {
                return Err("two variables need some text between them");
            } else {
                let name = expression.strip_prefix('+').unwrap_or(expression);
                template.variables.push(Variable {
                    name: name.to_owned(),
                    reserved: name != expression,
                    then: then.to_owned(),
                });
            }
        }
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if !template.names().all(is_name) {
            return Err("a template may hold `{name}`, `{+name}` and `{?a,b}`");
        }
        Ok(template)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables
            .iter()
            .map(|variable| &variable.name)
            .chain(&self.query)
            .map(String::as_str)
    }
}

impl ToTokens for Template {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let (start, query) = (&self.start, !self.query.is_empty());
        let variables = self.variables.iter().map(
            |Variable {
                 name,
                 reserved,
                 then,
             }| quote!(__glue::Variable { name: #name, reserved: #reserved, then: #then }),
        );
        tokens.extend(quote!((__glue::Template { start: #start, variables: &[#(#variables),*], query: #query })));
    }
}

#[cfg(test)]
mod tests {
    use super::Template;

    #[test]
    fn finds_every_variable() {
        let template = Template::parse("x://{user}/{+path}{?from,to}").unwrap();
        assert_eq!(
            template.names().collect::<Vec<_>>(),
            ["user", "path", "from", "to"]
        );
    }

    #[test]
    fn refuses_what_cannot_be_matched() {
        for text in [
            "x://{a",
            "x://{a}{b}",
            "x://{?a}/b",
            "x://{#a}",
            "x://{a*}",
            "x://{}",
        ] {
            assert!(Template::parse(text).is_err(), "{text}");
        }
    }
}
