//! `accepted.json`: the content of a project's file that a person has said yes to.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cubby_platform::disk;
use serde::{Deserialize, Serialize};

// Git changes line ends on checkout, and neither they nor a BOM change what a file says.
use crate::edit::plain;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Acceptance {
    version: u32,
    pub folder: PathBuf,
    pub content: String,
    /// What the file says until a command has written `content` to it.
    replaced: Option<String>,
}

impl Acceptance {
    pub const FILE: &str = "accepted.json";

    pub fn new(folder: &Path, content: &str, replaced: Option<&str>) -> Self {
        Self {
            version: VERSION,
            folder: folder.to_owned(),
            content: plain(content),
            replaced: replaced.map(plain),
        }
    }

    pub fn read(file: &Path) -> io::Result<Option<Self>> {
        let Some(text) = disk::read_if_present(file)? else {
            return Ok(None);
        };
        match serde_json::from_str::<Self>(&text) {
            Ok(record) if record.version == VERSION => Ok(Some(record)),
            _ => Err(io::Error::new(
                ErrorKind::InvalidData,
                "it is damaged, or from a later version of cubby. To start anew, run: cubby project forget",
            )),
        }
    }

    pub fn write(&self, file: &Path) -> io::Result<()> {
        disk::write_private(file, &serde_json::to_vec(self)?)
    }

    pub fn covers(&self, text: &str) -> bool {
        let text = plain(text);
        text == self.content || Some(text) == self.replaced
    }
}
