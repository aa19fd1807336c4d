//! The keys of a recipe, and those that `--secret` gives in their place.

use cubby_convert::{Key, Recipe};
use itertools::Itertools;

use super::Offer;
use crate::cli::output;
use crate::cli::secret_flag::SecretFlag;

impl Offer<'_> {
    /// `open` are those that neither the plugin nor `flags` have.
    pub(super) fn keys(
        &mut self,
        recipe: &Recipe,
        open: &[&Key],
        flags: &[SecretFlag],
    ) -> anyhow::Result<()> {
        let mut chosen = flags.to_vec();
        for key in open.iter().unique_by(|key| &key.variable) {
            let question = format!("Give {} the optional {}?", self.draft.plugin, key.variable);
            if !key.optional || self.consent.confirm(&question)? {
                chosen.push(SecretFlag::for_variable(&key.variable));
            }
        }
        chosen
            .iter()
            .try_for_each(|flag| self.key(flag, &recipe.keys))
    }

    fn key(&mut self, flag: &SecretFlag, recipe: &[Key]) -> anyhow::Result<()> {
        let variable = flag.variable();
        let key = recipe.iter().find(|key| key.variable == variable);
        if let Some(url) = key.and_then(|key| key.help.as_ref())
            && flag.stored.is_none()
        {
            output::note(format_args!("You can get {variable} at {url}"));
        }
        if !key.is_some_and(|key| is_visible(key, Some(flag))) {
            return self.draft.hide_key(flag, recipe);
        }
        self.draft.show_key(flag)?;
        self.service(self.draft.origin_in(variable))
    }
}

/// Whoever names a host wants a placeholder.
fn is_visible(key: &Key, flag: Option<&SecretFlag>) -> bool {
    key.visible.is_some() && flag.is_none_or(|flag| flag.net.is_none())
}

pub fn key_row(key: &Key, flags: &[SecretFlag]) -> [String; 2] {
    let variable = &key.variable;
    let flag = flags.iter().find(|flag| flag.variable() == variable);
    let optional = if key.optional && flag.is_none() {
        ", if you give one"
    } else {
        ""
    };
    if let Some(why) = key.visible.as_ref().filter(|_| is_visible(key, flag)) {
        return [format!("SEE your {variable}{optional}"), why.clone()];
    }
    let net = flag.and_then(|flag| flag.net.as_ref()).or(key.net.as_ref());
    let place = net.map(ToString::to_string).or(key.net_from.clone());
    let what = format!("use your {variable} at {}", place.unwrap_or_default());
    [what + optional, "It sees only a placeholder.".to_owned()]
}
