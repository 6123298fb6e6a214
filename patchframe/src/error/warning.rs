//! What is worth knowing, and does not stop the work.

use crate::limits;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fmt;

/// Something worth knowing that did not stop the work. It is also sent to the `log` crate.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    /// A file could not be read, and was left out.
    LeftOut,
    /// Chunks of an array are absent, and read as its fill value.
    AbsentChunks,
    /// More files have warnings than [are kept](crate::limits::FILE_WARNINGS).
    Unlisted,
    /// Files were listed in the order of their names as text, which is not that of their numbers.
    Order,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: String) -> Self {
        log::warn!("{message}");
        Self { kind, message }
    }

    /// Adds to `kept` those of the warnings of files that it lacks, up to the limit.
    pub(crate) fn gather<'a>(kept: &mut Vec<Self>, found: impl IntoIterator<Item = &'a Self>) {
        let mut seen = HashSet::new();
        let mut found = found.into_iter().filter(|warning| seen.insert(*warning));
        let mut added: Vec<_> = found.by_ref().take(limits::FILE_WARNINGS).cloned().collect();
        if found.next().is_some() {
            added.push(Self::unlisted());
        }
        Self::unite(kept, &added);
    }

    pub(crate) fn unlisted() -> Self {
        let message = "more files have warnings; `info().warnings()` of each array gives its own";
        Self { kind: WarningKind::Unlisted, message: message.into() }
    }

    /// Adds to `kept` those of `others` that it lacks.
    pub(crate) fn unite(kept: &mut Vec<Self>, others: &[Self]) {
        let known: HashSet<_> = kept.iter().collect();
        let added: Vec<_> = others.iter().filter(|it| !known.contains(it)).cloned().collect();
        kept.extend(added);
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
