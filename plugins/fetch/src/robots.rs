//! What sites allow robots to read (RFC 9309).

use std::{collections::HashMap, io::Read};

use cubby_sdk::{
    Error, Explain, Result,
    http::{self, Url},
};
use robotstxt::DefaultMatcher;

/// What the RFC asks a crawler to read at least.
const MAX_BYTES: u64 = 500 << 10;
const ADVICE: &str = "Tell the user, who can still get the page with the fetch prompt.";

pub struct Robots<'a> {
    user_agent: &'a str,
    /// By the file's URL, since redirects often stay on a site.
    files: HashMap<Url, String>,
}

impl<'a> Robots<'a> {
    pub fn new(user_agent: &'a str) -> Self {
        Self {
            user_agent,
            files: HashMap::new(),
        }
    }

    pub fn check(&mut self, url: &Url) -> Result<()> {
        let file = url.join("/robots.txt")?;
        if !self.files.contains_key(&file) {
            self.files.insert(file.clone(), self.download(&file)?);
        }
        let mut words = self
            .user_agent
            .split(|char: char| !char.is_ascii_alphabetic() && !"-_".contains(char));
        let product = words.next().unwrap_or_default();
        if DefaultMatcher::default().one_agent_allowed_by_robots(
            &self.files[&file],
            product,
            url.as_str(),
        ) {
            return Ok(());
        }
        Err(Error::failed(format!(
            "{file} does not allow {product} to read {url}. {ADVICE}"
        )))
    }

    fn download(&self, file: &Url) -> Result<String> {
        let response = http::get(file)
            .header("user-agent", self.user_agent)
            .send()?;
        match response.status {
            status @ (401 | 403 | 500..) => Err(Error::failed(format!(
                "{file} gave status {status}, which counts as a ban on robots. {ADVICE}"
            ))),
            400.. => Ok(String::new()),
            _ => {
                let mut bytes = Vec::new();
                response
                    .take(MAX_BYTES)
                    .read_to_end(&mut bytes)
                    .explain(file)?;
                Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
            }
        }
    }
}
