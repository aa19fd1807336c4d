//! The grants and secrets that let a plugin do what its entry did.

use cubby_config::{CredentialRule, Grant, Home, PluginConfig, Template};
use cubby_convert::Recipe;

use crate::cli::add::Offer;
use crate::cli::ask::Consent;
use crate::cli::draft::Draft;
use crate::cli::import::destination::Destination;
use crate::cli::import::keys;
use crate::cli::remote::{HeaderFlag, RemoteServer};
use crate::cli::secret_flag::SecretFlag;
use crate::cli::source::Source;

/// They name folders that a server is told of, and has no business reading.
const SURROUNDINGS: [&str; 4] = ["HOME", "TMPDIR", "USERPROFILE", "XDG_CONFIG_HOME"];

/// A value from a client's file is text, and never a reference to one of the person's secrets.
pub fn fill(draft: &mut Draft, destination: &Destination, source: &Source) -> anyhow::Result<()> {
    draft.grants.clone_from(&destination.grants);
    match source {
        Source::RemoteServer(server) => remote(draft, destination, server),
        Source::Server(server) => converted(draft, destination, server.recipe.as_ref()),
        _ => variables(draft, destination, None),
    }
}

fn remote(
    draft: &mut Draft,
    destination: &Destination,
    server: &RemoteServer,
) -> anyhow::Result<()> {
    let origin = &server.url.origin;
    draft.connect(origin.clone());
    for (name, value) in &destination.headers {
        let header: HeaderFlag = format!("{name}: {}", Template::of_text(value)).parse()?;
        draft.send_header(origin, &header)?;
    }
    for (name, key) in &server.keys {
        draft.send_parameter(origin, name, &Template::of_text(key).to_string())?;
    }
    Ok(())
}

fn converted(
    draft: &mut Draft,
    destination: &Destination,
    recipe: Option<&Recipe>,
) -> anyhow::Result<()> {
    variables(draft, destination, recipe)?;
    let settings = draft.grants.iter().filter_map(|grant| match grant {
        Grant::Env(name, value) if !SURROUNDINGS.contains(&name.as_str()) => value.literal(),
        _ => None,
    });
    let places =
        Vec::from_iter(settings.filter(|it| it.starts_with(['/', '~']) || it.contains("://")));
    let mut offer = Offer {
        consent: &Consent { yes: true },
        is_fresh: true,
        draft,
    };
    offer.given(recipe, &destination.args, &places)
}

fn variables(
    draft: &mut Draft,
    destination: &Destination,
    recipe: Option<&Recipe>,
) -> anyhow::Result<()> {
    let known = recipe.map_or(&[][..], |recipe| &recipe.keys);
    let known_key = |name: &str| known.iter().find(|key| key.variable == name);
    let (secrets, settings): (Vec<_>, Vec<_>) =
        destination.env.iter().partition(|(name, value)| {
            (known_key(name).is_some() && !value.is_empty()) || keys::is_key(name, value)
        });
    // These come first, as a key's host may be in one.
    for (name, value) in settings {
        draft
            .grants
            .push(Grant::Env(name.clone(), Template::of_text(value)));
    }
    for (name, value) in secrets {
        let secret = draft.name_for_key(name)?;
        draft.add_secret(secret.clone(), Some(value.clone()));
        let flag = SecretFlag {
            stored: Some(secret),
            ..SecretFlag::for_variable(name)
        };
        // Only a recipe knows where a key is sent, and whether a placeholder will do.
        match known_key(name).filter(|key| key.visible.is_none()) {
            Some(_) => draft.hide_key(&flag, known)?,
            None => draft.show_key(&flag)?,
        }
        if let Some(origin) = draft.origin_in(name) {
            draft.connect(origin);
        }
    }
    Ok(())
}

/// Whether a plugin with `table` is started as `draft` would be, with the same keys. It may have
/// been granted more access.
pub fn is_served_by(table: &PluginConfig, home: &Home, draft: &Draft) -> bool {
    let held = resolved(table.grants(), |it| it.resolve(home).ok());
    let wanted = resolved(draft.grants.clone(), |it| draft.resolve(it));
    let mut values = held
        .iter()
        .filter(|it| matches!(it, Grant::Env(..) | Grant::Credential(_)));
    let is_sent = |it: &HeaderFlag| {
        table
            .headers
            .get(&it.name)
            .is_some_and(|sent| *sent == it.value)
    };
    table.args == draft.args.clone().unwrap_or_default()
        && wanted.iter().all(|grant| held.contains(grant))
        && values.all(|grant| wanted.contains(grant))
        && table.headers.len() == draft.headers.len()
        && draft.headers.iter().all(is_sent)
}

/// With values in the place of references, as one key may be stored under several names.
fn resolved(mut grants: Vec<Grant>, resolve: impl Fn(&Template) -> Option<String>) -> Vec<Grant> {
    for grant in &mut grants {
        if let Grant::Env(_, value) | Grant::Credential(CredentialRule { value, .. }) = grant
            && let Some(text) = resolve(value)
        {
            *value = Template::of_text(&text);
        }
    }
    grants
}
