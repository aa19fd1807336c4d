//! Shorter names for tools, as editors and agents put their own prefix before each.

use std::borrow::Cow;

use cubby_catalog::View;
use cubby_model::Digest;

/// Models' APIs take 64 characters, and the longest prefix is `mcp__cubby__`.
const MAX_LEN: usize = 52;
const HEAD: usize = 14;
const DIGEST: usize = 6;

/// A name that is too long gets a digest in place of its middle. Names are ASCII.
pub fn of(name: &str) -> Cow<'_, str> {
    if name.len() <= MAX_LEN {
        return name.into();
    }
    let digest = Digest::of(name.as_bytes());
    let tail = &name[name.len() - (MAX_LEN - HEAD - DIGEST - 2)..];
    format!("{}_{}_{tail}", &name[..HEAD], &digest.hex()[..DIGEST]).into()
}

/// The name of the tool that is listed as `alias`, if no tool has that as its own.
pub fn resolve<'s>(alias: &str, view: View<'s, '_>) -> Option<&'s str> {
    if alias.len() != MAX_LEN || view.tool(alias).is_ok() {
        return None;
    }
    let mut names = view.tools().map(|tool| &*tool.name);
    names.find(|name| of(name) == alias)
}
