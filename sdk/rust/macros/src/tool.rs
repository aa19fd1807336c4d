//! `#[tool]`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Expr, Result};

use crate::{
    function::{Function, Label},
    options::{Options, is_word},
};

pub struct Tool {
    pub name: String,
    /// The struct that its arguments are read into.
    arguments: TokenStream,
    listing: TokenStream,
    arm: TokenStream,
}

impl Tool {
    pub fn new(function: &Function, options: &mut Options) -> Result<Self> {
        let Label {
            name,
            tokens: label,
        } = function.label(options)?;
        let effect = [
            ("reads", quote!(Reads)),
            ("adds", quote!(Adds)),
            ("overwrites", quote!(Overwrites)),
        ]
        .into_iter()
        .find(|(flag, _)| options.flag(flag))
        .map_or(quote!(Overwrites), |(_, effect)| effect);
        let task = task_support(options.value("task"))?;

        let arguments = format_ident!("__{}_arguments", function.ident);
        let value = function.value_type();
        let input_schema = match options.value("input_schema") {
            Some(schema) => quote!(#schema),
            None => quote!(__glue::input_schema::<#arguments>()),
        };
        let output_schema = match options.value("output_schema") {
            Some(schema) => quote!(Some(#schema)),
            None => quote!(<__glue::Returns<#value>>::schema()),
        };
        let fields = function.parameters.iter().map(|parameter| &parameter.ident);
        let call = function.call(fields.map(|field| quote!(_arguments.#field)));
        Ok(Self {
            arguments: arguments_struct(function, &arguments)?,
            listing: quote! {
                __glue::tools::Tool {
                    label: #label,
                    effect: __glue::tools::Effect::#effect,
                    input_schema: #input_schema.to_string(),
                    output_schema: #output_schema.map(|schema| schema.to_string()),
                    task: __glue::tools::TaskSupport::#task,
                }
            },
            arm: quote! {
                #name => {
                    let _arguments: #arguments = __glue::arguments(json)?;
                    <__glue::Returns<#value>>::output(#call).map(Some)
                }
            },
            name,
        })
    }
}

/// Defines `__list_tools` and `__call_tool`, which gives `None` for a name that it does not know.
pub fn expand(tools: &[Tool]) -> TokenStream {
    let arguments = tools.iter().map(|tool| &tool.arguments);
    let listings = tools.iter().map(|tool| &tool.listing);
    let arms = tools.iter().map(|tool| &tool.arm);
    quote! {
        #[allow(unused_imports)]
        use ::cubby_sdk::__glue::{self, Structured as _};

        #(#arguments)*

        pub(crate) fn __list_tools() -> Vec<__glue::tools::Tool> {
            vec![#(#listings),*]
        }

        #[allow(clippy::unit_arg, clippy::match_single_binding)]
        pub(crate) fn __call_tool(name: &str, json: &str) -> ::cubby_sdk::Result<Option<__glue::tools::Output>> {
            match name {
                #(#arms)*
                _ => Ok(None),
            }
        }
    }
}

fn task_support(option: Option<Expr>) -> Result<TokenStream> {
    match option {
        None => Ok(quote!(Never)),
        Some(value) if is_word(&value, "optional") => Ok(quote!(Optional)),
        Some(value) if is_word(&value, "required") => Ok(quote!(Required)),
        Some(value) => Err(Error::new_spanned(
            value,
            "expected `optional` or `required`",
        )),
    }
}

fn arguments_struct(function: &Function, name: &syn::Ident) -> Result<TokenStream> {
    let (mut fields, mut defaults) = (Vec::new(), Vec::new());
    for parameter in &function.parameters {
        if let Some(complete) = &parameter.complete {
            return Err(Error::new_spanned(
                complete,
                "MCP completes the arguments of prompts and templates only",
            ));
        }
        let (ident, ty, forwarded) = (&parameter.ident, &parameter.ty, &parameter.forwarded);
        let (docs, renamed) = (parameter.docs.iter(), parameter.renamed.iter());
        let default = parameter.default.as_ref().map(|value| {
            let getter = format_ident!("default_{}", ident);
            defaults.push(quote!(fn #getter() -> #ty { #value }));
            let path = format!("{name}::{getter}");
            quote!(#[serde(default = #path)])
        });
        fields.push(quote!(#(#[doc = #docs])* #(#[serde(rename = #renamed)])* #(#forwarded)* #default #ident: #ty));
    }
    let forwarded = &function.forwarded;
    Ok(quote! {
        #[derive(__glue::serde::Deserialize, __glue::schemars::JsonSchema)]
        #[serde(crate = "::cubby_sdk::__glue::serde", expecting = "an object")]
        #[schemars(crate = "::cubby_sdk::__glue::schemars")]
        #(#forwarded)*
        #[allow(non_camel_case_types)]
        struct #name { #(#fields),* }

        impl #name { #(#defaults)* }
    })
}
