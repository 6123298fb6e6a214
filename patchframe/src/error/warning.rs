//! What is worth knowing, and does not stop the work.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Something worth knowing that did not stop the work. It is also sent to the `log` crate.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    kind: WarningKind,
    message: String,
}

/// The classes of [`Warning`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WarningKind {
    /// A file's header disagrees with its contents, and the contents were believed.
    Header,
    /// Some rows were too small to give a window.
    NoWindow,
    /// Windows were planned over a plan, so they point at that plan's rows.
    PlanOverPlan,
    /// A plan's own couplings were left behind when it was applied.
    PlanCouplings,
    /// A recorded step holds something that cannot be saved.
    Unsaveable,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: String) -> Self {
        log::warn!("{message}");
        Self { kind, message }
    }

    /// The class of this warning.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
