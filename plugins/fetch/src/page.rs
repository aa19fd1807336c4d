//! From a download to what a model reads.

use cubby_sdk::{Error, Explain, Result, http::Url};
use dom_smoothie::{Config, Readability};
use htmd::{
    HtmlToMarkdown,
    options::{HrStyle, NestingDepthLimit, Options},
};

use crate::{charset, download::Download};

/// Browsers stop nesting about here, and the conversion recurses.
const MAX_DEPTH: usize = 512;

// The models that use the reference server know these words.
const NOT_SIMPLIFIED: &str = "<error>Page failed to be simplified from HTML</error>";
const NO_MORE: &str = "<error>No more content available.</error>";

pub struct Page {
    /// Says that the text is not Markdown, or is empty.
    pub notice: String,
    pub text: String,
}

impl Page {
    pub fn new(
        Download {
            url,
            content_type,
            body,
        }: Download,
        raw: bool,
    ) -> Result<Self> {
        let media_type = content_type
            .split(';')
            .next()
            .unwrap_or_default()
            .trim()
            .to_lowercase();
        let is_html = is_html(&media_type, &body);
        let text = charset::decode(&body, &content_type, is_html || media_type.ends_with("xml"));
        if media_type == "application/pdf" || (!is_html && text.contains('\0')) {
            let size = body.len();
            return Err(Error::failed(format!(
                "{url} is not text: it is {size} bytes of {media_type}"
            )));
        }
        drop(body);
        if is_html && !raw {
            let text = markdown(&text, &url)
                .explain("The page can't be made Markdown. Fetch it with raw")?;
            return Ok(Self {
                notice: String::new(),
                text,
            });
        }
        let notice = format!(
            "Content type {content_type} cannot be simplified to markdown, but here is the raw content:\n"
        );
        Ok(Self { notice, text })
    }
}

fn is_html(media_type: &str, body: &[u8]) -> bool {
    if !media_type.is_empty() {
        return matches!(media_type, "text/html" | "application/xhtml+xml");
    }
    let start = body[..body.len().min(1024)].to_ascii_lowercase();
    let start = String::from_utf8_lossy(&start);
    ["<!doctype html", "<html", "<body"]
        .iter()
        .any(|tag| start.contains(tag))
}

/// The page's main content, without menus, scripts and the like, and with absolute links.
fn markdown(html: &str, url: &Url) -> Result<String> {
    // A code block's class names its language.
    let config = Config {
        keep_classes: true,
        disable_json_ld: true,
        ..Config::default()
    };
    let Ok(article) = Readability::new(html, Some(url.as_str()), Some(config))?.parse() else {
        return Ok(NOT_SIMPLIFIED.into());
    };
    let options = Options {
        hr_style: HrStyle::Dashes,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        ..Options::default()
    };
    let content = HtmlToMarkdown::builder()
        .options(options)
        .build()
        .convert(&*article.content)?;
    // The heading that repeats the title was taken out with the rest.
    Ok(match (article.title.trim(), content.trim()) {
        (_, "") => NOT_SIMPLIFIED.into(),
        ("", content) => content.into(),
        (title, content) => format!("# {title}\n\n{content}"),
    })
}

/// Up to `length` characters from `start`, and how to get those that follow.
pub fn excerpt(text: &str, start: usize, length: usize) -> String {
    let Some((offset, _)) = text.char_indices().nth(start) else {
        return NO_MORE.into();
    };
    let rest = &text[offset..];
    match rest.char_indices().nth(length) {
        None => rest.into(),
        Some((end, _)) => format!(
            "{}\n\n<error>Content truncated. Call the fetch tool with a start_index of {} to get more content.</error>",
            &rest[..end],
            start + length
        ),
    }
}
