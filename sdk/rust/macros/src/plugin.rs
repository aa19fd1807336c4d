//! Gathers a module's functions, and adds the code that serves them.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Error, ExprArray, Item, ItemFn, ItemMod, Result};

use crate::{
    function::Function,
    options::{Options, docs, optional_text, take_attributes},
    prompt::{self, Prompt},
    resource::{self, Resource},
    tool::{self, Tool},
};

pub fn expand(options: TokenStream, mut module: ItemMod) -> Result<TokenStream> {
    let mut options = Options::parse(options)?;
    let description = docs(&module.attrs).unwrap_or_default();
    let instructions = optional_text(options.value("instructions"));
    let needs = options
        .value("needs")
        .map_or(quote!([]), ToTokens::into_token_stream);
    let sets = options
        .value("tools")
        .map(|sets| syn::parse2::<ExprArray>(sets.into_token_stream()))
        .transpose()?;
    let sets: Vec<_> = sets.into_iter().flat_map(|sets| sets.elems).collect();
    options.finish()?;

    let offer = Offer::gather(&mut module, &["tool", "resource", "resources", "prompt"])?;
    let tools = tool::expand(&offer.tools);
    let resources = (!offer.resources.is_empty() || offer.lister.is_some())
        .then(|| resource::expand(&offer.resources, offer.lister.as_ref()));
    let prompts = (!offer.prompts.is_empty()).then(|| prompt::expand(&offer.prompts));
    let completions = offer.completions();
    let added = quote! {
        /// This plugin, for the functions of `cubby_sdk::testing`.
        #[allow(dead_code)]
        pub struct Plugin;

        #tools

        // Off WebAssembly nothing but tests calls these.
        #[allow(dead_code, unused_variables)]
        const _: () = {
            impl __glue::about::Guest for Plugin {
                fn describe() -> __glue::about::Manifest {
                    __glue::about::Manifest {
                        version: env!("CARGO_PKG_VERSION").into(),
                        description: #description.into(),
                        instructions: #instructions,
                        needs: #needs.into(),
                    }
                }
            }

            impl __glue::tools::Guest for Plugin {
                fn list_tools() -> Vec<__glue::tools::Tool> {
                    [__list_tools(), #(#sets::__list_tools()),*].into_iter().flatten().collect()
                }

                fn call_tool(name: String, json: String) -> ::cubby_sdk::Result<__glue::tools::Output, ::cubby_sdk::Stop> {
                    __glue::serve(|| {
                        #(if let Some(output) = #sets::__call_tool(&name, &json)? {
                            return Ok(output);
                        })*
                        __call_tool(&name, &json)?.ok_or_else(|| __glue::unknown("tool", &name))
                    })
                }
            }

            #[cfg(target_family = "wasm")]
            ::cubby_sdk::__glue::tool_world::export_tools!(Plugin);

            #resources
            #prompts
            #completions
        };
    };
    append(module, added)
}

pub fn expand_tools(mut module: ItemMod) -> Result<TokenStream> {
    let offer = Offer::gather(&mut module, &["tool"])?;
    append(module, tool::expand(&offer.tools))
}

fn append(mut module: ItemMod, added: TokenStream) -> Result<TokenStream> {
    items(&mut module)?.push(Item::Verbatim(added));
    Ok(module.into_token_stream())
}

fn items(module: &mut ItemMod) -> Result<&mut Vec<Item>> {
    match &mut module.content {
        Some((_, items)) => Ok(items),
        None => Err(Error::new_spanned(
            &module.ident,
            "the module's items have to stand here, in braces",
        )),
    }
}

/// What a module serves.
#[derive(Default)]
struct Offer {
    tools: Vec<Tool>,
    resources: Vec<Resource>,
    lister: Option<Function>,
    prompts: Vec<Prompt>,
    /// Each thing so far, as an error would name it.
    taken: HashSet<String>,
}

impl Offer {
    /// Takes the functions that have one of `markers` as an attribute.
    fn gather(module: &mut ItemMod, markers: &[&str]) -> Result<Self> {
        let mut offer = Self::default();
        for item in items(module)? {
            if let Item::Fn(item) = item {
                offer.add(item, markers)?;
            }
        }
        Ok(offer)
    }

    fn add(&mut self, item: &mut ItemFn, markers: &[&str]) -> Result<()> {
        let marker = match &take_attributes(&mut item.attrs, markers)[..] {
            [] => return Ok(()),
            [marker] => marker.clone(),
            [_, second, ..] => {
                return Err(Error::new_spanned(
                    second,
                    "a function is served in one way only",
                ));
            }
        };
        let mut options = Options::of(&marker)?;
        let function = Function::take(item)?;
        let what = match marker.path().require_ident()?.to_string().as_str() {
            "tool" => format!(
                "the tool `{}`",
                self.tools
                    .push_mut(Tool::new(&function, &mut options)?)
                    .name
            ),
            "prompt" => format!(
                "the prompt `{}`",
                self.prompts
                    .push_mut(Prompt::new(&function, &mut options)?)
                    .name
            ),
            "resource" => format!(
                "the resource `{}`",
                self.resources
                    .push_mut(Resource::new(&function, &mut options)?)
                    .uri
            ),
            _ => {
                self.lister = Some(function);
                "`#[resources]`".to_owned()
            }
        };
        if let Some(what) = self.taken.replace(what) {
            return Err(Error::new_spanned(
                marker,
                format!("{what} is defined twice"),
            ));
        }
        options.finish()
    }

    fn completions(&self) -> Option<TokenStream> {
        let of_templates = self
            .resources
            .iter()
            .flat_map(|resource| &resource.completions);
        let arms: Vec<_> = self
            .prompts
            .iter()
            .flat_map(|prompt| &prompt.completions)
            .chain(of_templates)
            .collect();
        (!arms.is_empty()).then(|| {
            quote! {
                impl __glue::completions::Guest for Plugin {
                    fn complete(
                        target: __glue::completions::Target,
                        argument: String,
                        typed: String,
                        chosen: Vec<(String, String)>,
                    ) -> ::cubby_sdk::Result<Vec<String>, ::cubby_sdk::Stop> {
                        let typing = ::cubby_sdk::Typing { typed, chosen };
                        __glue::serve(|| match (&target, argument.as_str()) {
                            #(#arms)*
                            _ => Ok(Vec::new()),
                        })
                    }
                }

                #[cfg(target_family = "wasm")]
                ::cubby_sdk::__glue::completion_world::export_completions!(Plugin);
            }
        })
    }
}
