//! Writes JSON on one line, straight into a buffer.

use std::io::Write;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use cubby_model::Object;
use serde::Serialize;
use serde_json::value::RawValue;

/// The members of an object that is being written.
pub struct Members<'a> {
    out: &'a mut Vec<u8>,
    is_empty: bool,
}

pub fn object(fill: impl FnOnce(&mut Members)) -> Vec<u8> {
    // Most replies fit, and so never move.
    let mut out = Vec::with_capacity(384);
    write_object(&mut out, fill);
    out
}

fn write_object(out: &mut Vec<u8>, fill: impl FnOnce(&mut Members)) {
    out.push(b'{');
    fill(&mut Members {
        out,
        is_empty: true,
    });
    out.push(b'}');
}

impl Members<'_> {
    fn next(&mut self) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        self.out
    }

    /// `key` is the host's own, and needs no escaping.
    fn key(&mut self, key: &'static str) -> &mut Vec<u8> {
        let out = self.next();
        out.push(b'"');
        out.extend_from_slice(key.as_bytes());
        out.extend_from_slice(b"\":");
        out
    }

    pub fn text_if_some(&mut self, key: &'static str, text: Option<&str>) {
        if let Some(text) = text {
            self.value(key, text);
        }
    }

    pub fn value(&mut self, key: &'static str, value: impl Serialize) {
        write_value(self.key(key), value);
    }

    pub fn raw(&mut self, key: &'static str, json: &RawValue) {
        // In JSON a line break can only be white space.
        let out = self.key(key);
        for line in json.get().split('\n').flat_map(|it| it.split('\r')) {
            out.extend_from_slice(line.as_bytes());
        }
    }

    pub fn base64(&mut self, key: &'static str, bytes: &[u8]) {
        let encoded = Base64Display::new(bytes, &BASE64_STANDARD);
        write!(self.key(key), "\"{encoded}\"").expect("a vector takes any write");
    }

    pub fn object(&mut self, key: &'static str, fill: impl FnOnce(&mut Members)) {
        write_object(self.key(key), fill);
    }

    /// An array with one object for each item.
    pub fn objects<T>(
        &mut self,
        key: &'static str,
        items: impl IntoIterator<Item = T>,
        mut fill: impl FnMut(&mut Members, T),
    ) {
        let out = self.key(key);
        out.push(b'[');
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            write_object(out, |members| fill(members, item));
        }
        out.push(b']');
    }

    pub fn all_of(&mut self, object: &Object) {
        for (key, value) in object {
            let out = self.next();
            write_value(out, key);
            out.push(b':');
            write_value(out, value);
        }
    }

    /// The members of an object that [`object`] wrote earlier.
    pub fn splice(&mut self, written: &[u8]) {
        if let [b'{', members @ .., b'}'] = written
            && !members.is_empty()
        {
            self.next().extend_from_slice(members);
        }
    }
}

fn write_value(out: &mut Vec<u8>, value: impl Serialize) {
    serde_json::to_writer(out, &value).expect("the host's values are JSON");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_from_elsewhere_is_put_on_one_line() {
        let pretty = RawValue::from_string("{\r\n  \"a\": \"b\\n\"\n}".into()).unwrap();
        assert_eq!(object(|o| o.raw("x", &pretty)), br#"{"x":{  "a": "b\n"}}"#);
    }
}
