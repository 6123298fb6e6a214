//! Files that lack some or all of their samples, among files with no starts. How many are lost is
//! not known, so no later sample is in its place beside the earlier ones.

use super::manifest::Manifest;
use super::record::describe;
use crate::array::Run;
use crate::error::{Result, bail};
use crate::formats::references::{cleaned, route};
use crate::source::ItemKey;
use std::path::Path;

/// How many of them an error names.
const NAMED: usize = 3;

/// The key as a header holds it, which stays right when the root moves.
pub fn relative(key: &ItemKey, root: &Path) -> ItemKey {
    let ItemKey::Path(path) = key else { return key.clone() };
    ItemKey::Path(route(root, path).unwrap_or_else(|| path.to_string_lossy().into()).into())
}

/// The inverse of [`relative`].
pub fn absolute(key: &ItemKey, root: &Path) -> ItemKey {
    let ItemKey::Path(path) = key else { return key.clone() };
    ItemKey::Path(cleaned(&root.join(path)))
}

impl Manifest {
    /// Refuses a run along `dim` that has samples on both sides of lost ones.
    pub fn check_unbroken(&self, dim: usize, run: Run) -> Result {
        if !self.grid.has_breaks(dim) {
            return Ok(());
        }
        // Among files with starts, a break is a jump of the clock, and loses nothing.
        let mut kinds = self.catalogs.iter().flat_map(|catalog| &catalog.listing.kinds);
        if !kinds.any(|kind| kind.along.is_some() && !kind.timed) {
            return Ok(());
        }
        let breaks = self.grid.marks(dim, run.bounds())?.breaks;
        let Some(at) = breaks.iter().find(|it| it.is_empty()).map(|it| it.start) else {
            return Ok(());
        };
        let names: Vec<_> = self.header.lost.iter().take(NAMED).map(describe).collect();
        let more = if self.header.lost.len() > NAMED { ", …" } else { "" };
        let names =
            if names.is_empty() { "".into() } else { format!(" ({}{more})", names.join(", ")) };
        bail!(
            OutOfBounds,
            "an unknown number of samples is lost at {}={at}, where a file was unreadable or cut{names}; \
             read each side by itself, or mend the file or leave it out and scan again",
            self.header.dim_name(dim)
        )
    }
}
