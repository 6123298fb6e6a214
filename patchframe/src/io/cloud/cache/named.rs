//! Blocks in a file that processes share, and that outlives them.
//!
//! The file has a fixed size: a heading, an index, and slots. A block may lie in any slot of one
//! small set. Nothing is locked, and the index is only a hint: each page of a slot is sealed with
//! its block's key and a checksum. So a racing or killed writer can cost a block, and never gives
//! a wrong byte.

use super::positioned::{read_at, write_at};
use super::{BLOCK, BlockKey, Blocks};
use crate::error::{Result, ensure};
use std::fs::File;
use std::path::Path;
use std::sync::Once;
use std::time::{SystemTime, UNIX_EPOCH};
use zlib_rs::crc32::crc32;

const HEADING: &[u8; 32] = b"patchframe disk cache, layout 1\n";
/// The most slots in a set.
const WAYS: usize = 64;
/// A short read checks only the pages that it touches.
const PAGE: usize = 4096;
const TAG: usize = size_of::<Tag>();
/// A page, its tag and their checksum.
const SEALED: usize = PAGE + TAG + 4;
const SLOT: u64 = BLOCK / PAGE as u64 * SEALED as u64;
const ENTRY: u64 = size_of::<Entry>() as u64;
/// A block's time of use is written down at most once in this many milliseconds.
const COARSENESS: u64 = 1000;

/// An object, its version, and the number of a block.
type Tag = [u64; 3];
/// A tag and the time of its last use, or zeros.
type Entry = [u64; 4];

pub struct Named {
    file: File,
    sets: u64,
    ways: u64,
    warning: Once,
}

fn tag((id, block): BlockKey) -> Tag {
    [(id >> 64) as u64, id as u64, block]
}

fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

impl Named {
    pub fn open(path: &Path, bytes: u64) -> Result<Self> {
        let mut options = File::options();
        // It holds whatever this user may read.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.read(true).write(true).create(true).truncate(false).open(path)?;
        let (about, mut heading) = (file.metadata()?, [0; HEADING.len()]);
        let is_ours =
            about.len() == 0 || (read_at(&file, &mut heading, 0).is_ok() && heading == *HEADING);
        ensure!(
            about.is_file() && is_ours,
            InvalidArgument,
            "this is not a disk cache, so it will not be written to"
        );
        let slots = (bytes - HEADING.len() as u64) / (ENTRY + SLOT);
        let sets = slots.div_ceil(WAYS as u64);
        let cache = Self { file, sets, ways: slots / sets, warning: Once::new() };
        let len = cache.slot_at(sets * cache.ways);
        if about.len() != len {
            write_at(&cache.file, HEADING, 0)?;
            cache.file.set_len(HEADING.len() as u64)?;
            cache.file.set_len(len)?;
        }
        Ok(cache)
    }

    fn entry_at(slot: u64) -> u64 {
        HEADING.len() as u64 + slot * ENTRY
    }

    fn slot_at(&self, slot: u64) -> u64 {
        Self::entry_at(self.sets * self.ways) + slot * SLOT
    }

    /// The slots of a set, with their entries. None if the index cannot be read.
    fn set(&self, number: u64) -> impl Iterator<Item = (u64, Entry)> {
        let (first, mut entries) = (number * self.ways, [[0; 4]; WAYS]);
        let out = bytemuck::cast_slice_mut(&mut entries[..self.ways as usize]);
        let ways = read_at(&self.file, out, Self::entry_at(first)).map_or(0, |()| self.ways);
        (first..first + ways).zip(entries)
    }

    /// An object's blocks take the sets in turn, so a large one fills them evenly.
    fn set_of(&self, [object, _, block]: Tag) -> impl Iterator<Item = (u64, Entry)> {
        self.set(object.wrapping_add(block) % self.sets)
    }

    fn note(&self, slot: u64, [object, version, block]: Tag, used: u64) -> std::io::Result<()> {
        let entry: Entry = [object, version, block, used];
        write_at(&self.file, bytemuck::cast_slice(&entry), Self::entry_at(slot))
    }

    fn find(&self, tag: Tag) -> Option<u64> {
        let (slot, [.., used]) = self.set_of(tag).find(|(_, entry)| entry[..3] == tag)?;
        if now().abs_diff(used) > COARSENESS {
            _ = self.note(slot, tag, now());
        }
        Some(slot)
    }
}

impl Blocks for Named {
    fn count(&self) -> u64 {
        let entries = (0..self.sets).flat_map(|number| self.set(number));
        entries.filter(|(_, [.., used])| *used != 0).count() as u64
    }

    fn holds(&self, key: BlockKey) -> bool {
        self.find(tag(key)).is_some()
    }

    fn has_met(&self, object: u64) -> bool {
        self.set_of([object, 0, 0]).any(|(_, entry)| entry[0] == object && entry[2] == 0)
    }

    fn read(&self, key: BlockKey, at: u64, mut out: &mut [u8]) -> Result<bool> {
        let (tag, at) = (tag(key), at as usize);
        let Some(slot) = self.find(tag) else { return Ok(false) };
        let (first, mut skipped) = (at / PAGE, at % PAGE);
        let mut sealed = vec![0; (skipped + out.len()).div_ceil(PAGE) * SEALED];
        let is_sound = |page: &[u8]| {
            let (body, sum) = page.split_at(PAGE + TAG);
            body[PAGE..] == *bytemuck::bytes_of(&tag) && crc32(0, body).to_le_bytes() == sum
        };
        let read = read_at(&self.file, &mut sealed, self.slot_at(slot) + (first * SEALED) as u64);
        if read.is_err() || !sealed.chunks(SEALED).all(is_sound) {
            self.note(slot, [0; 3], 0)?;
            return Ok(false);
        }
        for page in sealed.chunks(SEALED) {
            let (filled, rest) = out.split_at_mut(out.len().min(PAGE - skipped));
            filled.copy_from_slice(&page[skipped..][..filled.len()]);
            (out, skipped) = (rest, 0);
        }
        Ok(true)
    }

    fn keep(&self, key: BlockKey, block: &[u8]) {
        let (tag, now) = (tag(key), now());
        // Writers of different blocks prefer different free slots. A time to come is damage.
        let worth = |&(slot, entry): &(u64, Entry)| {
            let used = if entry[3] > now + COARSENESS { 0 } else { entry[3] };
            (entry[..3] != tag, used, slot.wrapping_add(tag[1] ^ tag[2]) % self.ways)
        };
        let least = self.set_of(tag).min_by_key(worth);
        let Some((slot, _)) = least.filter(|(_, entry)| entry[..3] != tag) else { return };
        let mut sealed = vec![0; block.len().div_ceil(PAGE) * SEALED];
        for (page, bytes) in sealed.chunks_mut(SEALED).zip(block.chunks(PAGE)) {
            let (body, sum) = page.split_at_mut(PAGE + TAG);
            body[..bytes.len()].copy_from_slice(bytes);
            body[PAGE..].copy_from_slice(bytemuck::bytes_of(&tag));
            sum.copy_from_slice(&crc32(0, body).to_le_bytes());
        }
        let written = write_at(&self.file, &sealed, self.slot_at(slot));
        if let Err(cause) = written.and_then(|()| self.note(slot, tag, now)) {
            self.warning.call_once(|| log::warn!("the disk cache has stopped growing: {cause}"));
        }
    }
}
