//! The attributes of `cubby-sdk`. Use them through that crate.

mod function;
mod options;
mod plugin;
mod prompt;
mod resource;
mod template;
mod tool;

use proc_macro::TokenStream;
use syn::{ItemMod, parse_macro_input};

/// Makes a module a plugin. Its doc comment is the description.
///
/// Options: `instructions = "…"`, `needs = [Need::…]`, and `tools = [path]` for [`macro@tools`] modules.
///
/// | on a function | makes it | options |
/// |---|---|---|
/// | `#[tool]` | a tool | `reads`, `adds` or `overwrites` (the default); `task = optional` or `required`; `input_schema`, `output_schema` |
/// | `#[resource("uri")]` | a resource, or with `{variables}` a template | `mime_type` |
/// | `#[resources]` | the list of resources that come and go: `fn(Option<String>) -> Page` | |
/// | `#[prompt]` | a prompt | |
///
/// Tools, resources and prompts also take `name`, `title`, `description` and `extra`.
///
/// | on a parameter | of | does |
/// |---|---|---|
/// | a doc comment | a tool or prompt | describes it |
/// | `#[default(value)]` | any | makes it optional |
/// | `#[name("argument")]` | any | serves it under another name |
/// | `#[serde(…)]`, `#[schemars(…)]` | a tool | as on a field; on the function, as on a struct |
/// | `#[complete(function)]` | a prompt or template | names a `fn(&Typing) -> Result<Vec<String>>` |
#[proc_macro_attribute]
pub fn plugin(options: TokenStream, module: TokenStream) -> TokenStream {
    let module = parse_macro_input!(module as ItemMod);
    plugin::expand(options.into(), module)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}

/// Makes a module a set of `#[tool]` functions, for a plugin too large for one file.
/// Name it in `#[plugin(tools = [path])]`.
#[proc_macro_attribute]
pub fn tools(options: TokenStream, module: TokenStream) -> TokenStream {
    parse_macro_input!(options as syn::parse::Nothing);
    let module = parse_macro_input!(module as ItemMod);
    plugin::expand_tools(module)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
