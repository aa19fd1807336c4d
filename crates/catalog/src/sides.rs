//! The sandboxes beside the main one, and what is kept for each.

use std::num::NonZeroUsize;
use std::sync::OnceLock;

use cubby_support::executor::LANES;

/// Lane 0 has the main sandbox, and so is no side.
#[derive(Clone, Copy)]
pub(super) enum Side {
    /// It serves until the pool is reserved, which a process that makes one call never waits for.
    WithoutPool,
    Lane(NonZeroUsize),
}

/// A `T` for each [`Side`], made at its first use. Each may turn out to have none.
pub(super) struct Sides<T> {
    without_pool: OnceLock<Option<T>>,
    lanes: [OnceLock<Option<T>>; LANES - 1],
}

impl<T> Sides<T> {
    pub(super) fn new() -> Self {
        Self {
            without_pool: OnceLock::new(),
            lanes: Default::default(),
        }
    }

    pub(super) fn get_or_make(&self, side: Side, make: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.cell(side).get_or_init(make).as_ref()
    }

    pub(super) fn get(&self, side: Side) -> Option<&T> {
        self.cell(side).get()?.as_ref()
    }

    fn cell(&self, side: Side) -> &OnceLock<Option<T>> {
        match side {
            Side::WithoutPool => &self.without_pool,
            Side::Lane(lane) => &self.lanes[lane.get() - 1],
        }
    }
}
