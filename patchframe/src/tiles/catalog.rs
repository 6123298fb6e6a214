//! The files behind a tile array, and the few of them that are open.

use super::body::Body;
use super::kind::Kind;
use super::record::{Record, Seen};
use super::rows::{BLOCK, Packed, Rows};
use crate::dims::Unit;
use crate::error::{Result, ensure};
use crate::limits;
use crate::parallel::Pooled;
use crate::process::PerProcess;
use crate::source::place;
use crate::source::{ArrayInfo, Item, ItemKey, Opener};
use crate::storage::Age;
use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;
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
        let blocks = records.par_chunks(BLOCK).pooled().map(|block| pack_block(block, &root));
        let (rows, body) = Rows::pack(records.len(), &blocks.collect::<Result<Vec<_>>>()?);
        Ok(Self::new(Listing { root, kinds, rows }, body, sources))
    }

    /// The same files under another root, with the modification times that they have there.
    pub fn moved_to(&self, root: PathBuf) -> Result<Self> {
        let blocks = (0..self.listing.rows.blocks()).into_par_iter().pooled().map(|block| {
            let mut records = self.block_under(block, &root)?;
            records.iter_mut().for_each(|record| record.seen = record.seen.moved_to(&record.key));
            pack_block(&records, &root)
        });
        let (rows, body) = Rows::pack(self.listing.rows.len, &blocks.collect::<Result<Vec<_>>>()?);
        let listing = Listing { root, kinds: self.listing.kinds.clone(), rows };
        Ok(Self::new(listing, body, self.sources.clone()))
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
        record.filter(|it| it.kind < self.listing.kinds.len()).ok_or_else(|| self.body.damaged())
    }

    /// File number `file`, once it is known to be what the manifest says.
    pub fn open(&self, file: usize) -> Result<Item> {
        let known = self.opened.lock().files.get(&file).cloned();
        let (item, seen) = match known {
            Some(known) => known,
            None => self.open_afresh(file)?,
        };
        if seen.is_known() {
            seen.check(item.key(), Age::Recent)?;
        }
        Ok(item)
    }

    fn open_afresh(&self, file: usize) -> Result<(Item, Seen)> {
        let rows = self.listing.rows.block(&self.body, file / BLOCK)?;
        let record = self.decode(rows.get(file % BLOCK), &self.listing.root)?;
        if record.seen.is_known() {
            record.seen.check(&record.key, Age::Recent)?;
        }
        let source = Arc::clone(&self.sources[record.kind]);
        let item = Item::with_serial(source, record.key.clone(), self.first_serial + file as u64);
        self.check_header(&record, item.info()?).map_err(|error| item.blame(error))?;

        let mut opened = self.opened.lock();
        if opened.files.insert(file, (item.clone(), record.seen)).is_none() {
            opened.oldest_first.push_back(file);
        }
        let full = opened.oldest_first.len() > limits::OPEN_TILES;
        let oldest = opened.oldest_first.pop_front_if(|_| full);
        let closed = oldest.and_then(|oldest| opened.files.remove(&oldest));
        // Closing a file may be slow.
        drop(opened);
        drop(closed);
        Ok((item, record.seen))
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
