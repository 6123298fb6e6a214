//! A checksum of a file's size and of samples of its content. Saved files hold these, so the
//! samples and the sum can never change.

use crate::error::Result;
use crate::io::file::{DataFile, FileAccess};
use crate::io::remote::Wanted;
use crate::io::storage::{Fingerprint, Member};
use crate::util::url::is_url;
use std::path::Path;
use zlib_rs::adler32::adler32;
use zlib_rs::crc32::crc32;

const SAMPLE_BYTES: u64 = 4 << 10;
/// The most files that are sampled thoroughly together, which bounds that work at 2 GiB.
const FEW_FILES: usize = 2048;

/// How much is read. A fingerprint's lowest bit says which it was.
#[derive(Clone, Copy, PartialEq)]
pub enum Sampling {
    Light = 0,
    Thorough = 1,
}

impl Sampling {
    /// For the file at `path`, which is one of `count`.
    pub fn among(count: usize, path: &Path) -> Self {
        if count <= FEW_FILES && !is_url(path) { Self::Thorough } else { Self::Light }
    }

    pub fn of(fingerprint: Fingerprint) -> Self {
        if fingerprint.get() & 1 == 1 { Self::Thorough } else { Self::Light }
    }

    /// All of a small file, and pieces from the start to the end of a larger one.
    pub fn file(self, path: &Path) -> Result<Fingerprint> {
        let file = DataFile::open(path, FileAccess::Positioned)?;
        let (whole, samples) = match self {
            Self::Light => (16 << 10, 4),
            Self::Thorough => (1 << 20, 16),
        };
        let (len, mut wanted) = (file.len(), Wanted::default());
        let (size, count) = if len <= whole { (len, 1) } else { (SAMPLE_BYTES, samples) };
        let ranges = || spread(len - size, count).map(|start| start..start + size);
        ranges().for_each(|range| file.want(range, &mut wanted));
        wanted.fetch(&|| false);

        let (open, mut scratch, mut sum) = (file.acquire()?, Vec::new(), Sum::default());
        sum.add(&len.to_le_bytes());
        for range in ranges() {
            sum.add(open.bytes(range, &mut scratch)?);
        }
        Ok(sum.finish(self))
    }

    /// The name of every member, and the light fingerprints of some.
    pub fn folder(self, folder: &Path, members: &[Member]) -> Result<Fingerprint> {
        let mut sum = Sum::default();
        for Member { name, .. } in members {
            sum.add(name.as_bytes());
            sum.add(&[0]);
        }
        let (len, samples) = (members.len() as u64, if self == Self::Light { 4 } else { 64 });
        for at in spread(len.saturating_sub(1), len.min(samples)) {
            let path = folder.join(&members[at as usize].name);
            sum.add(&Self::Light.file(&path)?.get().to_le_bytes());
        }
        Ok(sum.finish(self))
    }
}

/// `count` numbers, evenly from 0 to `last`.
fn spread(last: u64, count: u64) -> impl Iterator<Item = u64> {
    let steps = u128::from(count.max(2) - 1);
    (0..count).map(move |at| (u128::from(last) * u128::from(at) / steps) as u64)
}

/// Two sums, because data that is followed by its own CRC-32 always has the same one.
#[derive(Default)]
struct Sum {
    crc: u32,
    adler: u32,
}

impl Sum {
    fn add(&mut self, bytes: &[u8]) {
        (self.crc, self.adler) = (crc32(self.crc, bytes), adler32(self.adler, bytes));
    }

    fn finish(self, sampling: Sampling) -> Fingerprint {
        let sum = self.crc.wrapping_add(self.adler.rotate_left(1));
        // The second bit keeps it from being zero.
        Fingerprint::new(sum & !1 | 2 | sampling as u32).expect("a bit is set")
    }
}
