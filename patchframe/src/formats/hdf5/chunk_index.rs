//! Where a dataset's chunks are, from any of the six structures that may say so.

use super::container::{CHECKSUM, Container, TAG, Visits};
use crate::array::Shape;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::Fields;
use std::cmp::Ordering;
use std::ops::Range;

/// A signature, a version and the kind of entry.
const PREFIX: usize = TAG + 1;

#[derive(Clone, Copy)]
pub struct Chunk {
    pub at: u64,
    /// The bytes that are stored.
    pub len: usize,
    /// A bit for each filter that was not applied.
    pub skipped: u32,
}

#[derive(Clone, Copy)]
pub enum Index {
    OldTree,
    Single {
        len: usize,
        skipped: u32,
    },
    /// No index: the chunks follow one another.
    Implicit,
    FixedArray,
    ExtensibleArray,
    Tree,
}

/// How a dataset is divided.
pub struct Grid {
    pub chunk: Shape,
    /// The bytes in a chunk before it is filtered.
    pub chunk_len: usize,
    /// The chunks along each dimension.
    pub counts: Shape,
    /// The chunks that each dimension may grow to, or `None` where there is no limit.
    pub limits: Vec<Option<usize>>,
}

impl Grid {
    /// A chunk's number in C order, if it lies inside the dataset.
    pub fn number(&self, position: &[usize]) -> Option<usize> {
        let mut along = position.iter().zip(&self.counts);
        along.try_fold(0, |number, (&at, &count)| (at < count).then(|| number * count + at))
    }

    /// The position of the chunk with this [`number`](Self::number).
    fn position(&self, mut number: usize) -> Shape {
        let mut position = self.counts.clone();
        for (axis, &count) in self.counts.iter().enumerate().rev() {
            (position[axis], number) =
                if axis == 0 { (number, 0) } else { (number % count, number / count) };
        }
        position
    }

    /// Where a chunk of the dataset comes in the order of `index`. An array has room for the
    /// dataset at its largest, and puts an unlimited dimension first.
    pub fn entry(&self, index: Index, position: &[usize]) -> Result<usize> {
        let entry = if matches!(index, Index::OldTree | Index::Tree) {
            self.number(position)
        } else {
            let along = || position.iter().zip(&self.limits);
            let mut unlimited = along().filter(|(_, limit)| limit.is_none()).map(|(&at, _)| at);
            let first = Some(unlimited.next().unwrap_or(0)).filter(|_| unlimited.next().is_none());
            let mut limited = along().filter_map(|(&at, limit)| Some((at, (*limit)?)));
            first.and_then(|first| {
                limited.try_fold(first, |entry, (at, len)| entry.checked_mul(len)?.checked_add(at))
            })
        };
        entry.ok_or_else(|| error!(Format, "the index has no place for chunk {position:?}"))
    }
}

/// The chunks that were written among these [entries](Grid::entry), in order.
pub fn load(
    container: Container<'_>,
    grid: &Grid,
    (index, at): (Index, u64),
    wanted: Range<usize>,
) -> Result<Vec<(usize, Chunk)>> {
    let (rank, visits, found) = (grid.chunk.len(), container.visits(), Vec::new());
    let [first, last] = [wanted.start, wanted.end - 1].map(|number| grid.position(number));
    let beside = |position: Shape| match (position < first, position > last) {
        (true, _) => Ordering::Less,
        (_, true) => Ordering::Greater,
        _ => Ordering::Equal,
    };
    let coordinates = |bytes: &[u8]| {
        let mut fields = Fields::little_endian(bytes);
        (0..rank).map(|_| fields.size(8)).collect::<Result<Shape>>()
    };
    let mut loader = Loader { container, grid, visits, wanted: wanted.clone(), found };
    match index {
        Index::Single { len, skipped } => loader.add_entry(0, Chunk { at, len, skipped }),
        Index::Implicit => {
            let count = grid.limits.iter().fold(1, |n: usize, m| n.saturating_mul(m.unwrap_or(0)));
            let len = grid.chunk_len;
            container.check_holds(at, count.saturating_mul(len) as u64)?;
            for entry in wanted.start..wanted.end.min(count) {
                loader.add_entry(entry, Chunk { at: at + (entry * len) as u64, len, skipped: 0 });
            }
        }
        Index::OldTree => {
            let position = |starts: &Shape| -> Shape {
                starts.iter().zip(&grid.chunk).map(|(start, size)| start / size).collect()
            };
            let locate = |key: &[u8]| Ok(beside(position(&coordinates(&key[8..])?)));
            container.search_old_tree(at, 16 + 8 * rank, &locate, |key, at| {
                let (mut fields, starts) = (Fields::little_endian(key), coordinates(&key[8..])?);
                let chunk = Chunk { at, len: fields.size(4)?, skipped: fields.uint(4)? as u32 };
                let on_grid = starts.iter().zip(&grid.chunk).all(|(start, size)| start % size == 0);
                ensure!(on_grid, Format, "the chunk at byte {at} lies off the grid");
                loader.add(&position(&starts), chunk);
                Ok(())
            })?
        }
        Index::Tree => {
            let split = |record: &[u8]| record.len().saturating_sub(8 * rank);
            let locate = |record: &[u8]| Ok(beside(coordinates(&record[split(record)..])?));
            container.search_tree(at, &locate, |record| {
                let (entry, position) = record.split_at(split(record));
                if let Some(chunk) = loader.chunk(entry)? {
                    loader.add(&coordinates(position)?, chunk);
                }
                Ok(())
            })?
        }
        Index::FixedArray => loader.fixed_array(at)?,
        Index::ExtensibleArray => loader.extensible_array(at)?,
    }
    let mut found = loader.found;
    found.sort_unstable_by_key(|(entry, _)| *entry);
    if let Some(pair) = found.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        bail!(Format, "chunk {:?} is listed twice", grid.position(pair[0].0));
    }
    found.shrink_to_fit();
    Ok(found)
}

struct Loader<'a> {
    container: Container<'a>,
    grid: &'a Grid,
    visits: Visits,
    wanted: Range<usize>,
    found: Vec<(usize, Chunk)>,
}

/// What the blocks of one array have in common.
#[derive(Clone, Copy)]
struct Array {
    signature: &'static str,
    /// The bytes before a block's entries.
    prefix: usize,
    entry_len: usize,
    page_entries: usize,
}

/// A run of an array's entries, which is split into pages if it is long.
struct Block<'a> {
    at: u64,
    first: usize,
    count: usize,
    /// A bit for each page that was written, from bit number `first_bit`.
    written: &'a [u8],
    first_bit: usize,
}

fn power_of_two(exponent: usize) -> Result<usize> {
    ensure!(exponent < 32, Format, "an index of chunks has blocks of 2^{exponent} entries");
    Ok(1 << exponent)
}

fn pages(count: usize, page_entries: usize) -> usize {
    if count > page_entries { count.div_ceil(page_entries) } else { 0 }
}

impl Loader<'_> {
    fn add(&mut self, position: &[usize], chunk: Chunk) {
        if let Some(number) = self.grid.number(position) {
            self.add_entry(number, chunk);
        }
    }

    fn add_entry(&mut self, entry: usize, chunk: Chunk) {
        self.found.extend(self.wanted.contains(&entry).then_some((entry, chunk)));
    }

    /// Whether any of `count` entries from number `first` is wanted.
    fn wants(&self, first: usize, count: usize) -> bool {
        first < self.wanted.end && self.wanted.start < first.saturating_add(count)
    }

    /// An address and, if the dataset has filters, a length and a mask.
    fn chunk(&self, entry: &[u8]) -> Result<Option<Chunk>> {
        let mut fields = Fields::little_endian(entry);
        let Some(at) = self.container.address(&mut fields)? else { return Ok(None) };
        let (len, skipped) = match fields.rest.len() {
            0 => (self.grid.chunk_len, 0),
            rest => (fields.size(rest.saturating_sub(4))?, fields.uint(4)? as u32),
        };
        Ok(Some(Chunk { at, len, skipped }))
    }

    fn entries(&mut self, first: usize, bytes: &[u8], entry_len: usize) -> Result {
        ensure!(entry_len > 0, Format, "an index of chunks has empty entries");
        for (offset, entry) in bytes.chunks(entry_len).enumerate() {
            if let Some(chunk) = self.chunk(entry)? {
                self.add_entry(first.saturating_add(offset), chunk);
            }
        }
        Ok(())
    }

    fn block(&mut self, array: Array, block: &Block<'_>) -> Result {
        let Array { signature, prefix, entry_len, page_entries } = array;
        let &Block { at, first, count, .. } = block;
        if !self.wants(first, count) {
            return Ok(());
        }
        let pages = pages(count, page_entries);
        let len = prefix + if pages == 0 { count * entry_len } else { 0 };
        self.visits.enter(at, len)?;
        let bytes = self.container.sealed(signature, at, len)?;
        self.entries(first, &bytes[prefix..], entry_len)?;
        let mut at = at + (len + CHECKSUM) as u64;
        for page in 0..pages {
            let (before, bit) = (page * page_entries, block.first_bit + page);
            let len = (count - before).min(page_entries) * entry_len;
            let bits = block.written.get(bit / 8);
            let bits = bits.ok_or_else(|| error!(Format, "a page has no flag"))?;
            if bits << (bit % 8) & 0x80 != 0
                && self.wants(first.saturating_add(before), page_entries)
            {
                self.visits.enter(at, len)?;
                let bytes = self.container.verified(at, len)?;
                self.entries(first.saturating_add(before), &bytes, entry_len)?;
            }
            at = at.saturating_add((len + CHECKSUM) as u64);
        }
        Ok(())
    }

    fn fixed_array(&mut self, header: u64) -> Result {
        let container = self.container;
        let head = container.sealed("FAHD", header, PREFIX + 2 + container.widths(1, 1))?;
        let mut fields = Fields::little_endian(&head[PREFIX..]);
        let (entry_len, page_entries) = (fields.size(1)?, power_of_two(fields.size(1)?)?);
        let count = container.length(&mut fields)?;
        let Some(at) = container.address(&mut fields)? else { return Ok(()) };
        let prefix = PREFIX + container.widths(1, 0);
        let written =
            &container.bytes(at + prefix as u64, pages(count, page_entries).div_ceil(8))?;
        let array =
            Array { signature: "FADB", prefix: prefix + written.len(), entry_len, page_entries };
        self.block(array, &Block { at, first: 0, count, written, first_bit: 0 })
    }

    /// A few entries, and then tiers of blocks whose number and size double in turn. The root
    /// points at the blocks of the first tiers, and at a table of blocks for each later one.
    fn extensible_array(&mut self, header: u64) -> Result {
        let container = self.container;
        let head = container.sealed("EAHD", header, PREFIX + 6 + container.widths(1, 6))?;
        let [entry_len, bits, in_root, smallest_block, fewest_blocks, page_bits] =
            std::array::from_fn(|field| usize::from(head[PREFIX + field]));
        let mut fields = Fields::little_endian(&head[PREFIX + 6 + container.widths(0, 6)..]);
        let Some(root) = container.address(&mut fields)? else { return Ok(()) };
        let (Some(block_log), Some(blocks_log), ..=48) =
            (smallest_block.checked_ilog2(), fewest_blocks.checked_ilog2(), bits)
        else {
            bail!(Format, "the index of chunks at byte {header} has impossible sizes");
        };
        let tiers = (1 + bits).saturating_sub(block_log as usize);
        let (direct_tiers, page_entries) = (2 * blocks_log as usize, power_of_two(page_bits)?);

        let pointers = 2 * (fewest_blocks - 1) + tiers.saturating_sub(direct_tiers);
        let prefix = PREFIX + container.widths(1, 0);
        let len = prefix + in_root * entry_len + container.widths(pointers, 0);
        let root = container.sealed("EAIB", root, len)?;
        let mut root = Fields::little_endian(&root[prefix..]);
        self.entries(0, root.take(in_root * entry_len)?, entry_len)?;

        let (prefix, mut next) = (prefix + bits.div_ceil(8), in_root);
        let array = Array { signature: "EADB", prefix, entry_len, page_entries };
        for tier in 0..tiers {
            let (blocks, count) = (1 << (tier / 2), smallest_block << tier.div_ceil(2));
            let (start, pages) = (next, pages(count, page_entries));
            next += blocks * count;
            let (table_len, flags_len) = (container.widths(blocks, 0), blocks * pages.div_ceil(8));
            let table;
            let (written, addresses) = if tier < direct_tiers {
                (&[][..], root.take(table_len)?)
            } else if let Some(at) = container.address(&mut root)?
                && self.wants(start, blocks * count)
            {
                table = container.sealed("EASB", at, prefix + flags_len + table_len)?;
                table[prefix..].split_at(flags_len)
            } else {
                continue;
            };
            let mut addresses = Fields::little_endian(addresses);
            for block in 0..blocks {
                let Some(at) = container.address(&mut addresses)? else { continue };
                let (first, first_bit) = (start + block * count, block * pages);
                self.block(array, &Block { at, first, count, written, first_bit })?;
            }
        }
        Ok(())
    }
}
