//! What a manifest knows of one file.

use super::body::words;
use super::seen::Seen;
use crate::error::{Result, error};
use crate::source::ItemKey;
use std::ops::Range;
use std::path::{MAIN_SEPARATOR, Path};

const FIELD_BYTES: usize = 7 * 8;

#[derive(Clone, Debug)]
pub struct Record {
    pub key: ItemKey,
    /// The number of its [`Kind`](super::kind::Kind).
    pub kind: usize,
    pub len: usize,
    /// In the ticks of its kind's clock or, for a raster that is placed on the ground, in pixels.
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
        let [size, version] = self.seen.to_words();
        let fields = [kind, len, self.start as u64, size, version, gaps, flaws];
        let bounds = self.flaws.iter().flat_map(|flaw| [flaw.start as u64, flaw.end as u64]);
        let fields = fields.into_iter().flat_map(u64::to_le_bytes);
        Ok(fields.chain(name.bytes()).chain(bounds.flat_map(u64::to_le_bytes)).collect())
    }

    pub fn decode(row: &[u8], root: &Path) -> Option<Self> {
        let (fields, rest) = row.split_at_checked(FIELD_BYTES)?;
        let [kind, len, start, size, version, gaps, flaws] = words(fields);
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
            seen: Seen::from_words([size, version]),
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
