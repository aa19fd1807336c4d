//! Files as images, sounds and bytes.

use base64::{Engine, prelude::BASE64_STANDARD};
use cubby_sdk::{Content, Document, Output, Result};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{paths, read};

const NOT_IN_URI: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

#[derive(Serialize, JsonSchema)]
pub struct Media {
    content: Vec<Block>,
}

#[derive(Serialize, JsonSchema)]
#[serde(
    tag = "type",
    rename_all = "lowercase",
    rename_all_fields = "camelCase"
)]
enum Block {
    Image {
        data: String,
        mime_type: &'static str,
    },
    Audio {
        data: String,
        mime_type: &'static str,
    },
    Resource {
        resource: Resource,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Resource {
    uri: String,
    mime_type: &'static str,
    blob: String,
}

pub fn read(path: &str) -> Result<Output<Media>> {
    let path = paths::real(path)?;
    let (bytes, _) = read::bytes(&path)?;
    let (mime_type, data) = (mime_type(&path), BASE64_STANDARD.encode(&bytes));
    let (content, block) = if mime_type.starts_with("image/") {
        (
            Content::image(mime_type, bytes),
            Block::Image { data, mime_type },
        )
    } else if mime_type.starts_with("audio/") {
        (
            Content::audio(mime_type, bytes),
            Block::Audio { data, mime_type },
        )
    } else {
        let uri = format!("file://{}", utf8_percent_encode(&path, NOT_IN_URI));
        let document = Document::new(&uri, bytes).mime_type(mime_type);
        (
            document.into(),
            Block::Resource {
                resource: Resource {
                    uri,
                    mime_type,
                    blob: data,
                },
            },
        )
    };
    Ok(Output::new([content]).structured(Media {
        content: vec![block],
    }))
}

/// Only what the reference server sends as media: a client may refuse a whole result for a rarer type.
fn mime_type(path: &str) -> &'static str {
    let extension = path.rsplit('.').next().unwrap_or_default();
    match extension.to_ascii_lowercase().as_str() {
        "bmp" => "image/bmp",
        "gif" => "image/gif",
        "jpeg" | "jpg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "webp" => "image/webp",
        "flac" => "audio/flac",
        "mp3" => "audio/mpeg",
        "ogg" => "audio/ogg",
        "wav" => "audio/wav",
        _ => "application/octet-stream",
    }
}
