//! The grants that follow from how a server was started before, which take no question.

use cubby_convert::Recipe;

use super::Offer;
use super::arguments::Arguments;

impl Offer<'_> {
    /// Grants what `recipe` needs, and the paths and URLs among `args` and the `values` of variables.
    pub fn given(
        &mut self,
        recipe: Option<&Recipe>,
        args: &[String],
        values: &[String],
    ) -> anyhow::Result<()> {
        let arguments = match recipe {
            Some(recipe) => {
                let arguments = self.recipe_arguments(recipe, args)?;
                let grants = self.recipe_grants(recipe, &arguments);
                self.draft.grants.extend(grants);
                self.recipe_variables(recipe);
                arguments
            }
            None => Arguments::new(args, &[]),
        };
        for named in [&arguments, &Arguments::new(values, &[])] {
            for grant in named.grants(self.draft) {
                if !self.draft.grants.contains(&grant) {
                    self.draft.grants.push(grant);
                }
            }
        }
        self.draft.args = Some(arguments.words);
        Ok(())
    }
}
