//! Reads a region of a tile array from the tiles that it touches.

use super::catalog::Catalog;
use super::grid::Walk;
use super::manifest::Manifest;
use crate::array::{AnyArray, Run, Runs, ScratchArray, Shape, Strided, Target, for_each_index};
use crate::error::Result;
use crate::io::place;
use crate::io::remote::Wanted;
use crate::source::validity::flags;
use crate::source::{ArrayInfo, ChunkUse, Item, Mask, ReadContext, Reader, VisitFile};
use crate::util::parallel;
use crate::util::url::is_url;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// How many tiles at URLs one read opens and fetches together.
const FETCHED_AT_ONCE: usize = 256;

/// The part of a region that lies in one segment of one dimension.
struct Crossing {
    segment: usize,
    bounds: Range<usize>,
    /// Where it lies in the region.
    place: Range<usize>,
    /// Where it lies in the segment.
    inside: Run,
}

/// The crossings of a region, along each dimension.
type Crossings = SmallVec<[SmallVec<[Crossing; 2]>; 2]>;
/// One crossing from each dimension, which together pick a cell.
type Crossed<'a> = SmallVec<[&'a Crossing; 4]>;

type OpenTile = fn(&Catalog, usize) -> Result<Item>;

/// The part of a region that lies in one cell.
enum CellPart<'a> {
    Gap(Option<usize>),
    Tile { item: Item, region: Runs, steps: &'a [Option<(usize, isize)>] },
}

impl Manifest {
    /// Writes every element of `out`. The region is in bounds.
    pub fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.read_cells(region, out, None, context)
    }

    /// With a `mask`, also notes there what each tile knows to be invalid, and the gaps.
    fn read_cells(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        mut mask: Option<&mut Mask>,
        context: &ReadContext<'_>,
    ) -> Result {
        let shape = Shape::from(out.shape());
        let mut read = |crossings: &[&Crossing]| {
            let place = || crossings.iter().map(|crossing| crossing.place.clone());
            let (mut out, part) = (out.part(place()), self.part(crossings, Catalog::open)?);
            if let (CellPart::Gap(_), Some(mask)) = (&part, &mut mask) {
                flags(mask, &shape)?.target().part(place()).fill(&[0]);
            }
            match part {
                CellPart::Tile { item, region, steps } => {
                    let valid =
                        read_tile(&item, &region, steps, &mut out, mask.is_some(), context)?;
                    if let Some((mut valid, mask)) = valid.zip(mask.as_mut()) {
                        lay(&mut valid, steps, &mut flags(mask, &shape)?.target().part(place()));
                    }
                    Ok(())
                }
                CellPart::Gap(Some(dim)) => {
                    let name = self.header.dim_name(dim);
                    context.fill_gap(&name, crossings[dim].bounds.clone(), &mut out)
                }
                CellPart::Gap(None) => context.fill_gap("the index picked", 0..1, &mut out),
            }
        };
        let crossings = self.crossings(region)?;
        for dim in (0..region.len()).filter(|&dim| crossings[dim].len() > 1) {
            self.check_unbroken(dim, region[dim])?;
        }
        let is_remote = || self.catalogs.iter().any(|catalog| is_url(&catalog.listing.root));
        if crossings.iter().all(|along| along.len() == 1) || !is_remote() {
            return for_each_cell(&crossings, |cell| read(&cell));
        }
        let mut wave = Vec::new();
        let mut read_wave = |wave: &mut Vec<_>| {
            self.fetch_ahead(wave);
            wave.drain(..).try_for_each(|cell| read(&cell))
        };
        for_each_cell(&crossings, |cell| {
            wave.push(cell);
            if wave.len() < FETCHED_AT_ONCE { Ok(()) } else { read_wave(&mut wave) }
        })?;
        read_wave(&mut wave)
    }

    /// Opens the tiles of these cells together, and asks for their bytes. A failure is met again
    /// by the read.
    fn fetch_ahead(&self, cells: &[Crossed<'_>]) {
        let want = |cell: &Crossed<'_>| -> Result<_> {
            let mut wanted = Wanted::default();
            if let CellPart::Tile { item, region, .. } = self.part(cell, Catalog::open)? {
                item.want(&region, &mut wanted)?;
            }
            Ok(wanted)
        };
        let each = || parallel::try_map(cells, want);
        let mut all = Wanted::default();
        place::on_io_threads(true, each)
            .into_iter()
            .flatten()
            .for_each(|wanted| all.append(wanted));
        all.fetch(&|| false);
    }

    fn for_each_part(
        &self,
        region: &[Run],
        open: OpenTile,
        mut visit: impl FnMut(CellPart<'_>) -> Result,
    ) -> Result {
        for_each_cell(&self.crossings(region)?, |cell| visit(self.part(&cell, open)?))
    }

    fn crossings(&self, region: &[Run]) -> Result<Crossings> {
        let mut crossings = Crossings::new();
        for (dim, run) in region.iter().enumerate() {
            let (mut along, mut done) = (SmallVec::new(), 0);
            while done < run.len {
                let (segment, bounds) = self.grid.locate(dim, run.at(done))?;
                let (place, inside) = run.within(bounds.clone()).expect("the run touches it");
                done = place.end;
                along.push(Crossing { segment, bounds, place, inside });
            }
            crossings.push(along);
        }
        Ok(crossings)
    }

    fn part(&self, crossings: &[&Crossing], open: OpenTile) -> Result<CellPart<'_>> {
        let cell = self.grid.cell(&crossings.iter().map(|it| it.segment).collect::<Shape>())?;
        let (catalog, steps) = match &self.grid.layout.walks[cell.walk] {
            Walk::Gap(dim) => return Ok(CellPart::Gap(*dim)),
            Walk::Tile { catalog, steps } => (&self.catalogs[*catalog], steps),
        };
        let item = open(catalog, cell.file)?;
        let shape = item.info()?.shape();
        self.grid.body.expect(shape.len() == steps.len())?;
        let runs = steps.iter().zip(&cell.origin).zip(shape).map(|((walk, &origin), &len)| {
            let (inside, step) =
                walk.map_or((Run::whole(1), 1), |(dim, by)| (crossings[dim].inside, by));
            let at = |index| origin as i128 + inside.at(index) as i128 * step as i128;
            let (first, last) = (at(0), at(inside.len - 1));
            self.grid.body.expect(first.min(last) >= 0 && first.max(last) < len as i128)?;
            let step = if inside.len > 1 { first.abs_diff(at(1)) as usize } else { 1 };
            Ok(Run { start: first.min(last) as usize, len: inside.len, step })
        });
        Ok(CellPart::Tile { region: runs.collect::<Result<_>>()?, item, steps })
    }
}

fn for_each_cell<'a>(
    crossings: &'a Crossings,
    mut visit: impl FnMut(Crossed<'a>) -> Result,
) -> Result {
    let counts: Shape = crossings.iter().map(|along| along.len()).collect();
    for_each_index(&counts, |index| {
        visit(crossings.iter().zip(index).map(|(c, &at)| &c[at]).collect())
    })
}

/// Reads straight into `out` if the tile lies there as in its file, and else through a copy. The
/// mask is in the file's order.
fn read_tile(
    item: &Item,
    region: &[Run],
    steps: &[Option<(usize, isize)>],
    out: &mut Target<'_>,
    wants_mask: bool,
    context: &ReadContext<'_>,
) -> Result<Mask> {
    let (shape, dtype) = (region.iter().map(|run| run.len).collect::<Shape>(), item.info()?.dtype);
    crate::error::ensure!(dtype == out.dtype(), SchemaMismatch, "a tile holds {dtype}");
    let upright = |(axis, walk): (usize, &Option<(usize, isize)>)| {
        walk.is_some_and(|(dim, step)| dim == axis && step > 0)
    };
    let read = |out: &mut Target<'_>| match wants_mask {
        true => item.read_masked(region, out, context),
        false => item.read(region, out, context).map(|()| None),
    };
    let is_direct = !wants_mask || out.contiguous().is_some();
    if is_direct && out.shape() == &shape[..] && steps.iter().enumerate().all(upright) {
        return read(out);
    }
    let mut tile = ScratchArray::new(&shape, dtype)?;
    let mask = read(&mut tile.target())?;
    lay(&mut tile, steps, out);
    Ok(mask)
}

/// Copies a part of a file to `out`, the way that its tile lies.
fn lay(tile: &mut AnyArray, steps: &[Option<(usize, isize)>], out: &mut Target<'_>) {
    let shape = Shape::from(tile.shape());
    let stored = tile.strided().strides;
    let mut strides: Shape = smallvec![0; out.shape().len()];
    for (axis, walk) in steps.iter().enumerate() {
        let Some((dim, step)) = *walk else { continue };
        strides[dim] = stored[axis];
        if step < 0 {
            reverse(tile.bytes_mut(), shape[axis], stored[axis]);
        }
    }
    out.copy_from(&Strided { bytes: tile.bytes(), strides, swapped: false });
}

/// Reverses a dimension of `len` slabs, each of `slab` bytes, in a C-order array.
fn reverse(bytes: &mut [u8], len: usize, slab: usize) {
    for line in bytes.chunks_exact_mut(len * slab) {
        let (front, back) = line.split_at_mut(len / 2 * slab);
        let pairs = front.chunks_exact_mut(slab).zip(back.rchunks_exact_mut(slab));
        pairs.for_each(|(a, b)| a.swap_with_slice(b));
    }
}

pub struct TileReader {
    pub manifest: Manifest,
    pub info: ArrayInfo,
}

impl Reader for TileReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.manifest.for_each_part(region, Catalog::open_unchecked, |part| match part {
            CellPart::Tile { item, region, .. } => item.chunks(&region, visit),
            CellPart::Gap(_) => Ok(()),
        })
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        let Some(region) = region else { return Ok(true) };
        let visited = self.manifest.for_each_part(region, Catalog::open, |part| match part {
            CellPart::Tile { item, region, .. } => item.files(Some(&region), visit),
            CellPart::Gap(_) => Ok(()),
        });
        visited.map(|()| true)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.manifest.for_each_part(region, Catalog::open, |part| match part {
            CellPart::Tile { item, region, .. } => item.want(&region, wanted),
            CellPart::Gap(_) => Ok(()),
        })
    }

    fn read_masked(
        &self,
        region: &[Run],
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Option<Result<Mask>> {
        let (mut mask, shape) = (None, Shape::from(out.shape()));
        let read = self.manifest.read_cells(region, out, Some(&mut mask), context).and_then(|()| {
            // The archive may have been told of markers that its files do not name.
            let values = out.contiguous().expect("a block is contiguous");
            self.info.hide_markers(&mut mask, &shape, values)
        });
        Some(read.map(|()| mask))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        self.manifest.read(region, out, context)
    }
}
