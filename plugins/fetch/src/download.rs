//! Getting a URL, through its redirects.

use std::env;

use cubby_sdk::{
    Error, Explain, Result,
    http::{self, Url},
};

use crate::robots::Robots;

const MAX_REDIRECTS: usize = 20;

/// Who chose the URL. robots.txt binds a model and not a person.
#[derive(Clone, Copy, PartialEq)]
pub enum Asker {
    Model,
    User,
}

pub struct Download {
    /// Where the redirects ended.
    pub url: Url,
    /// Empty if the server named none.
    pub content_type: String,
    pub body: Vec<u8>,
}

pub fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| {
        Error::invalid(format!(
            "{text} is not a URL that begins with https:// or http://"
        ))
    })
}

pub fn get(url: &Url, asker: Asker) -> Result<Download> {
    follow(url.clone(), asker).explain(format_args!("Failed to fetch {url}"))
}

fn follow(mut url: Url, asker: Asker) -> Result<Download> {
    let user_agent = user_agent(asker);
    let mut robots =
        (asker == Asker::Model && !ignores_robots()?).then(|| Robots::new(&user_agent));
    for _ in 0..=MAX_REDIRECTS {
        if let Some(robots) = &mut robots {
            robots.check(&url)?;
        }
        let response = http::get(&url)
            .header("user-agent", &user_agent)
            .header("accept", "*/*")
            .redirects(0)
            .send()?;
        if let Some(location) = response.redirect() {
            url = parse_url(
                url.join(location)
                    .explain("it redirects to a bad URL")?
                    .as_str(),
            )?;
        } else if response.status >= 400 {
            return Err(Error::failed(format!("status code {}", response.status)));
        } else {
            let content_type = response
                .header("content-type")
                .unwrap_or_default()
                .to_owned();
            return Ok(Download {
                url,
                content_type,
                body: response.bytes()?,
            });
        }
    }
    Err(Error::failed(format!(
        "more than {MAX_REDIRECTS} redirects"
    )))
}

/// It begins with the name by which sites' robots.txt files know the reference server.
fn user_agent(asker: Asker) -> String {
    let how = match asker {
        Asker::Model => "Autonomous",
        Asker::User => "User-Specified",
    };
    env::var("USER_AGENT").unwrap_or_else(|_| format!("ModelContextProtocol/1.0 ({how}; cubby)"))
}

fn ignores_robots() -> Result<bool> {
    env::var("IGNORE_ROBOTS_TXT").map_or(Ok(false), |value| {
        value.to_lowercase().parse().explain("IGNORE_ROBOTS_TXT")
    })
}
