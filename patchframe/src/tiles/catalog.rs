//! The files behind a tile array, and the few of them that are open.

use super::body::Body;
use super::kind::Kind;
use super::record::{Record, describe};
use super::rows::{BLOCK, Packed, Rows};
use super::seen::Seen;
use crate::dims::Unit;
use crate::error::{Result, ensure};
use crate::formats::references::below;
use crate::io::place;
use crate::limits;
use crate::source::{ArrayInfo, Descriptor, Item, ItemKey, Opener};
use crate::util::parallel;
use crate::util::process::PerProcess;
use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The part of a catalog that is saved as text.
#[derive(Clone, Serialize, Deserialize)]
pub struct Listing {
    /// The folder that holds every path. Empty if there is none.
    pub root: PathBuf,
    pub kinds: Vec<Kind>,
    pub rows: Rows,
    /// Whether the files were found away from where the records took their times.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_moved: bool,
}

/// Shared by all the views of an archive, so that they open each file once.
pub struct Catalog {
    pub listing: Listing,
    pub body: Body,
    /// One for each kind.
    pub sources: Vec<Arc<dyn Opener>>,
    /// A file that is opened again has the serial it had, and so finds its chunks in the cache.
    first_serial: u64,
    opened: PerProcess<Mutex<Opened>>,
}

#[derive(Default)]
struct Opened {
    files: HashMap<usize, (Item, Seen)>,
    oldest_first: VecDeque<usize>,
    /// The files whose content has passed its check, with the times that they had then.
    checked: HashMap<usize, Seen>,
}

impl Catalog {
    pub fn new(listing: Listing, body: Body, sources: Vec<Arc<dyn Opener>>) -> Self {
        let first_serial = Item::reserve_serials(listing.rows.len as u64);
        Self { listing, body, sources, first_serial, opened: PerProcess::new() }
    }

    pub fn pack(
        records: &[Record],
        kinds: Vec<Kind>,
        sources: Vec<Arc<dyn Opener>>,
    ) -> Result<Self> {
        let root = common_folder(records);
        let blocks = parallel::try_map(records.chunks(BLOCK), |block| pack_block(block, &root));
        let (rows, body) = Rows::pack(records.len(), &blocks?);
        Ok(Self::new(Listing { root, kinds, rows, has_moved: false }, body, sources))
    }

    /// The same files under another root, with the modification times that they have there.
    pub fn moved_to(&self, root: PathBuf) -> Result<Self> {
        let blocks = parallel::try_map(0..self.listing.rows.blocks(), |block| {
            let mut records = self.block_under(block, &root)?;
            parallel::map(&mut records, |record| {
                record.seen = record.seen.moved_to(self.source_of(record), &record.key);
            });
            pack_block(&records, &root)
        });
        let (rows, body) = Rows::pack(self.listing.rows.len, &blocks?);
        let listing = Listing { root, kinds: self.listing.kinds.clone(), rows, has_moved: false };
        Ok(Self::new(listing, body, self.sources.clone()))
    }

    /// The same files under another root. None is looked at until it is read.
    #[cfg(feature = "parquet")]
    pub fn found_at(&self, root: PathBuf) -> Result<Self> {
        let body = Body::new(self.body.get(0, self.body.len())?.to_vec());
        let listing = Listing { root, has_moved: true, ..self.listing.clone() };
        Ok(Self::new(listing, body, self.sources.clone()))
    }

    pub fn source_of(&self, record: &Record) -> &Descriptor {
        &self.listing.kinds[record.kind].source
    }

    /// The path of the first file below the root, if the tiles are files.
    pub fn first_file(&self) -> Result<Option<String>> {
        if self.listing.rows.len == 0 || self.listing.root.as_os_str().is_empty() {
            return Ok(None);
        }
        Ok(self.block(0)?.into_iter().find_map(|record| match record.key {
            ItemKey::Path(path) => Some(below(&self.listing.root, &path)),
            _ => None,
        }))
    }

    /// How file number `file` is named in a message.
    pub fn name(&self, file: usize) -> Option<String> {
        Some(describe(&self.block(file / BLOCK).ok()?.get(file % BLOCK)?.key))
    }

    /// The records from number `block * BLOCK` on.
    pub fn block(&self, block: usize) -> Result<Vec<Record>> {
        self.block_under(block, &self.listing.root)
    }

    fn block_under(&self, block: usize, root: &Path) -> Result<Vec<Record>> {
        let rows = self.listing.rows.block(&self.body, block)?;
        rows.iter().map(|row| self.decode(Some(row), root)).collect()
    }

    fn decode(&self, row: Option<&Vec<u8>>, root: &Path) -> Result<Record> {
        let record = row.and_then(|row| Record::decode(row, root));
        let record = record.filter(|it| it.kind < self.listing.kinds.len());
        let mut record = record.ok_or_else(|| self.body.damaged())?;
        if self.listing.has_moved {
            record.seen = record.seen.without_time();
        }
        Ok(record)
    }

    /// File number `file`, once it is known to be what the manifest says.
    pub fn open(&self, file: usize) -> Result<Item> {
        let (item, seen) = self.known(file)?;
        seen.check_stamp(item.key())?;
        Ok(item)
    }

    /// For planning a read: the file may have changed since it was opened.
    pub fn open_unchecked(&self, file: usize) -> Result<Item> {
        self.known(file).map(|(item, _)| item)
    }

    fn known(&self, file: usize) -> Result<(Item, Seen)> {
        let known = self.opened.lock().files.get(&file).cloned();
        known.map_or_else(|| self.open_afresh(file), Ok)
    }

    fn open_afresh(&self, file: usize) -> Result<(Item, Seen)> {
        let rows = self.listing.rows.block(&self.body, file / BLOCK)?;
        let record = self.decode(rows.get(file % BLOCK), &self.listing.root)?;
        let checked = self.opened.lock().checked.get(&file).copied();
        let seen = checked.unwrap_or(record.seen).check_stamp(&record.key)?;
        let source = Arc::clone(&self.sources[record.kind]);
        let item = Item::with_serial(source, record.key.clone(), self.first_serial + file as u64);
        self.check_header(&record, item.info()?).map_err(|error| item.with_context(error))?;
        if checked.is_none() {
            record.seen.check_content(&item)?;
        }

        let mut opened = self.opened.lock();
        // Nothing cheaper vouches for a folder, so it is checked whenever it is opened.
        opened.checked.extend(seen.is_file().then_some((file, seen)));
        if opened.files.insert(file, (item.clone(), seen)).is_none() {
            opened.oldest_first.push_back(file);
        }
        let full = opened.oldest_first.len() > limits::OPEN_TILES;
        let oldest = opened.oldest_first.pop_front_if(|_| full);
        let closed = oldest.and_then(|oldest| opened.files.remove(&oldest));
        // Closing a file may be slow.
        drop(opened);
        drop(closed);
        Ok((item, seen))
    }

    fn check_header(&self, record: &Record, info: &ArrayInfo) -> Result {
        let kind = &self.listing.kinds[record.kind];
        let along = kind.along.filter(|&along| along < info.shape.len());
        let (found, start) = Kind::of(&kind.source, info, along);
        let (len, due) = (along.map_or(0, |along| info.shape[along]), record.len);
        kind.check(&found, len, "its tile array")?;
        ensure!(len == due, Shape, "it is {len} samples long, but its tile array expects {due}");
        // A declared start stands where the file gives none.
        let given = found.clock.filter(|unit| *unit == Unit::UTC || start != 0);
        if let Some(unit) = given.filter(|unit| kind.clock.as_ref() == Some(unit)) {
            let (has, due) = (unit.describe(start), unit.describe(record.start));
            let same = start == record.start;
            ensure!(same, Changed, "it starts at {has}, but its tile array expects {due}");
        }
        Ok(())
    }
}

fn pack_block(records: &[Record], root: &Path) -> Result<Packed> {
    Packed::new(&records.iter().map(|record| record.encode(root)).collect::<Result<Vec<_>>>()?)
}

fn common_folder(records: &[Record]) -> PathBuf {
    let folders = records.iter().filter_map(|record| match &record.key {
        ItemKey::Path(path) => path.parent(),
        _ => None,
    });
    let common = folders
        .reduce(|common, folder| place::shared_folder(common, folder).unwrap_or(Path::new("")));
    common.map(Path::to_owned).unwrap_or_default()
}
