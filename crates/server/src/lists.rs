//! All that a server says it offers, as MCP writes it.

use std::sync::Arc;

use cubby_model::{Listing, Manifest};
use cubby_sandbox::RunError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::connection::{Connection, Ending};
use crate::messages::{WrittenLink, WrittenPrompt, WrittenTool};
use crate::request::RequestError;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Lists {
    /// A remote server's changes with every deployment, so it is not stored.
    #[serde(skip)]
    pub version: String,
    pub is_stateless: bool,
    pub description: String,
    pub instructions: Option<String>,
    pub capabilities: Value,
    pub tools: Vec<Value>,
    pub prompts: Vec<Value>,
    pub resource_templates: Vec<Value>,
    /// None if they are too many, or need a service that is down. Then each list asks the server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Vec<Value>>,
}

impl Lists {
    pub async fn fetch(connection: &Arc<Connection>) -> Result<Self, Ending> {
        let info = json!(connection.peer().await?.peer_info());
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let mut lists = Self {
            version: text(&info["serverInfo"]["version"]).unwrap_or_default(),
            is_stateless: connection.is_stateless().await,
            description: text(&info["serverInfo"]["description"]).unwrap_or_default(),
            instructions: text(&info["instructions"]),
            capabilities: info["capabilities"].clone(),
            ..Self::default()
        };
        let mut pages = Pages {
            connection,
            bytes_left: Listing::MAX_BYTES,
        };
        if lists.offers("/tools") {
            lists.tools = pages.all("tools/list", "tools").await?;
        }
        if lists.offers("/prompts") {
            lists.prompts = pages.all("prompts/list", "prompts").await?;
        }
        if lists.offers("/resources") {
            let templates = pages.all("resources/templates/list", "resourceTemplates");
            lists.resource_templates = templates.await?;
            lists.resources = pages.all("resources/list", "resources").await.ok();
        }
        Ok(lists)
    }

    fn offers(&self, capability: &str) -> bool {
        let declared = self.capabilities.pointer(capability);
        declared.is_some_and(|it| *it != false)
    }

    pub fn listing(&self) -> Listing {
        let mut unserved = Vec::new();
        let resources = self.resources.as_ref();
        Listing {
            manifest: Manifest {
                version: self.version.clone(),
                description: self.description.clone(),
                instructions: self.instructions.clone(),
                needs: Vec::new(),
            },
            tools: read::<WrittenTool, _>(&self.tools, "tool", &mut unserved),
            prompts: read::<WrittenPrompt, _>(&self.prompts, "prompt", &mut unserved),
            templates: read::<WrittenLink, _>(&self.resource_templates, "template", &mut unserved),
            resources: resources.map(|all| read::<WrittenLink, _>(all, "resource", &mut unserved)),
            is_server: true,
            is_stateless: self.is_stateless,
            has_resources: self.offers("/resources"),
            has_completions: self.offers("/completions"),
            takes_subscriptions: self.offers("/resources/subscribe"),
            unserved,
        }
    }
}

/// The entries that are of MCP's form `W`.
fn read<W, T>(entries: &[Value], kind: &str, unserved: &mut Vec<String>) -> Vec<T>
where
    W: DeserializeOwned + Into<T>,
{
    let read = |entry: &Value| match W::deserialize(entry) {
        Ok(written) => Some(written.into()),
        Err(why) => {
            let (name, why) = (entry["name"].to_string(), why.to_string());
            unserved.push(format!("{kind} {name:.100}: {why:.200}"));
            None
        }
    };
    entries.iter().filter_map(read).collect()
}

struct Pages<'a> {
    connection: &'a Arc<Connection>,
    bytes_left: u64,
}

impl Pages<'_> {
    async fn all(&mut self, method: &str, field: &str) -> Result<Vec<Value>, Ending> {
        let rejected = |why| Ending::Failed(RunError::Rejected(why));
        let (mut entries, mut params) = (Vec::new(), json!({}));
        loop {
            let mut page = match self.connection.request(method, params).await {
                Ok(page) if page.is_object() => page,
                Ok(_) => return Err(rejected(format!("its {method} is no object"))),
                // Servers declare more than they implement.
                Err(error) if error.is_unknown_method() => return Ok(entries),
                Err(RequestError::Refused(error)) => {
                    return Err(rejected(format!(
                        "its {method} failed: {:.500}",
                        error.message
                    )));
                }
                Err(RequestError::Ended(ending)) => return Err(ending),
            };
            self.bytes_left = (self.bytes_left.checked_sub(page.to_string().len() as u64))
                .ok_or_else(|| rejected("its lists are longer than 4 MiB".into()))?;
            if let Value::Array(listed) = page[field].take() {
                entries.extend(listed);
            }
            match page["nextCursor"].as_str() {
                Some(cursor) if !cursor.is_empty() => params = json!({"cursor": cursor}),
                _ => return Ok(entries),
            }
        }
    }
}
