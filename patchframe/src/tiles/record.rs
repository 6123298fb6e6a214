//! What a manifest knows of one file.

use super::body::words;
use crate::error::{Result, ensure, error};
use crate::source::ItemKey;
use crate::source::place;
use crate::storage::Age;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};

/// Modification times are kept modulo this prime, in three bytes instead of eight.
const TIME_MODULUS: u128 = 16_777_213;
const FIELD_BYTES: usize = 7 * 8;

/// What tells a file from a later version of it. Zero stands for a part that is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    size_plus_one: u64,
    time_plus_one: u64,
}

impl Seen {
    /// The item as it is now. Nothing is known of a folder, or of an item that is not a path.
    pub fn now(key: &ItemKey, age: Age) -> Result<Self> {
        let ItemKey::Path(path) = key else { return Ok(Self::default()) };
        let stamp = place::stamp(path, age).map_err(|error| error.in_file(path))?;
        let Some(stamp) = stamp else { return Ok(Self::default()) };
        let time_plus_one = stamp.version.map_or(0, |it| (it % TIME_MODULUS) as u64 + 1);
        Ok(Self { size_plus_one: stamp.len.saturating_add(1), time_plus_one })
    }

    pub fn is_known(self) -> bool {
        self != Self::default()
    }

    /// Fails if the item is gone or has changed.
    pub fn check(self, key: &ItemKey, age: Age) -> Result {
        let ItemKey::Path(path) = key else { return Ok(()) };
        self.expect(Self::now(key, age)?).map_err(|error| error.in_file(path))
    }

    fn expect(self, now: Self) -> Result {
        let [before, after] = [self, now].map(|seen| seen.size_plus_one.saturating_sub(1));
        ensure!(
            [0, now.size_plus_one].contains(&self.size_plus_one),
            Changed,
            "the file has changed since it was scanned, from {before} bytes to {after}"
        );
        let same_time = [0, now.time_plus_one].contains(&self.time_plus_one);
        ensure!(same_time, Changed, "the file has been modified since it was scanned");
        Ok(())
    }

    /// What to expect of a copy at `key`: the same size, and its own time.
    pub fn moved_to(self, key: &ItemKey) -> Self {
        let sized = Self { time_plus_one: 0, ..self };
        Self::now(key, Age::Fresh).ok().filter(|&now| sized.expect(now).is_ok()).unwrap_or(sized)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    pub key: ItemKey,
    /// The number of its [`Kind`](super::kind::Kind).
    pub kind: usize,
    pub len: usize,
    /// In the ticks of its kind's clock.
    pub start: i64,
    pub seen: Seen,
    /// The file's own gaps, and then its own overlaps.
    pub flaws: Box<[Range<usize>]>,
    pub gap_count: usize,
}

impl Record {
    pub fn encode(&self, root: &Path) -> Result<Vec<u8>> {
        let name = match &self.key {
            ItemKey::Path(path) => {
                let below = text_of(path.strip_prefix(root).unwrap_or(path))?;
                format!("p{}", below.replace(MAIN_SEPARATOR, "/"))
            }
            ItemKey::Text(text) => format!("t{text}"),
            ItemKey::Number(number) => format!("n{number}"),
        };
        let [kind, len, gaps, flaws] =
            [self.kind, self.len, self.gap_count, self.flaws.len()].map(|count| count as u64);
        let Seen { size_plus_one, time_plus_one } = self.seen;
        let fields = [kind, len, self.start as u64, size_plus_one, time_plus_one, gaps, flaws];
        let bounds = self.flaws.iter().flat_map(|flaw| [flaw.start as u64, flaw.end as u64]);
        let fields = fields.into_iter().flat_map(u64::to_le_bytes);
        Ok(fields.chain(name.bytes()).chain(bounds.flat_map(u64::to_le_bytes)).collect())
    }

    pub fn decode(row: &[u8], root: &Path) -> Option<Self> {
        let (fields, rest) = row.split_at_checked(FIELD_BYTES)?;
        let [kind, len, start, size_plus_one, time_plus_one, gaps, flaws] = words(fields);
        let name_len = rest.len().checked_sub(usize::try_from(flaws.checked_mul(16)?).ok()?)?;
        let (name, bounds) = rest.split_at(name_len);
        let key = match str::from_utf8(name).ok()?.split_at_checked(1)? {
            ("p", below) => ItemKey::Path(root.join(below)),
            ("t", text) => ItemKey::Text(text.to_owned()),
            ("n", number) => ItemKey::Number(number.parse().ok()?),
            _ => return None,
        };
        let flaw = |bounds| words(bounds).map(|bound| bound as usize);
        (gaps <= flaws && len <= isize::MAX as u64).then(|| Self {
            key,
            kind: kind as usize,
            len: len as usize,
            start: start as i64,
            seen: Seen { size_plus_one, time_plus_one },
            flaws: bounds.chunks_exact(16).map(flaw).map(|[start, end]| start..end).collect(),
            gap_count: gaps as usize,
        })
    }
}

pub fn text_of(path: &Path) -> Result<&str> {
    let refusal = || error!(Unsupported, "a tile's path must be valid Unicode").in_file(path);
    path.to_str().ok_or_else(refusal)
}

/// How an item is named in a message.
pub fn describe(key: &ItemKey) -> String {
    match key {
        ItemKey::Path(path) => path.display().to_string(),
        ItemKey::Text(name) => format!("item {name:?}"),
        ItemKey::Number(number) => format!("item {number}"),
    }
}
