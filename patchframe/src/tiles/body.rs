//! The bytes of a manifest's columns.

use crate::error::{Error, Result, error};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use zlib_rs::crc32::crc32;

/// Saved bytes have a checksum for each page, which is checked when the page is first used.
const PAGE: usize = 64 << 10;

/// A saved manifest, or the columns of a new one.
pub struct Storage {
    pub bytes: Vec<u8>,
    pub path: Option<PathBuf>,
}

impl Storage {
    pub fn damaged(&self) -> Error {
        let error = error!(Format, "the tile manifest is damaged");
        self.path.iter().fold(error, Error::in_file)
    }
}

/// A part of a [`Storage`].
pub struct Body {
    storage: Arc<Storage>,
    range: Range<usize>,
    /// For saved bytes, whether each page has been checked.
    checked: Box<[AtomicBool]>,
}

impl Body {
    pub fn new(mut bytes: Vec<u8>) -> Self {
        bytes.shrink_to_fit();
        let range = 0..bytes.len();
        let storage = Arc::new(Storage { bytes, path: None });
        Self { storage, range, checked: Box::default() }
    }

    /// The `len` bytes that [`save`](Self::save) wrote at `*at`, which moves past them.
    pub fn saved(storage: &Arc<Storage>, at: &mut usize, len: usize) -> Result<Self> {
        let (start, pages) = (*at, len.div_ceil(PAGE));
        let end = start.checked_add(len).and_then(|end| end.checked_add(4 * pages));
        *at = end.filter(|&end| end <= storage.bytes.len()).ok_or_else(|| storage.damaged())?;
        let checked = (0..pages).map(|_| AtomicBool::new(false)).collect();
        Ok(Self { storage: Arc::clone(storage), range: start..start + len, checked })
    }

    /// Appends the bytes, and then the checksum of each page.
    pub fn save(&self, out: &mut Vec<u8>) -> Result {
        let bytes = self.get(0, self.len())?;
        out.extend_from_slice(bytes);
        out.extend(bytes.chunks(PAGE).flat_map(|page| crc32(0, page).to_le_bytes()));
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.range.len()
    }

    pub fn get(&self, start: usize, len: usize) -> Result<&[u8]> {
        let all = &self.storage.bytes[self.range.clone()];
        let found = all.get(start..).and_then(|rest| rest.get(..len));
        let found = found.ok_or_else(|| self.damaged())?;
        for page in start / PAGE..(start + len).div_ceil(PAGE).min(self.checked.len()) {
            if !self.checked[page].load(Relaxed) {
                let saved = &self.storage.bytes[self.range.end + 4 * page..][..4];
                let bytes = &all[page * PAGE..all.len().min((page + 1) * PAGE)];
                self.expect(saved == crc32(0, bytes).to_le_bytes())?;
                self.checked[page].store(true, Relaxed);
            }
        }
        Ok(found)
    }

    pub fn damaged(&self) -> Error {
        self.storage.damaged()
    }

    /// Fails unless something holds that does in every manifest that we write.
    pub fn expect(&self, holds: bool) -> Result {
        if holds { Ok(()) } else { Err(self.damaged()) }
    }
}

/// The little-endian words that `bytes` begins with. There must be `N` of them.
pub fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let whole = bytes.as_chunks().0;
    std::array::from_fn(|at| u64::from_le_bytes(whole[at]))
}
