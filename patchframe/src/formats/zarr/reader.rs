//! Finds and decodes the chunks of one array.

use super::census::Census;
use super::metadata::Metadata;
use super::neighbours::Group;
use super::node::Array;
use super::shard::{Shard, Sharding};
use crate::array::{Run, Shape, Target, for_each_block};
use crate::codec::scratch::{Spare, chunk_bytes};
use crate::error::{Result, ensure};
use crate::formats::{OpenOptions, conventions};
use crate::io::file::DataFile;
use crate::io::file::FileAccess;
use crate::io::remote::Wanted;
use crate::io::storage::Age;
use crate::source::{ArrayInfo, ReadContext, Reader, VisitFile};
use crate::util::url::is_url;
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
    census: Census,
    /// What was cached of an earlier store at this URL must not pass for part of this one.
    age: Age,
    access: FileAccess,
    strict: bool,
}

impl ZarrReader {
    /// Its coordinates are looked for in `group`.
    pub fn new(array: Array, options: &OpenOptions, group: Option<&Path>) -> Result<Self> {
        let mut metadata = array.metadata()?;
        conventions::apply(&array.folder, options, &mut metadata.info);
        if let Some(group) = group {
            conventions::add_coordinates(&array.folder, &mut metadata.info, &Group(group))?;
        }
        let census = Census::take(&array.folder, &metadata);
        census.report(&array.folder, metadata.sharding.is_some(), &mut metadata.info);
        Ok(Self {
            folder: array.folder,
            metadata_file: array.file,
            chunk_bytes: chunk_bytes(&metadata.chunk, metadata.info.dtype.size())?,
            metadata,
            shards: Mutex::default(),
            census,
            age: Age::Since(Instant::now()),
            access: options.access,
            strict: options.is_offloaded || options.own::<super::ZarrOptions>()?.strict,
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
            let file = self.open_if_present(&index, &path, FileAccess::Positioned);
            let was_absent = file.and_then(|file| match file {
                Some(file) => read(&file, 0..file.len(), out),
                None => self.fill_absent(out),
            });
            return was_absent.map_err(|error| error.in_file(path));
        };
        let (shard, number) = sharding.locate(&index);
        let path = self.folder.join(keys.name(&shard));
        let was_absent = self.shard(sharding, &shard, &path).and_then(|shard| {
            let Some(shard) = shard else { return self.fill_absent(out) };
            let was_absent = match sharding.place(&shard, number)? {
                Some(place) => read(&shard.file, place, out),
                None => shard.file.check().and_then(|()| self.fill_absent(out)),
            };
            was_absent.map_err(|error| error.about(format_args!("chunk {number} of the shard")))
        });
        was_absent.map_err(|error| error.in_file(path))
    }

    fn shard(
        &self,
        sharding: &Sharding,
        index: &[usize],
        path: &Path,
    ) -> Result<Option<Arc<Shard>>> {
        if let Some(shard) = self.shards.lock().get(path) {
            return Ok(Some(Arc::clone(shard)));
        }
        let Some(file) = self.open_if_present(index, path, self.access)? else { return Ok(None) };
        let shard = Arc::new(sharding.open(file)?);
        Ok(Some(Arc::clone(self.shards.lock().entry(path.to_owned()).or_insert(shard))))
    }

    /// The file at `path`, which has `index` in the grid of files.
    fn open_if_present(
        &self,
        index: &[usize],
        path: &Path,
        access: FileAccess,
    ) -> Result<Option<DataFile>> {
        let file = match is_url(path) {
            true => DataFile::open_url(path, self.age)?,
            false => open_local(path, access)?,
        };
        self.census.expect(index, file.as_ref().map(DataFile::stamp)).map(|()| file)
    }

    /// Gives `visit` the index and the path of each file that `region` touches.
    fn for_each_file(
        &self,
        region: &[Run],
        mut visit: impl FnMut(&[usize], &Path) -> Result,
    ) -> Result {
        for_each_block(region, &self.metadata.file_shape(), |index, _, _| {
            let path = self.folder.join(self.metadata.keys.name(index));
            visit(index, &path).map_err(|error| error.in_file(path))
        })
    }

    fn check_length(&self, len: u64) -> Result {
        let size = self.chunk_bytes;
        let likely = len <= self.metadata.encoding.stored_bound(size) as u64;
        ensure!(likely, Format, "{len} bytes are too many for a chunk of {size}");
        self.metadata.encoding.codecs.expansion().check(len, size as u64)
    }

    fn fill_absent(&self, out: &mut Target<'_>) -> Result<bool> {
        ensure!(!self.strict, Format, "the chunk is absent, which the option `strict` forbids");
        out.fill(&self.metadata.fill);
        Ok(true)
    }
}

fn open_local(path: &Path, access: FileAccess) -> Result<Option<DataFile>> {
    if let Some(member) = DataFile::open_member(path)? {
        return Ok(member);
    }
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
                let most = self.metadata.encoding.stored_bound(self.chunk_bytes) as u64;
                let path = self.folder.join(keys.name(index));
                match DataFile::open_member(&path)? {
                    Some(member) => member.iter().for_each(|member| member.want(0..most, wanted)),
                    None => wanted.add_whole(&path, most, self.age),
                }
                return Ok(());
            };
            let (shard, number) = sharding.locate(index);
            if let Some(shard) =
                self.shard(sharding, &shard, &self.folder.join(keys.name(&shard)))?
                && let Some(place) = sharding.place(&shard, number)?
            {
                shard.file.want(place, wanted);
            }
            Ok(())
        })
    }

    fn check_large_block(&self, block: &[Run], out: &mut Target<'_>) -> Result<bool> {
        self.with_chunk(block, out, |_, _, _| Ok(()))
    }

    fn may_be_unwritten(&self, block: &[Run]) -> bool {
        let along = block.iter().zip(self.metadata.file_shape());
        !self.census.was_there(&along.map(|(run, len)| run.start / len).collect::<Shape>())
    }

    fn check(&self, region: &[Run]) -> Result {
        self.for_each_file(region, |index, path| {
            self.open_if_present(index, path, FileAccess::Positioned).map(drop)
        })
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        visit(self.metadata_file.path());
        let Some(region) = region else { return Ok(true) };
        self.for_each_file(region, |_, path| {
            visit(path);
            Ok(())
        })?;
        Ok(true)
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let Metadata { encoding, chunk, .. } = &self.metadata;
        let decode = |file: &DataFile, place, out: &mut Target<'_>| {
            encoding.decode(file.acquire()?.bytes(place, &mut Spare::take())?, chunk, out)
        };
        self.with_chunk(region, out, decode).map(drop)
    }
}
