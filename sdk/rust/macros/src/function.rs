//! What tools, resources and prompts have in common: a function, its parameters and its label.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{
    Attribute, Error, Expr, FnArg, Ident, ItemFn, LitStr, Pat, Result, ReturnType, Type,
    ext::IdentExt, parse_quote,
};

use crate::options::{Options, docs, optional_text, string, take_attributes};

pub struct Function {
    pub ident: Ident,
    pub parameters: Vec<Parameter>,
    /// Its `serde` and `schemars` attributes.
    pub forwarded: Vec<Attribute>,
    docs: Option<String>,
    returns: Type,
}

pub struct Parameter {
    pub ident: Ident,
    pub ty: Type,
    pub docs: Option<String>,
    /// Its `serde` and `schemars` attributes.
    pub forwarded: Vec<Attribute>,
    pub default: Option<Expr>,
    pub complete: Option<Expr>,
    pub renamed: Option<LitStr>,
}

/// The name that something is served under, and the expression of its `Label`.
pub struct Label {
    pub name: String,
    pub tokens: TokenStream,
}

const FORWARDED: &[&str] = &["serde", "schemars"];

impl Function {
    /// Reads `item`, and removes the attributes that mean nothing to the compiler there.
    pub fn take(item: &mut ItemFn) -> Result<Self> {
        let signature = &mut item.sig;
        if signature.asyncness.is_some() || !signature.generics.params.is_empty() {
            return Err(Error::new_spanned(
                &signature.ident,
                "a plugin's function can't be async or generic",
            ));
        }
        Ok(Self {
            ident: signature.ident.clone(),
            parameters: signature
                .inputs
                .iter_mut()
                .map(Parameter::take)
                .collect::<Result<_>>()?,
            forwarded: take_attributes(&mut item.attrs, FORWARDED),
            docs: docs(&item.attrs),
            returns: match &signature.output {
                ReturnType::Default => parse_quote!(()),
                ReturnType::Type(_, ty) => (**ty).clone(),
            },
        })
    }

    pub fn label(&self, options: &mut Options) -> Result<Label> {
        let name = options
            .literal("name")?
            .map_or_else(|| self.ident.unraw().to_string(), |name| name.value());
        let title = optional_text(options.value("title"));
        let description = match options.value("description") {
            None => optional_text(self.docs.as_ref()),
            given => optional_text(given),
        };
        let extra = optional_text(options.value("extra"));
        let tokens = quote! {
            ::cubby_sdk::Label { name: #name.into(), title: #title, description: #description, extra: #extra }
        };
        Ok(Label { name, tokens })
    }

    /// The type of the value that [`Self::call`] gives.
    pub fn value_type(&self) -> TokenStream {
        let returns = &self.returns;
        if self.is_fallible() {
            quote!(<#returns as __glue::Fallible>::Ok)
        } else {
            quote!(#returns)
        }
    }

    /// Calls the function, and passes its error on.
    pub fn call(&self, arguments: impl IntoIterator<Item = TokenStream>) -> TokenStream {
        let (ident, arguments) = (&self.ident, arguments.into_iter());
        let pass_on = self.is_fallible().then(|| quote!(?));
        quote!(self::#ident(#(#arguments),*) #pass_on)
    }

    /// Calls the function with arguments parsed from the name and text pairs in `given`.
    pub fn call_with_texts(&self) -> Result<TokenStream> {
        let mut forwarded = self
            .parameters
            .iter()
            .flat_map(|parameter| &parameter.forwarded)
            .chain(&self.forwarded);
        if let Some(attribute) = forwarded.next() {
            return Err(Error::new_spanned(
                attribute,
                "only tools take this: other arguments are parsed with `FromStr`",
            ));
        }
        Ok(self.call(self.parameters.iter().map(|parameter| {
            let name = parameter.name();
            match &parameter.default {
                Some(default) => {
                    quote!(__glue::optional(&given, #name)?.unwrap_or_else(|| #default))
                }
                None if parameter.is_required() => quote!(__glue::required(&given, #name)?),
                None => quote!(__glue::optional(&given, #name)?),
            }
        })))
    }

    /// The match arms that complete its parameters, where it is the `Target::#kind` called `name`.
    pub fn completions(&self, kind: TokenStream, name: &str) -> Vec<TokenStream> {
        let arm = |parameter: &Parameter| {
            let (complete, argument) = (parameter.complete.as_ref()?, parameter.name());
            Some(quote! {
                (__glue::completions::Target::#kind(name), #argument) if name == #name => #complete(&typing),
            })
        };
        self.parameters.iter().filter_map(arm).collect()
    }

    fn is_fallible(&self) -> bool {
        type_name(&self.returns).is_some_and(|name| name.ends_with("Result"))
    }
}

impl Parameter {
    fn take(input: &mut FnArg) -> Result<Self> {
        let FnArg::Typed(input) = input else {
            return Err(Error::new_spanned(
                input,
                "a plugin's function has no `self`",
            ));
        };
        let Pat::Ident(pattern) = &*input.pat else {
            return Err(Error::new_spanned(
                &input.pat,
                "a parameter needs a plain name: it names the argument",
            ));
        };
        if let Type::Reference(reference) = &*input.ty {
            return Err(Error::new_spanned(
                reference,
                "a parameter has to own its value: use `String` or `Vec`",
            ));
        }
        let mut expression = |name| {
            take_attributes(&mut input.attrs, &[name])
                .first()
                .map(Attribute::parse_args::<Expr>)
                .transpose()
        };
        let default = expression("default")?.map(|value| match string(&value) {
            Some(text) => parse_quote!(#text.into()),
            None => value,
        });
        Ok(Self {
            default,
            complete: expression("complete")?,
            renamed: expression("name")?
                .map(|name| syn::parse2(name.into_token_stream()))
                .transpose()?,
            ident: pattern.ident.clone(),
            ty: (*input.ty).clone(),
            docs: docs(&take_attributes(&mut input.attrs, &["doc"])),
            forwarded: take_attributes(&mut input.attrs, FORWARDED),
        })
    }

    pub fn name(&self) -> String {
        self.renamed
            .as_ref()
            .map_or_else(|| self.ident.unraw().to_string(), LitStr::value)
    }

    pub fn is_required(&self) -> bool {
        self.default.is_none() && type_name(&self.ty).as_deref() != Some("Option")
    }
}

fn type_name(ty: &Type) -> Option<String> {
    match ty {
        Type::Path(ty) => Some(ty.path.segments.last()?.ident.to_token_stream().to_string()),
        _ => None,
    }
}
