//! Content blocks for a client that passes on only some kinds.

use std::mem;

use cubby_model::{Body, Content, Media, Output};

use crate::profile::Blocks;
use crate::wire::content;

/// Models' APIs refuse a whole conversation for an image of another type.
const IMAGE_TYPES: [&str; 4] = ["image/gif", "image/jpeg", "image/png", "image/webp"];

/// Takes apart the blocks that the plugin wrote itself.
pub fn understand_all(output: &mut Output) {
    for block in &mut output.content {
        if let Content::Other(written) = block {
            *block = content::understand(written)
                .unwrap_or_else(|| Content::Text(content::as_json(written)));
        }
    }
}

/// Puts text in place of each block that the client would drop, or write out in base64.
pub fn describe_unshown(output: &mut Output, shown: Blocks) {
    if shown == Blocks::All {
        return;
    }
    let left_out = |media: &Media| Content::Text(content::left_out(&media.mime_type, &media.data));
    for block in mem::take(&mut output.content) {
        let block = match block {
            Content::Image(image) if !IMAGE_TYPES.contains(&&*image.mime_type) => left_out(&image),
            Content::Image(image) if shown == Blocks::PerhapsImages => {
                let (kind, bytes) = (&image.mime_type, image.data.len());
                let line = format!("[{kind}: {bytes} bytes. This client may not show it to you.]");
                output.content.push(Content::Text(line));
                Content::Image(image)
            }
            Content::Audio(audio) if shown != Blocks::ImagesAndAudio => left_out(&audio),
            Content::Document(document) => Content::Text(match document.body {
                Body::Text(text) => format!("{}:\n{text}", document.uri),
                Body::Bytes(bytes) => {
                    let kind = document.mime_type.as_deref().unwrap_or("a file");
                    content::left_out(&format!("{kind} at {}", document.uri), &bytes)
                }
            }),
            Content::Link(link) => Content::Text(content::link_as_text(&link)),
            other => other,
        };
        output.content.push(block);
    }
}

pub fn notes_as_text(output: &mut Output) {
    for block in &mut output.content {
        if let Content::Note(note) = block {
            *block = Content::Text(mem::take(note));
        }
    }
}

/// Some clients run text blocks together, and others wrap each in JSON.
pub fn join_texts(output: &mut Output) {
    for block in mem::take(&mut output.content) {
        let earlier = output.content.last_mut();
        match (earlier, block) {
            (Some(Content::Text(earlier)), Content::Text(text)) => {
                end_line(earlier);
                earlier.push_str(&text);
            }
            (Some(Content::Text(earlier)), block) => {
                end_line(earlier);
                output.content.push(block);
            }
            (_, block) => output.content.push(block),
        }
    }
}

fn end_line(text: &mut String) {
    if !text.ends_with('\n') {
        text.push('\n');
    }
}
