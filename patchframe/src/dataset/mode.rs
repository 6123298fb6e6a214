//! When a verb runs: at once, or at `collect`.

use crate::util::sealed::Sealed;

/// Whether verbs run at once ([`Eager`]) or are recorded ([`Defer`]). Sealed.
pub trait Mode: Sealed + Send + Sync + 'static {
    #[doc(hidden)]
    const DEFERS: bool;
}

/// Verbs run at once.
#[derive(Debug)]
pub enum Eager {}
/// Verbs are checked at once, and run at [`collect`](super::Dataset::collect).
#[derive(Debug)]
pub enum Defer {}

impl Sealed for Eager {}
impl Mode for Eager {
    const DEFERS: bool = false;
}

impl Sealed for Defer {}
impl Mode for Defer {
    const DEFERS: bool = true;
}

/// The mode of a second dataset that a verb in mode `M` accepts. Sealed.
#[diagnostic::on_unimplemented(
    message = "an eager verb cannot take a deferred dataset",
    note = "`collect()` the argument, or `defer()` the receiver"
)]
pub trait UsableIn<M: Mode>: Mode {}

impl<M: Mode> UsableIn<M> for Eager {}
#[diagnostic::do_not_recommend]
impl UsableIn<Defer> for Defer {}
