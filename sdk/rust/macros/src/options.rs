//! What stands between an attribute's parentheses.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Error, Expr, ExprLit, Lit, LitStr, Meta, Result, Token, parse::Parser,
    punctuated::Punctuated,
};

/// Each option is taken out as it is used, so that what is left at the end is a mistake.
pub struct Options {
    given: Vec<Expr>,
    known: Vec<&'static str>,
}

impl Options {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let given = Punctuated::<Expr, Token![,]>::parse_terminated.parse2(tokens)?;
        Ok(Self {
            given: given.into_iter().collect(),
            known: Vec::new(),
        })
    }

    pub fn of(attribute: &Attribute) -> Result<Self> {
        match &attribute.meta {
            Meta::Path(_) => Self::parse(TokenStream::new()),
            meta => Self::parse(meta.require_list()?.tokens.clone()),
        }
    }

    /// A bare word.
    pub fn flag(&mut self, name: &'static str) -> bool {
        self.known.push(name);
        self.take(|option| is_word(option, name).then_some(()))
            .is_some()
    }

    /// `name = value`.
    pub fn value(&mut self, name: &'static str) -> Option<Expr> {
        self.known.push(name);
        self.take(|option| match option {
            Expr::Assign(assign) if is_word(&assign.left, name) => Some((*assign.right).clone()),
            _ => None,
        })
    }

    /// `name = "literal"`.
    pub fn literal(&mut self, name: &'static str) -> Result<Option<LitStr>> {
        self.value(name)
            .map(|value| syn::parse2(value.into_token_stream()))
            .transpose()
    }

    /// A string with no name.
    pub fn unnamed(&mut self, span: Span, expected: &str) -> Result<LitStr> {
        self.take(|option| string(option).cloned())
            .ok_or_else(|| Error::new(span, format!("expected {expected}")))
    }

    pub fn finish(self) -> Result<()> {
        let Some(option) = self.given.first() else {
            return Ok(());
        };
        let message = match self.known.join(", ") {
            known if known.is_empty() => "this attribute takes no options".to_owned(),
            known => format!("unknown or conflicting option; the options are: {known}"),
        };
        Err(Error::new_spanned(option, message))
    }

    fn take<T>(&mut self, read: impl Fn(&Expr) -> Option<T>) -> Option<T> {
        let (index, value) = self
            .given
            .iter()
            .enumerate()
            .find_map(|(index, option)| Some((index, read(option)?)))?;
        self.given.remove(index);
        Some(value)
    }
}

pub fn is_word(expression: &Expr, word: &str) -> bool {
    matches!(expression, Expr::Path(path) if path.path.is_ident(word))
}

pub fn string(expression: &Expr) -> Option<&LitStr> {
    match expression {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text),
        _ => None,
    }
}

/// An `Option<String>` of anything that can be displayed, JSON values included.
pub fn optional_text(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(Some(ToString::to_string(&#value))),
        None => quote!(None),
    }
}

/// The doc comment among `attributes`.
pub fn docs(attributes: &[Attribute]) -> Option<String> {
    let lines: Vec<String> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| string(&attribute.meta.require_name_value().ok()?.value))
        .map(LitStr::value)
        .collect();
    let lines: Vec<&str> = lines
        .iter()
        .map(|line| line.strip_prefix(' ').unwrap_or(line))
        .collect();
    Some(lines.join("\n").trim().to_owned()).filter(|text| !text.is_empty())
}

/// Removes the attributes that have one of `names`, and returns them.
pub fn take_attributes(attributes: &mut Vec<Attribute>, names: &[&str]) -> Vec<Attribute> {
    attributes
        .extract_if(.., |attribute| {
            names.iter().any(|name| attribute.path().is_ident(name))
        })
        .collect()
}
