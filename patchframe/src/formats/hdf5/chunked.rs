//! Reads a dataset that is stored in chunks.

use super::chunk_index::{self, Chunk, Grid, Index};
use super::container::{Container, Superblock};
use super::datatype::Dataspace;
use crate::array::{DType, Run, Shape, Strided, Target, for_each_block};
use crate::codec::chain::Chain;
use crate::codec::scratch::{Spare, chunk_bytes};
use crate::error::{Result, bail, ensure};
use crate::formats::fields::Fields;
use crate::formats::raw::{RawArray, RawOrder};
use crate::io::file::OpenFile;
use crate::source::indexes;
use std::ops::Range;

/// An index is read this many entries at a time.
const PAGE_ENTRIES: usize = 512;

pub struct Chunked {
    superblock: Superblock,
    shape: Shape,
    grid: Grid,
    filters: Chain,
    /// Whether chunks that reach past the dataset's end skipped the filters.
    plain_edges: bool,
    /// `None` until a chunk has been written.
    index: Option<(Index, u64)>,
    /// Loaded by reads, so that opening stays cheap.
    pages: indexes::Index<Vec<(usize, Chunk)>>,
}

/// What a layout message says of chunks.
pub struct Chunking {
    /// The length along each dimension, and then the bytes in an element.
    pub sizes: Shape,
    pub index: Index,
    pub address: Option<u64>,
    pub plain_edges: bool,
}

impl Chunking {
    /// The form of versions 4 and 5.
    pub fn parse(container: &Container<'_>, fields: &mut Fields<'_>) -> Result<Self> {
        let (flags, rank, width) = (fields.byte()?, fields.size(1)?, fields.size(1)?);
        let sizes: Shape = (0..rank).map(|_| fields.size(width)).collect::<Result<_>>()?;
        let (index, settings_len) = match fields.byte()? {
            1 if flags & 2 != 0 => {
                let len = container.length(fields)?;
                (Index::Single { len, skipped: fields.uint(4)? as u32 }, 0)
            }
            1 | 2 => (Index::Implicit, 0),
            3 => (Index::FixedArray, 1),
            4 => (Index::ExtensibleArray, 5),
            5 => (Index::Tree, 6),
            kind => bail!(Unsupported, "HDF5's chunk index of kind {kind} is not supported"),
        };
        let address = container.address(fields.skip(settings_len)?)?;
        Ok(Self { sizes, index, address, plain_edges: flags & 1 != 0 })
    }
}

impl Chunked {
    pub fn new(
        container: Container<'_>,
        space: &Dataspace,
        dtype: DType,
        chunking: Chunking,
        filters: Chain,
    ) -> Result<Self> {
        let Chunking { sizes: mut chunk, index, address, plain_edges } = chunking;
        let shape = space.shape.clone();
        let suits = chunk.pop() == Some(dtype.size()) && chunk.len() == shape.len();
        ensure!(suits && !chunk.contains(&0), Format, "chunks of {chunk:?} do not suit {shape:?}");
        let limits = space.limits.iter().zip(&chunk);
        let grid = Grid {
            chunk_len: chunk_bytes(&chunk, dtype.size())?,
            counts: shape.iter().zip(&chunk).map(|(len, &size)| len.div_ceil(size)).collect(),
            limits: limits.map(|(limit, &size)| limit.map(|len| len.div_ceil(size))).collect(),
            chunk,
        };
        // With no chunk yet, a read decodes none, however large they would be.
        let filters = if address.is_some() { filters } else { Chain::default() };
        if !filters.is_empty() {
            filters.expansion().check(container.file.len(), grid.chunk_len as u64)?;
        }
        let (superblock, index) = (container.superblock, address.map(|at| (index, at)));
        let pages = indexes::Index::new();
        Ok(Self { superblock, shape, grid, filters, plain_edges, index, pages })
    }

    pub fn chunk_shape(&self) -> &[usize] {
        &self.grid.chunk
    }

    pub fn is_filtered(&self) -> bool {
        !self.filters.is_empty()
    }

    /// The chunk at a position in the grid, unless it was never written.
    fn chunk(&self, file: &OpenFile, position: &[usize]) -> Result<Option<Chunk>> {
        let Some(index) = self.index else { return Ok(None) };
        let entry = self.grid.entry(index.0, position)?;
        let first = entry - entry % PAGE_ENTRIES;
        let page = self.pages.page(entry / PAGE_ENTRIES, || {
            let container = Container { file, superblock: self.superblock };
            chunk_index::load(
                container,
                &self.grid,
                index,
                first..first.saturating_add(PAGE_ENTRIES),
            )
        })?;
        Ok(page.binary_search_by_key(&entry, |(entry, _)| *entry).ok().map(|at| page[at].1))
    }

    /// Whether the chunk that `region` begins in was never written.
    pub fn lacks(&self, file: &OpenFile, region: &[Run]) -> Result<bool> {
        let along = region.iter().zip(self.chunk_shape());
        let position: Shape = along.map(|(run, size)| run.start / size).collect();
        Ok(self.chunk(file, &position)?.is_none())
    }

    /// Names the ranges of the file that hold a region.
    pub fn ranges(
        &self,
        file: &OpenFile,
        dtype: DType,
        region: &[Run],
        visit: &mut dyn FnMut(Range<u64>),
    ) -> Result {
        let unit = self.chunk_shape();
        for_each_block(region, unit, |position, inside, _| {
            let Some(chunk) = self.chunk(file, position)? else {
                return Ok(());
            };
            let end = chunk.at.saturating_add(chunk.len as u64).min(file.len());
            let order = RawOrder { fortran: false, big_endian: false };
            match self.is_filtered() {
                true => visit(chunk.at..end),
                false => RawArray::new(chunk.at, end, unit, dtype, order)?.ranges(
                    &inside,
                    dtype.size(),
                    visit,
                ),
            }
            Ok(())
        })
    }

    /// `fill` is the element that stands in for chunks that were never written.
    pub fn read(
        &self,
        file: &OpenFile,
        fill: &Strided<'_>,
        region: &[Run],
        out: &mut Target<'_>,
    ) -> Result {
        let (unit, dtype) = (self.chunk_shape(), out.dtype());
        let mut scratch = Spare::take();
        for_each_block(region, unit, |position, inside, place| {
            let mut out = out.part(place);
            let Some(chunk) = self.chunk(file, position)? else {
                out.copy_from(fill);
                return Ok(());
            };
            let past_end = |axis: usize| (position[axis] + 1) * unit[axis] > self.shape[axis];
            let plain = !self.is_filtered() || self.plain_edges && (0..unit.len()).any(past_end);
            let end = chunk.at.saturating_add(chunk.len as u64);
            let read = if plain {
                let big_endian = fill.swapped != cfg!(target_endian = "big");
                let order = RawOrder { fortran: false, big_endian };
                RawArray::new(chunk.at, end.min(file.len()), unit, dtype, order)
                    .and_then(|raw| raw.read(file, &inside, &mut out))
            } else {
                file.bytes(chunk.at..end, &mut scratch).and_then(|stored| {
                    self.filters.with_decoded(chunk.skipped, stored, self.grid.chunk_len, |bytes| {
                        let all = Strided {
                            swapped: fill.swapped,
                            ..Strided::c_order(bytes, unit, dtype)
                        };
                        out.copy_from(&all.select(&inside));
                    })
                })
            };
            read.map_err(|error| error.about(format_args!("chunk {position:?}")))
        })
    }
}
