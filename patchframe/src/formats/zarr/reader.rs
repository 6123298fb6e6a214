//! Finds and decodes the chunks of one array.

use super::codec::stored_bound;
use super::metadata::{Keys, Metadata};
use super::node::Array;
use super::shard::{Shard, Sharding};
use crate::array::{Run, Shape, Target, for_each_block};
use crate::error::{Result, ensure};
use crate::formats::OpenOptions;
use crate::formats::scratch::chunk_bytes;
use crate::source::file::DataFile;
use crate::source::place;
use crate::source::remote::Wanted;
use crate::source::{ArrayInfo, FileAccess, ReadContext, Reader};
use crate::storage::{Age, Stamp};
use crate::url::is_url;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

pub struct ZarrReader {
    folder: PathBuf,
    /// If this is gone or changed then so is the array, and an absent chunk proves nothing.
    metadata_file: DataFile,
    metadata: Metadata,
    chunk_bytes: usize,
    shards: Mutex<HashMap<PathBuf, Arc<Shard>>>,
    /// Each object as it was when first read, or `None` if it was absent.
    objects: Mutex<HashMap<PathBuf, Option<Stamp>>>,
    /// What was cached of an earlier store at this URL must not pass for part of this one.
    age: Age,
    access: FileAccess,
    strict: bool,
}

impl ZarrReader {
    pub fn new(array: Array, options: &OpenOptions) -> Result<Self> {
        let mut metadata = Metadata::parse(&array.document, array.attributes()?)?;
        if is_nested_unsaid(&array, &metadata)? {
            metadata.keys = Keys::NESTED;
        }
        Ok(Self {
            folder: array.folder,
            metadata_file: array.file,
            chunk_bytes: chunk_bytes(&metadata.chunk, metadata.info.dtype.size())?,
            metadata,
            shards: Mutex::default(),
            objects: Mutex::default(),
            age: Age::Since(Instant::now()),
            access: options.access,
            strict: options.strict,
        })
    }

    /// Gives `read` the stored bytes' file and place, for the chunk that `region` begins in. If
    /// that was never written, fills `out` instead and returns true.
    fn with_chunk(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        read: impl FnOnce(&DataFile, Range<u64>, &mut Target<'_>) -> Result,
    ) -> Result<bool> {
        self.metadata_file.check()?;
        let Metadata { chunk, sharding, keys, .. } = &self.metadata;
        let index: Shape = region.iter().zip(chunk).map(|(run, len)| run.start / len).collect();
        let read = |file: &DataFile, place: Range<u64>, out: &mut Target<'_>| {
            self.check_length(place.end.min(file.len()).saturating_sub(place.start))?;
            read(file, place, out).map(|()| false)
        };
        let Some(sharding) = sharding else {
            let path = self.folder.join(keys.name(&index));
            // The file is read once and whole, which mapping would only slow.
            let file = self.open_if_present(&path, FileAccess::Positioned);
            let was_absent = file.and_then(|file| match file {
                Some(file) => read(&file, 0..file.len(), out),
                None => self.fill_absent(out),
            });
            return was_absent.map_err(|error| error.in_file(path));
        };
        let (shard, number) = sharding.locate(&index);
        let path = self.folder.join(keys.name(&shard));
        let was_absent = self.shard(sharding, &path).and_then(|shard| {
            let Some(shard) = shard else { return self.fill_absent(out) };
            let was_absent = match shard.place(number) {
                Some(place) => read(&shard.file, place, out),
                None => shard.file.check().and_then(|()| self.fill_absent(out)),
            };
            was_absent.map_err(|error| error.about(format_args!("chunk {number} of the shard")))
        });
        was_absent.map_err(|error| error.in_file(path))
    }

    fn shard(&self, sharding: &Sharding, path: &Path) -> Result<Option<Arc<Shard>>> {
        if let Some(shard) = self.shards.lock().get(path) {
            return Ok(Some(Arc::clone(shard)));
        }
        let Some(file) = self.open_if_present(path, self.access)? else { return Ok(None) };
        let shard = Arc::new(sharding.open(file)?);
        Ok(Some(Arc::clone(self.shards.lock().entry(path.to_owned()).or_insert(shard))))
    }

    fn open_if_present(&self, path: &Path, access: FileAccess) -> Result<Option<DataFile>> {
        if !is_url(path) {
            return open_local(path, access);
        }
        let file = DataFile::open_url(path, self.age)?;
        let now = file.as_ref().map(DataFile::stamp);
        let first = *self.objects.lock().entry(path.to_owned()).or_insert(now);
        ensure!(first == now, Changed, "the object has changed since it was first read");
        Ok(file)
    }

    fn check_length(&self, len: u64) -> Result {
        let size = self.chunk_bytes;
        let likely = len <= stored_bound(size) as u64;
        ensure!(likely, Format, "{len} bytes are too many for a chunk of {size}");
        self.metadata.encoding.expansion().check(len, size as u64)
    }

    fn fill_absent(&self, out: &mut Target<'_>) -> Result<bool> {
        ensure!(!self.strict, Format, "the chunk is absent, which the option `strict` forbids");
        out.fill(&self.metadata.fill);
        Ok(true)
    }
}

/// Version 2 was nested in folders before it had a field to say so. With the default dots, every
/// chunk of such an array would be absent, and read as the fill value.
fn is_nested_unsaid(Array { folder, document, .. }: &Array, metadata: &Metadata) -> Result<bool> {
    let first = vec![0; metadata.chunk.len()];
    let unsaid = document["zarr_format"] == 2 && document["dimension_separator"].is_null();
    Ok(unsaid
        && first.len() > 1
        && !place::has_file(&folder.join(metadata.keys.name(&first)))?
        && (place::has_file(&folder.join(Keys::NESTED.name(&first)))?
            || place::has_dir(&folder.join("0"))?))
}

fn open_local(path: &Path, access: FileAccess) -> Result<Option<DataFile>> {
    // A broken link is a chunk that was lost, and not one that was never written.
    let absent =
        || path.symlink_metadata().is_err_and(|e| e.kind() == std::io::ErrorKind::NotFound);
    match DataFile::open(path, access) {
        Err(_) if absent() => Ok(None),
        opened => opened.map(Some),
    }
}

impl Reader for ZarrReader {
    fn info(&self) -> &ArrayInfo {
        &self.metadata.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        Some(&self.metadata.chunk)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        let Metadata { chunk, sharding, keys, .. } = &self.metadata;
        for_each_block(region, chunk, |index, _, _| {
            let Some(sharding) = sharding else {
                let most = stored_bound(self.chunk_bytes) as u64;
                wanted.add_whole(&self.folder.join(keys.name(index)), most, self.age);
                return Ok(());
            };
            let (shard, number) = sharding.locate(index);
            if let Some(shard) = self.shard(sharding, &self.folder.join(keys.name(&shard)))?
                && let Some(place) = shard.place(number)
            {
                shard.file.want(place, wanted);
            }
            Ok(())
        })
    }

    fn settle_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        self.with_chunk(block, out, |_, _, _| Ok(()))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let Metadata { encoding, chunk, .. } = &self.metadata;
        let decode = |file: &DataFile, place, out: &mut Target<'_>| {
            encoding.decode(file.acquire()?.bytes(place, &mut Vec::new())?, chunk, out)
        };
        self.with_chunk(region, out, decode).map(drop)
    }
}
