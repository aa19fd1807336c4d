//! How a file's text is stored, so that it can be stored that way again.

use std::borrow::Cow;

use cubby_sdk::{Error, Result};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::read;

pub struct Form<'a> {
    byte_order_mark: &'a [u8],
    /// With UTF-8, bytes pass through as they are, valid or not.
    encoding: &'static Encoding,
}

impl<'a> Form<'a> {
    /// The form of `file`, and its text.
    pub fn open(file: &'a [u8], given: Option<&'static Encoding>) -> Result<(Self, Cow<'a, [u8]>)> {
        let (encoding, mark) = Encoding::for_bom(file).unwrap_or((given.unwrap_or(UTF_8), 0));
        let (byte_order_mark, body) = file.split_at(mark);
        let form = Self {
            byte_order_mark,
            encoding,
        };
        let text = if encoding == UTF_8 {
            Cow::Borrowed(body)
        } else {
            let (text, _) = encoding.decode_without_bom_handling(body);
            if form.encode(&text).as_deref() != Some(body) {
                return Err(Error::failed(format!(
                    "saving it as {} would change other bytes.",
                    encoding.name()
                )));
            }
            Cow::Owned(text.into_owned().into_bytes())
        };
        if given.is_none() {
            read::refuse_binary(&text)?;
        }
        Ok((form, text))
    }

    pub fn store(&self, text: Vec<u8>) -> Result<Vec<u8>> {
        let mut file = if self.encoding == UTF_8 {
            text
        } else {
            let unfit = || {
                Error::invalid(format!(
                    "newText has a character that {} lacks.",
                    self.encoding.name()
                ))
            };
            self.encode(str::from_utf8(&text)?).ok_or_else(unfit)?
        };
        file.splice(..0, self.byte_order_mark.iter().copied());
        Ok(file)
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        // `encoding_rs` reads UTF-16 and does not write it.
        if self.encoding == UTF_16LE {
            Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        } else if self.encoding == UTF_16BE {
            Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        } else {
            let (bytes, _, lossy) = self.encoding.encode(text);
            (!lossy).then(|| bytes.into_owned())
        }
    }
}
