//! The two rewrites of a manifest that every view is made of.

use super::bands::Bands;
use super::catalog::Catalog;
use super::grid::{Cell, Division, GridBuilder, Walk, cell_count};
use super::ground::Ground;
use super::manifest::{Header, Manifest};
use crate::array::{Run, Shape, for_each_index};
use crate::dims::{Dimension, Scale, Unit, X, Y};
use crate::error::{Result, error};
use foldhash::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// Some positions along one dimension of one of the arrays being spliced.
#[derive(Clone, Copy)]
pub struct Piece {
    pub part: usize,
    pub run: Run,
    pub reversed: bool,
}

impl Piece {
    pub fn of(part: usize, run: impl Into<Run>) -> Self {
        Self { part, run: run.into(), reversed: false }
    }

    /// Where the positions `range` of its part lie in it. An empty range is a break, which lies
    /// in it only if it falls between two of its positions.
    fn place(&self, range: Range<usize>) -> Option<Range<usize>> {
        let Run { start, len, step } = self.run;
        let index = |at: usize| at.saturating_sub(start).div_ceil(step).min(len);
        let (first, end) = (index(range.start), index(range.end));
        let inside = first < end || (0 < first && first < len);
        inside.then(|| if self.reversed { len - end..len - first } else { first..end })
    }

    /// The scale of its part, as it runs along this piece.
    fn scale(&self, scale: &Scale) -> Option<Scale> {
        let origin = match scale.unit == Unit::SECONDS {
            true => 0,
            false => scale.position(self.run.start as i64).ok().filter(|_| !self.reversed)?,
        };
        Some(Scale {
            unit: scale.unit.clone(),
            curve: scale.curve,
            rate: scale.rate.every(self.run.step).ok()?,
            origin,
        })
    }
}

/// A segment of the spliced dimension, which comes from one segment of one part.
struct Cut {
    part: usize,
    segment: usize,
    /// Its first position in that segment.
    offset: usize,
    step: isize,
}

/// Gives numbers to the catalogs that a new grid uses.
#[derive(Default)]
struct Catalogs(Vec<Arc<Catalog>>, HashMap<*const Catalog, usize>);

impl Catalogs {
    fn number_of(&mut self, catalog: &Arc<Catalog>) -> usize {
        *self.1.entry(Arc::as_ptr(catalog)).or_insert_with(|| {
            self.0.push(Arc::clone(catalog));
            self.0.len() - 1
        })
    }
}

/// Puts `pieces` end to end along `dim`. The parts agree in type and in their other lengths.
pub fn splice(parts: &[&Manifest], dim: usize, pieces: &[Piece]) -> Result<Manifest> {
    let (manifest, joints) = rewritten(parts, dim, pieces)?;
    manifest.with_clocks(dim, &joints)
}

/// Like [`splice`], whatever the clocks say. Also gives the positions at which two pieces meet.
pub fn rewritten(
    parts: &[&Manifest],
    dim: usize,
    pieces: &[Piece],
) -> Result<(Manifest, Vec<usize>)> {
    let pieces: Vec<_> = pieces.iter().copied().filter(|piece| piece.run.len > 0).collect();
    let (cuts, spliced, joints) = cut(parts, dim, &pieces)?;
    let rank = parts[0].grid.layout.axes.len();
    let others = (0..rank).filter(|&other| other != dim);
    let mut divisions = others.map(|other| refine(parts, other)).collect::<Result<Vec<_>>>()?;
    divisions.insert(dim, spliced);
    let file_rank = parts.iter().map(|part| part.grid.layout.file_rank()).max().unwrap_or(0);
    let mut grid = GridBuilder::new(divisions, file_rank)?;
    let (mut catalogs, mut walks) = (Catalogs::default(), HashMap::default());

    for_each_index(&grid.counts(), |index| {
        let cut = &cuts[index[dim]];
        let part = parts[cut.part];
        let (mut segments, mut offsets) = (Shape::from(index), Shape::from(index));
        (segments[dim], offsets[dim]) = (cut.segment, cut.offset);
        for other in (0..rank).filter(|&other| other != dim) {
            let edge = grid.edge(other, index[other]);
            let (segment, bounds) = part.grid.locate(other, edge)?;
            (segments[other], offsets[other]) = (segment, edge - bounds.start);
        }
        let Cell { walk, file, mut origin } = part.grid.cell(&segments)?;
        let old = &part.grid.layout.walks[walk];
        if let Walk::Tile { steps, .. } = old {
            for (origin, (along, step)) in
                origin.iter_mut().zip(steps).filter_map(|(o, s)| Some((o, (*s)?)))
            {
                let moved = (offsets[along] as isize).checked_mul(step);
                let moved = moved.and_then(|by| origin.checked_add_signed(by));
                *origin = moved.ok_or_else(|| part.grid.body.damaged())?;
            }
        }
        let walk = *walks.entry((cut.part, walk, cut.step)).or_insert_with(|| {
            let mut walk = old.clone();
            if let Walk::Tile { catalog, steps } = &mut walk {
                *catalog = catalogs.number_of(&part.catalogs[*catalog]);
                // A step too large for the type leaves room for one position only.
                let along = steps.iter_mut().flatten().filter(|(along, _)| *along == dim);
                along.for_each(|(_, step)| *step = step.saturating_mul(cut.step));
            }
            grid.number_of(walk)
        });
        grid.push(index, &Cell { walk, file, origin });
        Ok(())
    })?;
    let (header, grid) = (spliced_header(parts, dim, &pieces)?, Arc::new(grid.finish()));
    Ok((Manifest { header, grid, catalogs: catalogs.0 }, joints))
}

/// The segments of the spliced dimension, and the positions at which two pieces meet.
fn cut(
    parts: &[&Manifest],
    dim: usize,
    pieces: &[Piece],
) -> Result<(Vec<Cut>, Division, Vec<usize>)> {
    let (mut cuts, mut division, mut joints) = (Vec::new(), Division::whole(0), Vec::new());
    let mut begin = 0_usize;
    for piece in pieces {
        let (Piece { part, run, reversed }, grid) = (*piece, &parts[piece.part].grid);
        let end = begin.checked_add(run.len).filter(|&end| end <= isize::MAX as usize);
        let end = end.ok_or_else(|| error!(Limit, "the tile array would be too long"))?;
        let step = isize::try_from(run.step).unwrap_or(isize::MAX) * if reversed { -1 } else { 1 };
        let mut done = 0;
        while done < run.len {
            let position = run.at(if reversed { run.len - 1 - done } else { done });
            let (segment, bounds) = grid.locate(dim, position)?;
            cuts.push(Cut { part, segment, offset: position - bounds.start, step });
            done += run.within(bounds).expect("the run touches this segment").0.len();
            division.edges.push(begin + done);
        }
        cell_count([cuts.len()])?;
        let marks = grid.marks(dim, run.bounds())?;
        let place = |mark| piece.place(mark).map(|at| begin + at.start..begin + at.end);
        division.breaks.extend(marks.breaks.into_iter().filter_map(place));
        division
            .overlaps
            .extend(marks.overlaps.into_iter().filter_map(place).filter(|it| !it.is_empty()));
        joints.extend((begin > 0).then_some(begin));
        begin = end;
    }
    Ok((cuts, division, joints))
}

/// A dimension that is not spliced, divided wherever any part is.
fn refine(parts: &[&Manifest], dim: usize) -> Result<Division> {
    let mut all = Division::default();
    for part in parts {
        let Division { edges, breaks, overlaps } = part.grid.division(dim)?;
        all.edges.extend(edges);
        all.breaks.extend(breaks);
        all.overlaps.extend(overlaps);
    }
    all.edges.sort();
    all.edges.dedup();
    Ok(all)
}

fn spliced_header(parts: &[&Manifest], dim: usize, pieces: &[Piece]) -> Result<Header> {
    let mut header = Header { scanned: None, ..parts[0].header.clone() };
    for Manifest { header: other, .. } in parts {
        header.keep_shared(other.epsg, &other.attributes);
        other.warnings.iter().for_each(|warning| header.warn(warning));
        if header.lost.is_empty() {
            header.lost.clone_from(&other.lost);
        }
        header.dims = header.dims.or_else(|| other.dims.clone());
        header.scales.retain(|(at, scale)| *at != dim && other.scale(*at, &scale.unit).is_some());
    }
    header.geotransform = ground(parts, dim, pieces).ok().flatten().map(|ground| ground.0);
    if header.band_axis() == Some(dim) {
        let described: Vec<_> =
            parts.iter().map(|part| Bands::of(&part.header.attributes)).collect();
        let bands = |piece: &Piece| {
            let Piece { part, run, reversed } = *piece;
            (0..run.len).map(move |at| (part, run.at(if reversed { run.len - 1 - at } else { at })))
        };
        header.set_bands(&described, pieces.iter().flat_map(bands))?;
    }
    let along =
        |piece: &Piece, unit: &Unit| piece.scale(parts[piece.part].header.scale(dim, unit)?);
    let Some(first) = pieces.first() else { return Ok(header) };
    for (_, scale) in parts[first.part].header.scales.iter().filter(|(at, _)| *at == dim) {
        // Seconds count from the array's own first sample, so they need only an even rate.
        let even = |scale: &Scale| {
            pieces.len() == 1
                || (scale.unit == Unit::SECONDS
                    && pieces.iter().all(|piece| along(piece, &scale.unit).as_ref() == Some(scale)))
        };
        header.scales.extend(first.scale(scale).filter(even).map(|scale| (dim, scale)));
    }
    Ok(header)
}

/// The grid that all the pieces lie on once they are spliced, if any has a place. Fails with the
/// parts of two pieces that do not lie on one.
pub fn ground(
    parts: &[&Manifest],
    dim: usize,
    pieces: &[Piece],
) -> Result<Option<Ground>, [usize; 2]> {
    let (mut whole, mut begin) = (None, 0_i128);
    for &Piece { part, run, reversed } in pieces.iter().filter(|piece| piece.run.len > 0) {
        let (header, mut shape) = (&parts[part].header, parts[part].grid.shape());
        let (step, at) = (header.ground_step(dim), begin);
        (begin, shape[dim]) = (begin + run.len as i128, run.len);
        let Some(mut own) = header.geotransform.map(Ground) else { continue };
        if let Some(step) = step {
            let size = if run.len > 1 { run.step as f64 } else { 1.0 };
            own = own.moved(step, run.start as f64, size);
            own = if reversed { own.moved(step, run.len as f64, -1.0) } else { own };
        }
        let from_start = || step.map_or(own, |step| own.moved(step, -(at as f64), 1.0));
        let (first, whole) = *whole.get_or_insert_with(|| (part, from_start()));
        let size = [X::NAME, Y::NAME].map(|name| header.axis(name).map_or(1, |axis| shape[axis]));
        let due = if step.is_some() { at } else { 0 };
        if whole.offset(own, size, step).map(i128::from) != Some(due) {
            return Err([first, part]);
        }
    }
    Ok(whole.map(|(_, whole)| whole))
}

/// Gives the array the dimensions `order`: each an old one, or else a new one of length 1.
/// Old ones that are left out have length 1.
pub fn rearrange(
    old: &Manifest,
    order: &[Option<usize>],
    dims: Option<Vec<String>>,
) -> Result<Manifest> {
    let moved = |dim: usize| order.iter().position(|&from| from == Some(dim));
    let division =
        |from: &Option<usize>| from.map_or(Ok(Division::whole(1)), |dim| old.grid.division(dim));
    let divisions = order.iter().map(division).collect::<Result<_>>()?;
    let mut grid = GridBuilder::new(divisions, old.grid.layout.file_rank())?;
    let walks = old.grid.layout.walks.iter().map(|walk| match walk {
        Walk::Gap(dim) => Walk::Gap(dim.and_then(moved)),
        Walk::Tile { catalog, steps } => {
            let steps = steps.iter().map(|it| it.and_then(|(dim, step)| Some((moved(dim)?, step))));
            Walk::Tile { catalog: *catalog, steps: steps.collect() }
        }
    });
    let walks: Vec<_> = walks.map(|walk| grid.number_of(walk)).collect();
    let mut segments = vec![0; old.grid.layout.axes.len()];
    for_each_index(&grid.counts(), |index| {
        for (from, &segment) in order.iter().zip(index) {
            from.iter().for_each(|&from| segments[from] = segment);
        }
        let cell = old.grid.cell(&segments)?;
        grid.push(index, &Cell { walk: walks[cell.walk], ..cell });
        Ok(())
    })?;
    let scales =
        old.header.scales.iter().filter_map(|(dim, scale)| Some((moved(*dim)?, scale.clone())));
    let header =
        Header { scales: scales.collect(), scanned: None, ..old.header.renamed(dims, moved)? };
    Ok(Manifest { header, grid: Arc::new(grid.finish()), catalogs: old.catalogs.clone() })
}
