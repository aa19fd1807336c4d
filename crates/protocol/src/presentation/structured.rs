//! Turns structured content into text, less what the text says already.

use cubby_catalog::ServedTool;
use cubby_model::{Content, Output};
use indexmap::IndexMap;
use memchr::memmem;
use serde_json::Value;
use serde_json::value::RawValue;

use super::base64;
use crate::wire::content;
use crate::wire::results::tree;

/// Each is looked for in all of the text, so an object with more is judged as a whole.
const MAX_MEMBERS: usize = 32;

pub fn fold_into_text(output: &mut Output, tool: Option<&ServedTool>) {
    let Some(structured) = output.structured.take() else {
        return;
    };
    let mut encoded = base64::declared(&structured, tool);
    if let Some(unsaid) = OwnText::by(output).missing_from(&structured) {
        encoded.extend(base64::of_blocks(&output.content));
        let before_notes = output.content.partition_point(|block| !block.is_note());
        output.content.insert(before_notes, Content::Text(unsaid));
    }
    base64::replace(&encoded, &mut output.content);
}

/// What the plugin's own blocks tell the model.
struct OwnText<'a> {
    output: &'a Output,
    text: String,
    /// The text's value, if it is JSON.
    json: Option<Value>,
}

impl<'a> OwnText<'a> {
    fn by(output: &'a Output) -> Self {
        let own = output.content.iter().filter(|block| !block.is_note());
        let text = Vec::from_iter(own.filter_map(Content::text)).join("\n");
        let json = tree(&text);
        Self { output, text, json }
    }

    /// The JSON of what `structured` adds, if it adds anything.
    fn missing_from(&self, structured: &RawValue) -> Option<String> {
        let whole = structured.get();
        if self.output.content.iter().all(Content::is_note) {
            return Some(whole.to_owned());
        }
        if self.is_just(structured) {
            return None;
        }
        let members = serde_json::from_str::<IndexMap<String, &RawValue>>(whole);
        let Some(mut members) = members.ok().filter(|all| all.len() <= MAX_MEMBERS) else {
            return (!self.covers(structured)).then(|| whole.to_owned());
        };
        // A result that is no error says that much.
        let is_implied = |key: &str, value: &RawValue| {
            key == "success" && value.get() == "true" && !self.output.is_error
        };
        members.retain(|key, value| !is_implied(key, value) && !self.covers(value));
        (!members.is_empty()).then(|| serde_json::to_string(&members).ok())?
    }

    /// Whether the text is this JSON, however it is laid out.
    fn is_just(&self, json: &RawValue) -> bool {
        let is_it = |said: &Value| tree(json.get()).as_ref() == Some(said);
        json.get() == self.text || self.json.as_ref().is_some_and(is_it)
    }

    fn covers(&self, json: &RawValue) -> bool {
        // A lone number may stand in the text for another reason, and costs little to repeat.
        let is_found = |value: Value| {
            !(value.is_number() || value.is_boolean() || is_blank(&value))
                && self.find(&value, 0).is_some()
        };
        self.is_just(json) || tree(json.get()).is_some_and(is_found)
    }

    /// Where the text has had each string, number and flag of `value`, in their order, from `start`.
    fn find(&self, value: &Value, start: usize) -> Option<usize> {
        match value {
            Value::Null => Some(start),
            Value::String(text) => self.find_word(text, start),
            Value::Bool(_) | Value::Number(_) => self.find_word(&value.to_string(), start),
            Value::Array(items) => items.iter().try_fold(start, |at, it| self.find(it, at)),
            Value::Object(members) => {
                // A result may repeat its blocks. Only a few are compared, to bound the work.
                let mut blocks = self.output.content.iter().take(MAX_MEMBERS);
                if content::understand(members).is_some_and(|copy| blocks.any(|it| *it == copy)) {
                    return Some(start);
                }
                members
                    .iter()
                    .try_fold(start, |at, (key, member)| match is_blank(member) {
                        // Its name is then all that it tells.
                        true => self.find_word(key, at),
                        false => self.find(member, at),
                    })
            }
        }
    }

    /// So that 12 is not found in 123, 3.12 or -12.
    fn find_word(&self, word: &str, start: usize) -> Option<usize> {
        let text = self.text.as_bytes();
        let splits_word = |at: usize| match text.split_at(at) {
            ([.., b'0'..=b'9'], [b'.', b'0'..=b'9', ..]) => true,
            ([.., b'.' | b'-'], [b'0'..=b'9', ..]) => true,
            ([.., last], [next, ..]) => {
                last.is_ascii_alphanumeric() && next.is_ascii_alphanumeric()
            }
            _ => false,
        };
        memmem::find_iter(&text[start..], word)
            .map(|offset| (start + offset, start + offset + word.len()))
            .find(|(from, to)| !splits_word(*from) && !splits_word(*to))
            .map(|(_, end)| end)
    }
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        other => other.is_null(),
    }
}

#[cfg(test)]
mod tests {
    use ::base64::prelude::{BASE64_STANDARD, Engine};
    use serde_json::json;

    use super::*;
    use cubby_model::Media;

    fn folded(content: Vec<Content>, structured: &Value) -> Vec<String> {
        let mut output = Output {
            content,
            structured: serde_json::value::to_raw_value(structured).ok(),
            ..Output::default()
        };
        fold_into_text(&mut output, None);
        let texts = output.content.iter().filter_map(Content::text);
        texts.map(str::to_owned).collect()
    }

    #[test]
    fn what_the_text_says_is_not_repeated() {
        for (text, structured) in [
            ("a \"b\"\n", json!({"content": "a \"b\"\n"})),
            ("", json!({"content": ""})),
            ("[ \"a\\nb\" ]", json!({"items": ["a\nb"]})),
            ("{\"b\": 1, \"a\": 2}", json!({"a": 2, "b": 1})),
            ("ink 3\npen 12", json!([{"n": "ink", "c": 3}, ["pen", 12]])),
            ("Gone.", json!({"success": true, "message": "Gone."})),
        ] {
            assert_eq!(
                folded(vec![Content::Text(text.into())], &structured),
                [text]
            );
        }
    }

    #[test]
    fn what_the_text_lacks_is_added() {
        for (text, said, added) in [
            ("ink", json!({"names": ["ink"]}), json!({"rows": ["a"]})),
            ("Page 1 of 3", json!({}), json!({"errors": 3, "next": null})),
            ("123, -12, 3.12, 12.5", json!({}), json!({"n": [12]})),
            ("1 2", json!({}), json!({"order": [2, 1]})),
            ("Tried.", json!({}), json!({"success": false})),
            ("Done.", json!({}), json!({"failed": {"a.txt": null}})),
        ] {
            let members = [&said, &added].map(|it| it.as_object().unwrap().clone());
            let structured = Value::from_iter(members.into_iter().flatten());
            let content = vec![Content::Text(text.into())];
            assert_eq!(folded(content, &structured), [text, &added.to_string()]);
        }
    }

    #[test]
    fn a_note_of_the_host_does_not_stand_for_the_content() {
        let content = vec![Content::Note("No access.".into())];
        assert_eq!(
            folded(content, &json!({"rows": []})),
            [r#"{"rows":[]}"#, "No access."]
        );
    }

    #[test]
    fn the_copy_of_an_image_is_left_out() {
        let image = Media {
            mime_type: "image/png".into(),
            data: vec![7; 301],
        };
        let data = BASE64_STANDARD.encode(&image.data);
        let content = vec![Content::Image(image)];
        let block = json!({"content": [{"type": "image", "data": data, "mimeType": "image/png"}]});
        assert!(folded(content.clone(), &block).is_empty());
        let genes = "ACGT".repeat(100);
        assert_eq!(
            folded(content, &json!({"png": data, "genes": genes})),
            [json!({"png": "[301 bytes]", "genes": genes}).to_string()]
        );
    }
}
