//! Approvals from the side of the person who gives them.

use std::time::Duration;

use super::Approvals;
use super::records::{self, Address, Approval, EVERYONE, Status};
use crate::store::{Records, Result};

impl Approvals {
    /// Those that are neither used nor expired, the oldest first.
    pub async fn list(&self) -> Result<Vec<Approval>> {
        let all = Records::new(self.store.clone()).all(EVERYONE).await?;
        let mut approvals: Vec<Approval> = all.into_iter().map(|(_, approval)| approval).collect();
        approvals.sort_by_key(|approval| approval.asked);
        Ok(approvals)
    }

    /// Gives none if no approval has `id`, and `Error::Conflict` if it changes meanwhile.
    pub async fn decide(
        &self,
        id: &str,
        status: Status,
        lifetime: Duration,
    ) -> Result<Option<Approval>> {
        let has_id = |approval: &Approval| approval.id.eq_ignore_ascii_case(id);
        let Some(listed) = self.list().await?.into_iter().find(has_id) else {
            return Ok(None);
        };
        let mut address = Address::of_approval(&listed.call);
        let Some(mut approval) = address.read(&self.store).await?.filter(has_id) else {
            return Ok(None);
        };
        (approval.status, approval.expires) = (status, records::expiry(lifetime));
        let commit = address.writing(&approval, approval.expires);
        self.store.commit(&address.space, commit).await?;
        Ok(Some(approval))
    }
}
