//! A digest of a little of what some arrays hold, which tells a copy from a namesake.

use super::Digest;
use crate::array::{AnyArray, Fill, Run, Runs, Shape};
use crate::column::Arrays;
use crate::error::Result;
use crate::io::file::{DataFile, FileAccess};
use crate::io::place;
use crate::source::{ChunkCache, Item, ItemKey, ReadContext};
use hashbrown::HashMap;
use std::path::Path;

/// How many rows of a field are looked at, however many there are.
const ROWS: usize = 32;
/// Each is sampled at its start, its middle and its end.
const HALVES: [u64; 3] = [0, 1, 2];
const PIECE_BYTES: u64 = 4096;
/// A piece of an array has this many elements along each of its last two dimensions.
const PIECE_SIDE: usize = 32;
const CACHE_BYTES: usize = 64 << 20;

pub fn digest(arrays: &Arrays) -> Result<u64> {
    let (len, mut known, mut digest) = (arrays.items.at.len(), HashMap::new(), Digest::default());
    let count = len.min(ROWS);
    let rows =
        (0..count).map(|at| (at as u64 * (len as u64 - 1) / (count as u64 - 1).max(1)) as usize);
    for item in rows.filter_map(|row| arrays.entry(row)?.item.origins().next()) {
        if !known.contains_key(&item.address()) {
            known.insert(item.address(), of_item(item)?);
        }
        digest = digest.word(known[&item.address()].0);
    }
    Ok(digest.0)
}

fn of_item(item: &Item) -> Result<Digest> {
    let shape = Digest::default().words(item.info()?.shape.iter().map(|&len| len as u64));
    // A file that is gone fails to be read, and must not pass for a folder.
    if let ItemKey::Path(path) = item.key()
        && (place::has_file(path)? || !place::has_dir(path)?)
    {
        let recipe = item.descriptor().recipe().ok();
        let variable = recipe.and_then(|recipe| recipe["options"]["variable"].as_str());
        return of_file(path, shape.bytes(variable.unwrap_or_default().as_bytes()));
    }
    // A user's source is asked for samples only when a batch needs them.
    let source = item.source().name();
    match [crate::tiles::NAME, "zarr"].contains(&source) || source.starts_with("patchframe.") {
        true => of_elements(item, shape),
        false => Ok(shape.bytes(source.as_bytes())),
    }
}

/// Its bytes, since a lossy format may decode a little differently on another machine.
fn of_file(path: &Path, digest: Digest) -> Result<Digest> {
    let (file, mut scratch) =
        (DataFile::open(path, FileAccess::Positioned)?.acquire()?, Vec::new());
    let len = file.len().min(PIECE_BYTES);
    HALVES.into_iter().try_fold(digest.word(file.len()), |digest, halves| {
        let start = (file.len() - len) / 2 * halves;
        Ok(digest.bytes(file.bytes(start..start + len, &mut scratch)?))
    })
}

fn of_elements(item: &Item, digest: Digest) -> Result<Digest> {
    let (info, fill, cache) = (item.info()?, Fill::from(0), ChunkCache::new(CACHE_BYTES));
    let context = ReadContext { gap_fill: Some(&fill), cache: &cache, ..ReadContext::default() };
    if info.shape.contains(&0) {
        return Ok(digest);
    }
    HALVES.into_iter().try_fold(digest, |digest, halves| {
        let run = |(axis, &whole): (usize, &usize)| {
            let len = whole.min(if axis + 2 < info.shape.len() { 1 } else { PIECE_SIDE });
            Run { start: (whole - len) * halves as usize / 2, len, step: 1 }
        };
        let region: Runs = info.shape.iter().enumerate().map(run).collect();
        let shape: Shape = region.iter().map(|run| run.len).collect();
        let mut piece = AnyArray::zeros(&shape, info.dtype)?;
        item.read(&region, &mut piece.target(), &context)?;
        Ok(digest.bytes(&piece.little_endian_bytes()))
    })
}
