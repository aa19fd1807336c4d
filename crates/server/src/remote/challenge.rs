//! A server's `WWW-Authenticate: Bearer`, as in RFC 6750 and RFC 9728.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;

/// They are shown to a person and to a model.
const MAX_SCOPES: usize = 256;
const MAX_SCOPE_BYTES: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Challenge {
    /// The URL of the document that says where to sign in.
    pub resource_metadata: Option<String>,
    pub scopes: Vec<String>,
    /// Whether the token is good, but does not allow this request.
    pub lacks_scopes: bool,
}

impl Challenge {
    pub fn of(headers: &HeaderMap) -> Self {
        let values = headers.get_all(WWW_AUTHENTICATE).iter();
        let bearer = values
            .filter_map(|value| http_auth::parse_challenges(value.to_str().ok()?).ok())
            .flatten()
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |wanted: &str| {
            let mut all = bearer.iter().flat_map(|bearer| &bearer.params);
            let (_, value) = all.find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        Self {
            resource_metadata: parameter("resource_metadata"),
            scopes: sound_scopes(parameter("scope").unwrap_or_default().split(' ')),
            lacks_scopes: parameter("error").is_some_and(|code| code == "insufficient_scope"),
        }
    }
}

/// Those that are scopes by RFC 6749, within bounds.
pub(super) fn sound_scopes<'a>(scopes: impl Iterator<Item = &'a str>) -> Vec<String> {
    let is_sound = |scope: &&str| {
        (1..=MAX_SCOPE_BYTES).contains(&scope.len())
            && scope
                .chars()
                .all(|c| c.is_ascii_graphic() && !"\"\\".contains(c))
    };
    scopes
        .filter(is_sound)
        .take(MAX_SCOPES)
        .map(str::to_owned)
        .collect()
}
