//! The contract as Rust.
//!
//! Each optional interface has a world of its own, so that a plugin exports only what it defines
//! and the host never starts it to ask for an empty list.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks)]

pub use completion_world::exports::cubby::plugin::completions;
pub use file_world::cubby::plugin::files;
pub use prompt_world::exports::cubby::plugin::prompts;
pub use resource_world::exports::cubby::plugin::resources;
pub use tool_world::cubby::plugin::{context, state, types};
pub use tool_world::exports::cubby::plugin::{about, tools};

pub mod tool_world {
    wit_bindgen::generate!({
        path: "wit",
        world: "tool-plugin",
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_tools",
        default_bindings_module: "::cubby_sdk::__glue::tool_world",
    });
}

mod file_world {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package cubby:sdk; world file-plugin { import cubby:plugin/files@0.1.0; }",
        with: { "cubby:plugin/files@0.1.0": generate },
    });
}

pub mod resource_world {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package cubby:sdk; world resource-plugin { export cubby:plugin/resources@0.1.0; }",
        with: { "cubby:plugin/types@0.1.0": crate::bindings::types, "cubby:plugin/resources@0.1.0": generate },
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_resources",
        default_bindings_module: "::cubby_sdk::__glue::resource_world",
    });
}

pub mod prompt_world {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package cubby:sdk; world prompt-plugin { export cubby:plugin/prompts@0.1.0; }",
        with: { "cubby:plugin/types@0.1.0": crate::bindings::types, "cubby:plugin/prompts@0.1.0": generate },
        additional_derives: [PartialEq],
        pub_export_macro: true,
        export_macro_name: "export_prompts",
        default_bindings_module: "::cubby_sdk::__glue::prompt_world",
    });
}

pub mod completion_world {
    wit_bindgen::generate!({
        path: "wit",
        inline: "package cubby:sdk; world completion-plugin { export cubby:plugin/completions@0.1.0; }",
        with: { "cubby:plugin/types@0.1.0": crate::bindings::types, "cubby:plugin/completions@0.1.0": generate },
        pub_export_macro: true,
        export_macro_name: "export_completions",
        default_bindings_module: "::cubby_sdk::__glue::completion_world",
    });
}
