//! Pulling from and pushing to an OCI registry.

mod artifact;
mod login;
mod reference;
mod session;

use anyhow::{Context, ensure};
use bytes::Bytes;
use cubby_model::Digest;
use cubby_support::web;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use reqwest::{Method, RequestBuilder};

pub use reference::{Reference, SCHEME};

use self::artifact::{MANIFEST_TYPE, Manifest};
use self::session::{Purpose, Session};
use super::{FetchOptions, Package, http};

/// What the distribution specification expects a registry to take.
const MAX_MANIFEST_BYTES: usize = 4 << 20;

pub(super) async fn pull(
    reference: &Reference,
    options: FetchOptions<'_>,
) -> anyhow::Result<Package> {
    let mut session = Session::open(reference, Purpose::Pull).await?;
    let (digest, signature) = match options.digest {
        // A blob stays where it is when its tag moves on.
        Some(digest) if !options.wants_signature => (digest.clone(), None),
        _ => {
            let manifest = pull_manifest(&mut session, reference).await?;
            let layer = manifest.component()?;
            http::check_size(layer.size, options)?;
            (layer.digest.clone(), manifest.signature())
        }
    };
    let path = format!("blobs/{digest}");
    let response = session.send(Method::GET, &path, |request| request).await?;
    let component = http::download(response, options).await?;
    check(&component, &digest)?;
    Ok(Package {
        component,
        signature,
    })
}

async fn pull_manifest(session: &mut Session, reference: &Reference) -> anyhow::Result<Manifest> {
    let accept = |request: RequestBuilder| request.header(ACCEPT, MANIFEST_TYPE);
    let path = reference.manifest_path();
    let response = session.send(Method::GET, &path, accept).await?;
    let json = web::body(response, MAX_MANIFEST_BYTES).await;
    let json = json.context("can't read its manifest")?;
    if let Some(digest) = &reference.digest {
        check(&json, digest)?;
    }
    serde_json::from_slice(&json).context("it is not a Wasm artifact")
}

fn check(bytes: &[u8], asked_for: &Digest) -> anyhow::Result<()> {
    let sent = Digest::of(bytes);
    ensure!(
        sent == *asked_for,
        "the registry sent {sent} in place of {asked_for}: it is damaged or was tampered with"
    );
    Ok(())
}

/// The manifest goes last, so a push that is cut short moves no tag.
pub async fn push(
    reference: &Reference,
    package: Package,
    about: &cubby_model::Manifest,
) -> anyhow::Result<()> {
    ensure!(
        reference.digest.is_none(),
        "a digest can't be chosen: name a tag"
    );
    let config = artifact::config(&package.component)?;
    let manifest = Manifest::new(&config, &package.component, about, package.signature);
    let manifest = serde_json::to_vec(&manifest)?;

    let mut session = Session::open(reference, Purpose::Push).await?;
    for blob in [package.component, config] {
        push_blob(&mut session, blob.into()).await?;
    }
    let (path, content) = (
        reference.manifest_path(),
        content(MANIFEST_TYPE, manifest.into()),
    );
    session.send(Method::PUT, &path, content).await?;
    Ok(())
}

async fn push_blob(session: &mut Session, blob: Bytes) -> anyhow::Result<()> {
    let empty = |request: RequestBuilder| request.header(CONTENT_LENGTH, 0);
    let opened = session.send(Method::POST, "blobs/uploads/", empty).await?;
    let location = opened.headers().get(LOCATION);
    let location = location.context("the registry did not say where to upload")?;
    let mut upload = opened.url().join(location.to_str()?)?;
    let digest = Digest::of(&blob).to_string();
    upload.query_pairs_mut().append_pair("digest", &digest);
    let content = content("application/octet-stream", blob);
    session.send(Method::PUT, upload.as_str(), content).await?;
    Ok(())
}

fn content(media_type: &'static str, bytes: Bytes) -> impl Fn(RequestBuilder) -> RequestBuilder {
    move |request| request.header(CONTENT_TYPE, media_type).body(bytes.clone())
}
