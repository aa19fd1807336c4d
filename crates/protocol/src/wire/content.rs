//! Content blocks. One that a client can't take reaches it as text.

use base64::prelude::{BASE64_STANDARD, Engine};
use cubby_model::{Body, Content, Document, Label, Link, Media, Object};

use super::json::Members;
use super::{labels, shapes};
use crate::Revision;

pub fn block(out: &mut Members, content: &Content, revision: Revision) {
    match content {
        Content::Text(body) | Content::Note(body) => text(out, body),
        Content::Image(image) => media(out, "image", image),
        Content::Audio(audio) if revision >= Revision::V2025_03_26 => media(out, "audio", audio),
        Content::Audio(audio) => text(out, &left_out(&audio.mime_type, &audio.data)),
        Content::Document(embedded) if shapes::is_uri(&embedded.uri) => {
            out.value("type", "resource");
            out.object("resource", |out| {
                document(out, &embedded.uri, embedded, revision)
            });
            labels::extra(out, &embedded.extra, shapes::EMBEDDING, revision);
        }
        Content::Document(embedded) => match &embedded.body {
            Body::Text(body) => text(out, body),
            Body::Bytes(bytes) => text(out, &left_out(&embedded.uri, bytes)),
        },
        Content::Link(link) if revision >= Revision::V2025_06_18 && shapes::is_uri(&link.uri) => {
            out.value("type", "resource_link");
            labels::resource(out, link, revision);
        }
        Content::Link(link) => text(out, &link_as_text(link)),
        Content::Other(written) => other(out, written, revision),
    }
}

/// The members of a resource's contents.
pub fn document(out: &mut Members, uri: &str, document: &Document, revision: Revision) {
    out.value("uri", uri);
    out.text_if_some("mimeType", document.mime_type.as_deref());
    match &document.body {
        Body::Text(text) => out.value("text", text),
        Body::Bytes(bytes) => out.base64("blob", bytes),
    }
    labels::extra(out, &document.extra, shapes::DOCUMENT, revision);
}

fn text(out: &mut Members, text: &str) {
    out.value("type", "text");
    out.value("text", text);
}

fn media(out: &mut Members, kind: &str, media: &Media) {
    out.value("type", kind);
    out.value("mimeType", &media.mime_type);
    out.base64("data", &media.data);
}

pub fn left_out(what: &str, bytes: &[u8]) -> String {
    format!(
        "[{what}: {} bytes that this client can't be sent]",
        bytes.len()
    )
}

pub fn link_as_text(link: &Link) -> String {
    let label = &link.label;
    let name = label.title.as_ref().unwrap_or(&label.name);
    let heading = format!("{name}: {}", link.uri);
    match &label.description {
        Some(description) => format!("{heading}\n{description}"),
        None => heading,
    }
}

/// A block that a plugin wrote itself is taken apart, and so is held to the same rules.
fn other(out: &mut Members, written: &Object, revision: Revision) {
    let Some(content) = understand(written) else {
        return text(out, &as_json(written));
    };
    block(out, &content, revision);
    // A link has written these already, from its label.
    if !matches!(content, Content::Link(_)) {
        labels::extra(out, written, shapes::BLOCK, revision);
    }
}

pub fn as_json(block: &Object) -> String {
    serde_json::Value::Object(block.clone()).to_string()
}

pub fn understand(block: &Object) -> Option<Content> {
    let text = |object: &Object, key: &str| Some(object.get(key)?.as_str()?.to_owned());
    let bytes =
        |object: &Object, key: &str| BASE64_STANDARD.decode(object.get(key)?.as_str()?).ok();
    let media = || {
        Some(Media {
            mime_type: text(block, "mimeType")?,
            data: bytes(block, "data")?,
        })
    };
    Some(match block.get("type")?.as_str()? {
        "text" => Content::Text(text(block, "text")?),
        "image" => Content::Image(media()?),
        "audio" => Content::Audio(media()?),
        "resource_link" => Content::Link(Box::new(Link {
            uri: text(block, "uri")?,
            mime_type: text(block, "mimeType"),
            label: Label {
                name: text(block, "name")?,
                title: text(block, "title"),
                description: text(block, "description"),
                extra: block.clone(),
            },
        })),
        "resource" => {
            let resource = block.get("resource")?.as_object()?;
            let meta = resource
                .get("_meta")
                .map(|meta| ("_meta".to_owned(), meta.clone()));
            Content::Document(Box::new(Document {
                uri: text(resource, "uri")?,
                mime_type: text(resource, "mimeType"),
                body: match text(resource, "text") {
                    Some(text) => Body::Text(text),
                    None => Body::Bytes(bytes(resource, "blob")?),
                },
                extra: meta.into_iter().collect(),
            }))
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::wire::json;

    fn sent(written: &Value, revision: Revision) -> Value {
        let content = Content::Other(written.as_object().unwrap().clone());
        serde_json::from_slice(&json::object(|out| block(out, &content, revision))).unwrap()
    }

    #[test]
    fn a_well_formed_block_is_sent_as_it_was_written() {
        let annotations = json!({ "priority": 0.5 });
        for written in [
            json!({ "type": "text", "text": "a", "annotations": annotations, "_meta": { "k": 1 } }),
            json!({ "type": "audio", "mimeType": "audio/wav", "data": "AAE=" }),
            json!({ "type": "resource_link", "uri": "a://b", "name": "b", "size": 2, "annotations": annotations }),
            json!({ "type": "resource", "resource": { "uri": "a://b", "blob": "AAE=", "_meta": { "k": 1 } }, "annotations": annotations }),
        ] {
            assert_eq!(sent(&written, Revision::V2026_07_28), written);
        }
    }

    #[test]
    fn a_block_that_a_client_would_refuse_is_sent_as_text() {
        for written in [
            json!({ "type": "hologram" }),
            json!({ "type": "text", "text": 1 }),
            json!({ "type": "image", "mimeType": "image/png", "data": "not base64" }),
        ] {
            let expected = json!({ "type": "text", "text": written.to_string() });
            assert_eq!(sent(&written, Revision::V2026_07_28), expected);
        }
    }

    #[test]
    fn an_older_client_gets_a_link_as_text() {
        let link = json!({ "type": "resource_link", "uri": "a://b", "name": "b", "description": "About b." });
        let expected = json!({ "type": "text", "text": "b: a://b\nAbout b." });
        assert_eq!(sent(&link, Revision::V2025_03_26), expected);
    }
}
