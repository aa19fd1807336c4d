//! The revisions of MCP. Code that depends on one compares with the revision that brought a feature.

use serde::Serialize;
use strum::{EnumString, IntoStaticStr};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, EnumString, IntoStaticStr,
)]
#[serde(into = "&str")]
pub enum Revision {
    #[strum(serialize = "2024-11-05")]
    V2024_11_05,
    #[strum(serialize = "2025-03-26")]
    V2025_03_26,
    #[strum(serialize = "2025-06-18")]
    V2025_06_18,
    #[strum(serialize = "2025-11-25")]
    V2025_11_25,
    #[strum(serialize = "2026-07-28")]
    V2026_07_28,
}

impl Revision {
    /// The newest first.
    pub const ALL: [Self; 5] = [
        Self::V2026_07_28,
        Self::V2025_11_25,
        Self::V2025_06_18,
        Self::V2025_03_26,
        Self::V2024_11_05,
    ];

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether each request describes its client, in place of a handshake and a session.
    pub fn is_stateless(self) -> bool {
        self >= Self::V2026_07_28
    }
}
