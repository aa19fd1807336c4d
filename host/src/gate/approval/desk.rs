//! Approvals from the side of the person who gives them.

use std::time::Duration;

use super::Approvals;
use super::records::{self, Address, Approval, Status};
use crate::store::{Entry, Result};

impl Approvals {
    /// Those that are neither used nor expired, the oldest first.
    pub async fn list(&self) -> Result<Vec<Approval>> {
        let entries = self.entries().await?;
        let mut approvals = entries
            .iter()
            .map(records::decode)
            .collect::<Result<Vec<Approval>>>()?;
        approvals.sort_by_key(|approval| approval.asked);
        Ok(approvals)
    }

    /// Gives none if no approval has `id`, and `Error::Conflict` if it changed meanwhile.
    pub async fn decide(
        &self,
        id: &str,
        status: Status,
        lifetime: Duration,
    ) -> Result<Option<Approval>> {
        for entry in self.entries().await? {
            let mut approval: Approval = records::decode(&entry)?;
            if approval.id.eq_ignore_ascii_case(id) {
                (approval.status, approval.expires) = (status, records::expiry(lifetime));
                let address = Address {
                    space: records::approvals_space(),
                    key: entry.key,
                    version: Some(entry.version),
                };
                let commit = address.writing(&approval, approval.expires);
                self.store.commit(&address.space, commit).await?;
                return Ok(Some(approval));
            }
        }
        Ok(None)
    }

    async fn entries(&self) -> Result<Vec<Entry>> {
        let space = records::approvals_space();
        self.store.scan(&space, "", None, u32::MAX, u64::MAX).await
    }
}
