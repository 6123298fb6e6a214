//! What tells a tile's file from a later version of it, or from another of its name.

use crate::error::{Result, ensure};
use crate::formats::references::{Sampling, array_path};
use crate::io::place;
use crate::io::storage::{Age, Fingerprint, Recorded};
use crate::source::{Descriptor, ItemKey};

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

impl Seen {
    /// The item, one of `count`, as it is now. Nothing is known of one that is not a path.
    pub fn now(source: &Descriptor, key: &ItemKey, count: usize) -> Result<Self> {
        let ItemKey::Path(path) = key else { return Ok(Self::default()) };
        Recorded::now(&array_path(source, path), Sampling::among(count, path)).map(Self::of)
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
    pub fn check_content(self, source: &Descriptor, key: &ItemKey) -> Result {
        let (Some(_), ItemKey::Path(path)) = (self.fingerprint, key) else { return Ok(()) };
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
        let now = self.content().again(&path);
        now.and_then(|now| self.expect(now)).map_err(|error| error.in_file(path))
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
