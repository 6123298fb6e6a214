//! What tells a tile's file from a later version of it, or from another of its name.

use crate::error::{Result, ensure};
use crate::formats::references::{Sampling, array_path, linked_from};
use crate::io::place;
use crate::io::storage::{Age, Fingerprint, Recorded};
use crate::source::{Descriptor, Item, ItemKey};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use zlib_rs::crc32::crc32;

/// Modification times are kept modulo this prime, in three bytes instead of eight.
const TIME_MODULUS: u64 = 16_777_213;
/// A file of up to this size can be written again within one tick of the file system's clock, so
/// its time does not vouch for it.
const QUICKLY_WRITTEN_BYTES: u64 = 1 << 20;
const SINCE: &str = "it was scanned";

/// Zero stands for a part that is not known. A folder has no size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    size_plus_one: u64,
    time_plus_one: u32,
    fingerprint: Option<Fingerprint>,
}

fn of_linked(error: crate::Error) -> crate::Error {
    error.reworded("the file's content", "its content, or that of a file that it links to,")
}

impl Seen {
    /// The item, one of `count`, as it is now. Nothing is known of one that is not a path.
    pub fn now(source: &Descriptor, key: &ItemKey, count: usize) -> Result<Self> {
        let ItemKey::Path(path) = key else { return Ok(Self::default()) };
        Recorded::now(&array_path(source, path), Sampling::among(count, path)).map(Self::of)
    }

    /// Takes the files that its file links to into its fingerprint, or out of it again.
    pub fn toggle_linked(self, linked: &BTreeSet<PathBuf>) -> Self {
        // As for files on a disk, so that the sum holds wherever they move.
        let sampling = Sampling::among(linked.len(), Path::new(""));
        let add = |sum, file: &PathBuf| {
            crc32(sum, &sampling.file(file).map_or(0, Fingerprint::get).to_le_bytes())
        };
        // The two lowest bits are flags.
        let sum = linked.iter().fold(0, add) & !3;
        Self {
            fingerprint: self.fingerprint.and_then(|it| Fingerprint::new(it.get() ^ sum)),
            ..self
        }
    }

    fn of(Recorded { bytes, modified, fingerprint }: Recorded) -> Self {
        Self {
            size_plus_one: bytes.map_or(0, |bytes| bytes.saturating_add(1)),
            time_plus_one: modified.map_or(0, |time| (time % TIME_MODULUS) as u32 + 1),
            fingerprint,
        }
    }

    fn content(self) -> Recorded {
        let (bytes, fingerprint) = (self.size_plus_one.checked_sub(1), self.fingerprint);
        Recorded { bytes, modified: None, fingerprint }
    }

    pub fn to_words(self) -> [u64; 2] {
        let fingerprint = self.fingerprint.map_or(0, Fingerprint::get);
        [self.size_plus_one, u64::from(fingerprint) << 32 | u64::from(self.time_plus_one)]
    }

    pub fn from_words([size_plus_one, rest]: [u64; 2]) -> Self {
        let fingerprint = Fingerprint::new((rest >> 32) as u32);
        Self { size_plus_one, time_plus_one: rest as u32, fingerprint }
    }

    /// What holds of any copy.
    pub fn without_time(self) -> Self {
        Self { time_plus_one: 0, ..self }
    }

    pub fn is_file(self) -> bool {
        self.size_plus_one > 0
    }

    /// The check before each read: a file must have its size and time. Gives it with both known.
    pub fn check_stamp(self, key: &ItemKey) -> Result<Self> {
        let (true, ItemKey::Path(path)) = (self.is_file(), key) else { return Ok(self) };
        let check = || {
            let stamp = place::stamp(path, Age::Recent)?;
            let modified = stamp.and_then(|stamp| stamp.version?.try_into().ok());
            let now = Recorded { bytes: stamp.map(|it| it.len), modified, fingerprint: None };
            self.expect(now).map(|now| Self { fingerprint: self.fingerprint, ..now })
        };
        check().map_err(|error: crate::Error| error.in_file(path))
    }

    /// The check before a first read: where times prove little, the content must be the same.
    pub fn check_content(self, item: &Item) -> Result {
        let (source, key) = (item.descriptor(), item.key());
        let (Some(_), ItemKey::Path(path)) = (self.fingerprint, key) else { return Ok(()) };
        let linked = item.linked_files();
        if !linked.is_empty() {
            return self.toggle_linked(&linked).content().check(path, SINCE).map_err(of_linked);
        }
        let is_small = self.size_plus_one <= QUICKLY_WRITTEN_BYTES && !key.is_url();
        match self.time_plus_one == 0 || !self.is_file() || is_small {
            true => self.content().check(&array_path(source, path), SINCE),
            false => Ok(()),
        }
    }

    /// Makes every check, and gives the item as it is now.
    pub fn verify(self, source: &Descriptor, key: &ItemKey) -> Result<Self> {
        let ItemKey::Path(path) = key else { return Ok(self) };
        let path = array_path(source, path);
        let linked = linked_from(source, key);
        let own = self.toggle_linked(&linked);
        let now = own.content().again(&path).and_then(|now| own.expect(now));
        let now = now.map_err(|error| if linked.is_empty() { error } else { of_linked(error) });
        let now = now.map_err(|error| error.in_file(path))?;
        Ok(if linked.is_empty() { now } else { Self { fingerprint: self.fingerprint, ..now } })
    }

    fn expect(self, now: Recorded) -> Result<Self> {
        self.content().expect_content(now, SINCE)?;
        let now = Self::of(now);
        // A folder that cannot be listed has no time.
        let is_unknown = self.time_plus_one == 0 || !(now.is_file() || now.time_plus_one > 0);
        ensure!(
            is_unknown || self.time_plus_one == now.time_plus_one,
            Changed,
            "the file has been modified since {SINCE}; if it was only copied, use `with_root` or \
             `patchframe relocate`"
        );
        Ok(now)
    }

    /// What to expect of a copy at `key`: the same size and content, and its own time.
    pub fn moved_to(self, source: &Descriptor, key: &ItemKey) -> Self {
        let copy = self.without_time();
        copy.verify(source, key).ok().filter(|now| now.fingerprint.is_some()).unwrap_or(copy)
    }
}
