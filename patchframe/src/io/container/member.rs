//! The bytes of one member of a container.

use super::{Container, Unpacked, unpacked};
use crate::error::Result;
use crate::io::file::{DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::io::storage::Stamp;
use std::ops::Range;
use std::sync::Arc;

/// How some bytes of a container are compressed.
pub trait Packing: Send + Sync {
    fn unpack(&self, file: &OpenFile, stored: Range<u64>) -> Result<Unpacked>;
}

pub struct Member {
    container: Arc<Container>,
    /// The bytes of the container that must be unpacked first, if any.
    packed: Option<(Range<u64>, Arc<dyn Packing>)>,
    /// In the container, or in what those bytes unpack to.
    range: Range<u64>,
}

impl Member {
    pub(super) fn stored(container: &Arc<Container>, range: Range<u64>) -> Self {
        Self { container: Arc::clone(container), packed: None, range }
    }

    pub(super) fn packed(
        container: &Arc<Container>,
        stored: Range<u64>,
        packing: Arc<dyn Packing>,
        range: Range<u64>,
    ) -> Self {
        Self { container: Arc::clone(container), packed: Some((stored, packing)), range }
    }

    /// It changes with its container.
    pub fn stamp(&self) -> Stamp {
        Stamp { len: self.range.end - self.range.start, ..self.container.file.stamp() }
    }

    pub fn check(&self) -> Result {
        self.container.file.check()
    }

    pub fn want(&self, range: Range<u64>, wanted: &mut Wanted) {
        let at = |offset: u64| self.range.start.saturating_add(offset).min(self.range.end);
        match &self.packed {
            None => self.container.file.want(at(range.start)..at(range.end), wanted),
            Some((stored, _)) if unpacked::is_kept((self.container.serial, stored.start)) => {}
            Some((stored, _)) => self.container.file.want(stored.clone(), wanted),
        }
    }

    pub fn acquire(&self) -> Result<OpenFile> {
        let mut whole = self.container.file.acquire()?;
        if let Some((stored, packing)) = &self.packed {
            let unpack = || {
                fetch_all(&self.container.file, stored.clone());
                packing.unpack(&whole, stored.clone())
            };
            whole = unpacked::kept((self.container.serial, stored.start), unpack)?.into();
        }
        whole.part(self.range.clone())
    }
}

/// Asks a store for many parts of `range` at once.
pub(super) fn fetch_all(file: &DataFile, range: Range<u64>) {
    let mut wanted = Wanted::default();
    file.want(range, &mut wanted);
    wanted.fetch(&|| false);
}
