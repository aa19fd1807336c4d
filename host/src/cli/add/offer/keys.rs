//! The keys of a recipe, and those that `--secret` gives in their place.

use cubby_config::Placeholder;
use cubby_convert::{Key, Recipe};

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
        for key in open {
            let question = format!("Give {} the optional {}?", self.draft.plugin, key.variable);
            let is_chosen = chosen.iter().any(|it| it.variable() == key.variable);
            if !is_chosen && (!key.optional || self.consent.confirm(&question)?) {
                chosen.push(SecretFlag::for_variable(&key.variable));
            }
        }
        for flag in &chosen {
            let keys = recipe.keys.iter();
            let mut keys = keys
                .filter(|key| key.variable == flag.variable())
                .peekable();
            if keys.peek().is_none() {
                self.draft.hide_key(flag)?;
            }
            // One key may be good at several hosts, unless the person has named one.
            for key in keys.take(flag.net.as_ref().map_or(usize::MAX, |_| 1)) {
                self.key(key, flag)?;
            }
        }
        Ok(())
    }

    fn key(&mut self, key: &Key, flag: &SecretFlag) -> anyhow::Result<()> {
        if let Some(url) = key.help.as_ref().filter(|_| flag.stored.is_none()) {
            output::note(format_args!("You can get {} at {url}", key.variable));
        }
        if is_visible(key, Some(flag)) {
            self.draft.show_key(flag)?;
            return self.service(self.origin_in(&key.variable));
        }
        let hosted = || self.origin_in(key.net_from.as_ref()?);
        let own = &flag.placeholder;
        let fields = key.fields.iter().filter(|it| !own.fields.contains(it));
        let prefix = if own.prefix.is_empty() {
            &key.prefix
        } else {
            &own.prefix
        };
        self.draft.hide_key(&SecretFlag {
            net: flag.net.clone().or(key.net.clone()).or_else(hosted),
            stored: flag.stored.clone(),
            placeholder: Placeholder {
                variable: key.variable.clone(),
                prefix: prefix.clone(),
                fields: fields.chain(&own.fields).cloned().collect(),
            },
        })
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
