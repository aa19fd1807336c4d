//! From a JWT to its user.

use std::time::Duration;

use cubby_model::User;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Header, Validation, get_current_timestamp};
use serde_json::Value;

use super::discovery::Key;
use super::{Resource, signature};

/// How far the provider's clock may be from this one.
const LEEWAY_SECONDS: u64 = 30;
/// OpenID's own limit.
const MAX_SUBJECT_BYTES: usize = 255;

/// Each message goes on from "The token".
#[derive(Debug, thiserror::Error)]
pub enum InvalidToken {
    #[error("is not a JWT signed by RSA, ES256, ES384 or EdDSA")]
    Format,
    #[error("is not an access token")]
    Type,
    #[error("is not signed by a key of the provider")]
    Signature,
    #[error("has expired")]
    Expired,
    #[error("is not valid yet")]
    NotYetValid,
    #[error("is not from {0}")]
    Issuer(String),
    #[error("is not for the audience {0}")]
    Audience(String),
    #[error("has no valid `{0}`")]
    Claim(String),
    #[error("is bound to a client's key, and so is no bearer token")]
    KeyBound,
}

pub fn header(token: &[u8]) -> Result<Header, InvalidToken> {
    let header = jsonwebtoken::decode_header(token).ok();
    // With a shared secret, whoever can check a token can make one.
    let header = header.filter(|header| header.alg.family() != AlgorithmFamily::Hmac);
    let header = header.ok_or(InvalidToken::Format)?;
    // Providers sign other things too, such as notices of a logout.
    let kind = header.typ.as_deref().unwrap_or("jwt").to_ascii_lowercase();
    match kind.trim_start_matches("application/") {
        "jwt" | "at+jwt" => Ok(header),
        _ => Err(InvalidToken::Type),
    }
}

/// The user, and how long the token has left.
pub fn verify(
    token: &[u8],
    header: &Header,
    keys: &[Key],
    resource: Resource<'_>,
) -> Result<(User, Duration), InvalidToken> {
    // It fails only when it is installed already.
    let _ = signature::RING.install_default();
    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["iss", "aud", "exp", "sub"]);
    validation.set_issuer(&[&resource.settings.issuer]);
    validation.set_audience(&[resource.audience()]);
    (validation.validate_nbf, validation.leeway) = (true, LEEWAY_SECONDS);

    let mut decoded = Err(ErrorKind::InvalidSignature);
    for key in keys.iter().filter(|key| key.fits(header)) {
        decoded = jsonwebtoken::decode::<Value>(token, &key.public, &validation)
            .map_err(|error| error.into_kind());
        if !matches!(decoded, Err(ErrorKind::InvalidSignature)) {
            break;
        }
    }
    let claims = decoded.map_err(|fault| explain(fault, resource))?.claims;
    let expires = claims["exp"].as_f64().unwrap_or_default() as u64;
    let left = expires
        .saturating_add(LEEWAY_SECONDS)
        .saturating_sub(get_current_timestamp());
    let user = user(&claims, &resource.settings.groups_claim)?;
    Ok((user, Duration::from_secs(left)))
}

fn explain(fault: ErrorKind, resource: Resource<'_>) -> InvalidToken {
    match fault {
        ErrorKind::ExpiredSignature => InvalidToken::Expired,
        ErrorKind::ImmatureSignature => InvalidToken::NotYetValid,
        ErrorKind::InvalidIssuer => InvalidToken::Issuer(resource.settings.issuer.clone()),
        ErrorKind::InvalidAudience => InvalidToken::Audience(resource.audience()),
        ErrorKind::MissingRequiredClaim(name) | ErrorKind::InvalidClaimFormat(name) => {
            InvalidToken::Claim(name)
        }
        _ => InvalidToken::Signature,
    }
}

fn user(claims: &Value, groups_claim: &str) -> Result<User, InvalidToken> {
    if claims.get("cnf").is_some() {
        return Err(InvalidToken::KeyBound);
    }
    let is_plain = |subject: &&str| {
        (1..=MAX_SUBJECT_BYTES).contains(&subject.len()) && !subject.contains(char::is_control)
    };
    let subject = claims["sub"].as_str().filter(is_plain);
    let subject = subject.ok_or_else(|| InvalidToken::Claim("sub".into()))?;
    // The claim's own name may have dots, as a URL has.
    let nested = || {
        groups_claim
            .split('.')
            .fold(claims, |outer, key| &outer[key])
    };
    let groups = texts(claims.get(groups_claim).unwrap_or_else(nested));
    let scopes = texts(&claims["scope"]).chain(texts(&claims["scp"]));
    Ok(User::new(
        subject,
        groups.map(String::from).collect(),
        scopes
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect(),
    ))
}

/// Providers give one value as it is, or in a list.
fn texts(claim: &Value) -> impl Iterator<Item = &str> {
    let items = claim.as_array().into_iter().flatten();
    items.chain([claim]).filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn groups_and_scopes_are_read_in_each_providers_form() {
        for (groups_claim, mut claims) in [
            ("groups", json!({"groups": ["a b", 1], "scope": "x y"})),
            ("groups", json!({"groups": "a b", "scp": "x  y"})),
            (
                "realm.roles",
                json!({"realm": {"roles": ["a b"]}, "scp": ["x", "y"]}),
            ),
            (
                "https://a.example/g",
                json!({"https://a.example/g": ["a b"], "scope": ["x", "y"]}),
            ),
        ] {
            claims["sub"] = "first".into();
            let user = user(&claims, groups_claim).unwrap();
            assert_eq!(Vec::from_iter(user.groups), ["a b"], "{claims}");
            assert_eq!(Vec::from_iter(user.scopes), ["x", "y"], "{claims}");
        }
    }
}
