//! Properties, their sitemaps, and the state of their pages in the index.

use cubby_sdk::{Result, Value, json};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de::Error};

use crate::api;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Properties {
    #[serde(default, rename(deserialize = "siteEntry"))]
    properties: Vec<Property>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Property {
    #[serde(rename(deserialize = "siteUrl"))]
    name: String,
    #[serde(rename(deserialize = "permissionLevel"))]
    permission: String,
}

impl Property {
    /// Anyone can add any site to their list, and gets no data until they verify it.
    fn is_verified(&self) -> bool {
        let level = self.permission.to_lowercase().replace('_', "");
        matches!(&*level, "siteowner" | "sitefulluser" | "siterestricteduser")
    }
}

pub fn properties() -> Result<Properties> {
    let mut all: Properties = api::get("webmasters/v3/sites", None)?;
    all.properties.retain(Property::is_verified);
    all.properties.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(all)
}

/// The property's name as Google spells it, if the caller can read it now.
pub fn reach(property: &str) -> Result<String> {
    let found: Property = api::get(&api::site_path(property)?, None)?;
    (found.is_verified().then_some(found.name)).ok_or_else(api::no_access)
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sitemaps {
    #[serde(default, rename(deserialize = "sitemap"))]
    sitemaps: Vec<Sitemap>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all(deserialize = "camelCase"))]
struct Sitemap {
    #[serde(rename(deserialize = "path"))]
    url: String,
    /// Whether Google has yet to process it.
    is_pending: bool,
    is_sitemaps_index: bool,
    last_submitted: Option<String>,
    last_downloaded: Option<String>,
    #[serde(deserialize_with = "count")]
    errors: u64,
    #[serde(deserialize_with = "count")]
    warnings: u64,
    contents: Vec<Submitted>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct Submitted {
    r#type: String,
    /// How many URLs of this type the sitemap lists.
    #[serde(deserialize_with = "count")]
    submitted: u64,
}

/// Google writes 64-bit integers as text.
fn count<'de, D: Deserializer<'de>>(text: D) -> Result<u64, D::Error> {
    String::deserialize(text)?.parse().map_err(D::Error::custom)
}

pub fn sitemaps(property: &str, index: Option<&str>) -> Result<Sitemaps> {
    let path = format!("{}/sitemaps", api::site_path(property)?);
    api::get(&path, index.map(|url| ("sitemapIndex", url)))
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all(deserialize = "camelCase"))]
pub struct Inspection {
    #[serde(rename(deserialize = "indexStatusResult"))]
    index: IndexStatus,
    /// The rich results on the page and their issues, as Google gives them.
    #[serde(rename(deserialize = "richResultsResult"))]
    rich_results: Option<Value>,
    /// The same report in Search Console.
    #[serde(rename(deserialize = "inspectionResultLink"))]
    link: Option<String>,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all(deserialize = "camelCase"))]
struct IndexStatus {
    /// PASS if the page is indexed, NEUTRAL if it is excluded, FAIL on an error.
    verdict: Option<String>,
    coverage_state: Option<String>,
    indexing_state: Option<String>,
    robots_txt_state: Option<String>,
    page_fetch_state: Option<String>,
    last_crawl_time: Option<String>,
    crawled_as: Option<String>,
    google_canonical: Option<String>,
    user_canonical: Option<String>,
    #[serde(rename(deserialize = "sitemap"))]
    sitemaps: Vec<String>,
    referring_urls: Vec<String>,
}

pub fn inspect(property: &str, url: &str) -> Result<Inspection> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reply {
        inspection_result: Inspection,
    }
    let request = json!({"siteUrl": property, "inspectionUrl": url});
    let reply: Reply = api::post("v1/urlInspection/index:inspect", &request)?;
    Ok(reply.inspection_result)
}
