//! A TIFF's directories, and the tags in them.

use crate::error::{Result, bail, ensure, error};
use crate::io::file::OpenFile;
use crate::limits;
use std::collections::HashSet;
use std::ops::Range;

/// A tag's number, and its name in the specification.
#[derive(Clone, Copy)]
pub struct Tag(pub u16, pub &'static str);

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub big_endian: bool,
    /// The bytes in an offset: 4, or 8 in a BigTIFF.
    offset_size: usize,
}

impl Encoding {
    pub fn of(head: &[u8]) -> Option<Self> {
        let (big_endian, offset_size) = match head.get(..4)? {
            b"II*\0" => (false, 4),
            b"MM\0*" => (true, 4),
            b"II+\0" => (false, 8),
            b"MM\0+" => (true, 8),
            _ => return None,
        };
        Some(Self { big_endian, offset_size })
    }

    fn integer(self, bytes: &[u8]) -> u64 {
        let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }

    fn integers(self, bytes: &[u8], size: usize) -> Vec<u64> {
        bytes.chunks_exact(size).map(|value| self.integer(value)).collect()
    }

    fn entry_size(self) -> usize {
        4 + 2 * self.offset_size
    }
}

/// The chain of a file's directories. It ends after its first error.
pub struct Directories<'a> {
    file: &'a OpenFile,
    encoding: Encoding,
    /// Where the TIFF begins in the file.
    base: u64,
    next: u64,
    seen: HashSet<u64>,
    /// Honest directories do not overlap, so together they are no longer than the file.
    unclaimed_bytes: u64,
}

impl<'a> Directories<'a> {
    pub fn new(file: &'a OpenFile) -> Result<Self> {
        Self::embedded(file, 0)
    }

    /// Those of a TIFF that begins at byte `base` of another file, of which only tags are read.
    pub fn embedded(file: &'a OpenFile, base: u64) -> Result<Self> {
        let len = file.len();
        let encoding = Encoding::of(&read(file, base, len.min(4))?)
            .ok_or_else(|| error!(Format, "the file does not begin as a TIFF does"))?;
        let size = encoding.offset_size as u64;
        let next = encoding.integer(&read(file, base + size, size)?);
        Ok(Self { file, encoding, base, next, seen: HashSet::new(), unclaimed_bytes: len })
    }

    /// Goes on from the directory at byte `at`.
    pub fn seek(&mut self, at: u64) -> &mut Self {
        self.next = at;
        self
    }

    fn read_at(&mut self, at: u64) -> Result<Directory<'a>> {
        let Self { file, encoding, base, .. } = *self;
        ensure!(self.seen.insert(at), Format, "the directories form a loop");
        let count_size = if encoding.offset_size == 4 { 2 } else { 8 };
        let count = encoding.integer(&read(file, base.saturating_add(at), count_size)?);
        ensure!(count <= u16::MAX.into(), Format, "a directory claims {count} tags");
        let (start, len) = (base + at + count_size, count as usize * encoding.entry_size());
        // A file that ends before the link has lost only the directories after this one.
        let has_link = start + (len + encoding.offset_size) as u64 <= file.len();
        let link_size = if has_link { encoding.offset_size } else { 0 };
        let mut entries = read(file, start, (len + link_size) as u64)?;
        let unclaimed = self.unclaimed_bytes.checked_sub(entries.len() as u64);
        self.unclaimed_bytes =
            unclaimed.ok_or_else(|| error!(Format, "the directories overlap"))?;
        self.next = if has_link { encoding.integer(&entries.split_off(len)) } else { file.len() };
        Ok(Directory { file, encoding, base, at, entries })
    }
}

impl<'a> Iterator for Directories<'a> {
    type Item = Result<Directory<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let at = std::mem::take(&mut self.next);
        (at != 0).then(|| self.read_at(at))
    }
}

fn read(file: &OpenFile, at: u64, len: u64) -> Result<Vec<u8>> {
    Ok(file.bytes(at..at.saturating_add(len), &mut Vec::new())?.to_vec())
}

/// The bytes in a value of a type, if the type is one that is expected.
type SizeOf = fn(u64) -> Option<usize>;

fn integer_size(kind: u64) -> Option<usize> {
    match kind {
        1 | 6 => Some(1),
        3 | 8 => Some(2),
        4 | 9 | 13 => Some(4),
        16..=18 => Some(8),
        _ => None,
    }
}

/// The integers of a tag, which have been read once and so are known to lie in the file.
#[derive(Clone, Copy)]
pub struct List {
    at: u64,
    count: usize,
    size: usize,
    encoding: Encoding,
}

impl List {
    /// Those in `range`, which may reach past the last.
    pub fn read(&self, file: &OpenFile, range: Range<usize>) -> Result<Vec<u64>> {
        let [start, end] = [range.start, range.end.min(self.count)].map(|at| at * self.size);
        let bytes = read(file, self.at + start as u64, (end - start) as u64)?;
        Ok(self.encoding.integers(&bytes, self.size))
    }
}

/// The tags of one image. Their values are read when asked for.
pub struct Directory<'a> {
    file: &'a OpenFile,
    pub encoding: Encoding,
    base: u64,
    pub at: u64,
    entries: Vec<u8>,
}

impl Directory<'_> {
    fn entry(&self, Tag(number, _): Tag) -> Option<&[u8]> {
        let mut entries = self.entries.chunks_exact(self.encoding.entry_size());
        entries.find(|entry| self.encoding.integer(&entry[..2]) == u64::from(number))
    }

    /// The bytes of a tag's values and the size of each.
    fn values(&self, tag: Tag, size_of: SizeOf) -> Result<(Vec<u8>, usize)> {
        self.first_values(tag, size_of, u64::MAX)
    }

    fn first_values(&self, tag: Tag, size_of: SizeOf, most: u64) -> Result<(Vec<u8>, usize)> {
        let (encoding, Tag(_, name)) = (self.encoding, tag);
        let Some(entry) = self.entry(tag) else { return Ok((Vec::new(), 1)) };
        let kind = encoding.integer(&entry[2..4]);
        let Some(size) = size_of(kind) else {
            bail!(Format, "the tag {name} has values of the wrong type ({kind})");
        };
        let (count, inline) = entry[4..].split_at(encoding.offset_size);
        let len = encoding.integer(count).saturating_mul(size as u64);
        if len <= inline.len() as u64 {
            return Ok((inline[..len as usize].to_vec(), size));
        }
        let (len, limit) = (len.min(most.saturating_mul(size as u64)), limits::METADATA_BYTES);
        let is_too_long = len > limit && len <= self.file.len();
        ensure!(!is_too_long, Limit, "the tag {name} has {len} bytes, and the limit is {limit}");
        let bytes = read(self.file, self.base.saturating_add(encoding.integer(inline)), len);
        Ok((bytes.map_err(|error| error.about(format_args!("the tag {name}")))?, size))
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.entry(tag).is_some()
    }

    pub fn file_len(&self) -> u64 {
        self.file.len()
    }

    /// Empty if the tag is absent.
    pub fn integers(&self, tag: Tag) -> Result<Vec<u64>> {
        let (bytes, size) = self.values(tag, integer_size)?;
        Ok(self.encoding.integers(&bytes, size))
    }

    /// Where a tag's [`integers`](Self::integers) are, unless they fit in the directory itself.
    pub fn list(&self, tag: Tag) -> Option<List> {
        let (encoding, entry) = (self.encoding, self.entry(tag)?);
        let size = integer_size(encoding.integer(&entry[2..4]))?;
        let (count, at) = entry[4..].split_at(encoding.offset_size);
        let (count, at) = (encoding.integer(count) as usize, encoding.integer(at));
        (count > encoding.offset_size / size).then_some(List { at, count, size, encoding })
    }

    /// A tag's only value. More are refused unread, since every directory could claim the file.
    pub fn single(&self, tag: Tag) -> Result<Option<u64>> {
        let count = self.entry(tag).map(|entry| &entry[4..][..self.encoding.offset_size]);
        let count = count.map_or(0, |count| self.encoding.integer(count));
        ensure!(count <= 1, Format, "the tag {} has {count} values, not one", tag.1);
        self.integer(tag)
    }

    /// A tag's one value, which may be repeated for each band.
    pub fn integer(&self, tag: Tag) -> Result<Option<u64>> {
        let values = self.integers(tag)?;
        let same = values.iter().all(|value| *value == values[0]);
        ensure!(same, Unsupported, "bands that differ in {} are not supported", tag.1);
        Ok(values.first().copied())
    }

    /// Empty if the tag is absent.
    pub fn doubles(&self, tag: Tag) -> Result<Vec<f64>> {
        let (bytes, _) = self.values(tag, |kind| (kind == 12).then_some(8))?;
        Ok(bytes
            .chunks_exact(8)
            .map(|value| f64::from_bits(self.encoding.integer(value)))
            .collect())
    }

    /// Empty if the tag is absent.
    pub fn fractions(&self, tag: Tag) -> Result<Vec<f64>> {
        let (bytes, _) = self.values(tag, |kind| (kind == 5).then_some(8))?;
        let terms = self.encoding.integers(&bytes, 4);
        Ok(terms.as_chunks().0.iter().map(|&[above, below]| above as f64 / below as f64).collect())
    }

    /// A tag's first `most` values, of any type, for comparing it with another's.
    pub fn sample(&self, tag: Tag, most: u64) -> Result<Vec<u64>> {
        let size_of = |kind| integer_size(kind).or(Some(if kind == 12 { 8 } else { 1 }));
        let (bytes, size) = self.first_values(tag, size_of, most)?;
        Ok(self.encoding.integers(&bytes, size))
    }

    /// Empty if the tag is absent.
    pub fn bytes(&self, tag: Tag) -> Result<Vec<u8>> {
        self.first_bytes(tag, u64::MAX)
    }

    /// Like [`bytes`](Self::bytes), reading no further than `most` of them.
    pub fn first_bytes(&self, tag: Tag, most: u64) -> Result<Vec<u8>> {
        Ok(self.first_values(tag, |kind| matches!(kind, 1 | 2 | 7).then_some(1), most)?.0)
    }
}
