//! Which provider the users in the store come from. A subject means one person only at one
//! provider, so what is stored must not pass to another's user of the same name.

use std::sync::Arc;

use cubby_config::OauthConfig;
use cubby_store::{Commit, Record, Records, Store};
use serde::{Deserialize, Serialize};

use super::unavailable;
use crate::http::response::Result;

const KEY: &str = "issuer";

#[derive(Serialize, Deserialize)]
struct Issuer(String);

impl Record for Issuer {
    const OWNER: &str = "cubby/issuer";
    const VERSION: u32 = 1;
}

pub async fn claim_users(store: &Arc<dyn Store>, settings: &OauthConfig) -> Result<()> {
    let records = Records::<Issuer>::new(store.clone());
    match records.get("", KEY).await.map_err(unavailable)? {
        Some((Issuer(known), _)) if known == settings.issuer => Ok(()),
        Some((Issuer(known), _)) if settings.replaces.as_ref() != Some(&known) => {
            Err(unavailable(format_args!(
                "What this server has stored belongs to the users of {known}. If no subject means \
                 another person at the new provider, its owner can set oauth.replaces = {known:?}."
            )))
        }
        _ => {
            let commit = Commit {
                writes: vec![Issuer(settings.issuer.clone()).put(KEY)],
                ..Commit::default()
            };
            records.commit("", commit).await.map_err(unavailable)
        }
    }
}
