//! Where each tile lies in time or distance, worked out from the files that it comes from.

use super::grid::Walk;
use super::manifest::Manifest;
use super::rows::BLOCK;
use super::splice::Piece;
use super::{TiePoints, TileArray};
use crate::array::for_each_index;
use crate::dims::{AnySlice, Axis, Coordinate, Rate, Scale, Span, Unit};
use crate::error::{Result, ensure, error};
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// A segment that is not a gap, and the positions of its first and last elements.
#[derive(Clone, Copy)]
struct Stretch {
    at: usize,
    len: usize,
    first: i64,
    last: i64,
    rate: Rate,
    reversed: bool,
}

impl Stretch {
    fn scale(&self, unit: &Unit) -> Scale {
        Scale::new(unit.clone(), self.rate, self.first)
    }

    /// Whether `next` runs the same way, and lies within half a sample of where this predicts.
    fn leads_to(&self, next: &Self, unit: &Unit) -> bool {
        let (from, to) =
            if self.reversed { (next.first, self.first) } else { (self.first, next.first) };
        (next.len == 1 || (next.rate, next.reversed) == (self.rate, self.reversed))
            && self.scale(unit).predicts(from, next.at - self.at, to)
    }
}

/// The number of a catalog, and of a file in it.
type Tile = (usize, usize);

/// Why the tiles along a dimension have no positions in some unit.
enum Unplaced {
    Unmeasured,
    /// Two tiles that lie side by side at this index have different positions.
    Ambiguous(usize, [Tile; 2]),
}

impl Manifest {
    fn stretches(&self, dim: usize, unit: &Unit) -> Result<Result<Vec<Stretch>, Unplaced>> {
        let counts = self.grid.counts();
        let (mut stretches, mut fault) = (vec![None::<(Stretch, Tile)>; counts[dim]], None);
        let mut blocks: HashMap<_, Vec<_>> = HashMap::default();
        for_each_index(&counts, |index| {
            if fault.is_some() {
                return Ok(());
            }
            let cell = self.grid.cell(index)?;
            let Walk::Tile { catalog, steps } = &self.grid.layout.walks[cell.walk] else {
                return Ok(());
            };
            let files = &self.catalogs[*catalog];
            let block = match blocks.entry((*catalog, cell.file / BLOCK)) {
                Entry::Occupied(block) => block.into_mut(),
                Entry::Vacant(place) => {
                    let records = files.block(cell.file / BLOCK)?;
                    place.insert(records.iter().map(|it| (it.kind, it.start)).collect())
                }
            };
            let (kind, start) =
                *block.get(cell.file % BLOCK).ok_or_else(|| files.body.damaged())?;
            let moving = steps.iter().enumerate().find_map(|(axis, walk)| {
                let (_, step) = walk.filter(|walk| walk.0 == dim)?;
                Some((axis, step, files.listing.kinds[kind].placed_scale(axis, unit, start)?))
            });
            let Some((axis, step, scale)) = moving else {
                fault = Some(Unplaced::Unmeasured);
                return Ok(());
            };
            let (bounds, origin) = (self.grid.segment(dim, index[dim])?, cell.origin[axis] as i64);
            let last = (bounds.len() as i64 - 1).saturating_mul(step as i64).saturating_add(origin);
            let found = Stretch {
                at: bounds.start,
                len: bounds.len(),
                first: scale.position(origin)?,
                last: scale.position(last)?,
                // Only the step of a single element can be too large, and it is never taken.
                rate: scale.rate.every(step.unsigned_abs()).unwrap_or(scale.rate),
                reversed: step < 0,
            };
            let tile = (*catalog, cell.file);
            let (first, beside) = stretches[index[dim]].get_or_insert((found, tile));
            if !first.leads_to(&found, unit) {
                fault = Some(Unplaced::Ambiguous(found.at, [*beside, tile]));
            }
            Ok(())
        })?;
        Ok(fault.map_or_else(|| Ok(stretches.into_iter().flatten().map(|it| it.0).collect()), Err))
    }

    /// An index along `dim` at which two tiles are of different times, and their names.
    pub fn clash_of_clocks(&self, dim: usize) -> Result<Option<(usize, [String; 2])>> {
        // An even clock vouches for all its tiles.
        if self.header.scale(dim, &Unit::UTC).is_some() {
            return Ok(None);
        }
        let Err(Unplaced::Ambiguous(at, tiles)) = self.stretches(dim, &Unit::UTC)? else {
            return Ok(None);
        };
        Ok(Some((
            at,
            tiles.map(|(catalog, file)| self.catalogs[catalog].name(file).unwrap_or_default()),
        )))
    }

    /// Finds the scales that a spliced dimension has, and breaks it at the `joints` where the
    /// clock jumps.
    pub fn with_clocks(mut self, dim: usize, joints: &[usize]) -> Result<Self> {
        let mut units = Vec::new();
        let kinds = self.catalogs.iter().take(1).flat_map(|catalog| &catalog.listing.kinds);
        for (_, Scale { unit, .. }) in kinds.flat_map(|kind| &kind.scales) {
            let settled = *unit == Unit::SECONDS || self.header.scale(dim, unit).is_some();
            units.extend((!settled && !units.contains(unit)).then(|| unit.clone()));
        }
        for unit in units {
            let Ok(stretches) = self.stretches(dim, &unit)? else { continue };
            let jumps = jumps(&stretches, &unit, joints);
            if let Some(scale) = even_scale(&stretches, &unit) {
                if unit == Unit::UTC && self.header.scale(dim, &Unit::SECONDS).is_none() {
                    let seconds = Scale::new(Unit::SECONDS, scale.rate, 0);
                    self.header.scales.push((dim, seconds));
                }
                self.header.scales.push((dim, scale));
            }
            if unit == Unit::UTC && !jumps.is_empty() {
                self.grid = Arc::new(self.grid.with_breaks(dim, jumps)?);
            }
        }
        Ok(self)
    }
}

/// The joints at which a stretch does not continue its run.
fn jumps(stretches: &[Stretch], unit: &Unit, joints: &[usize]) -> Vec<std::ops::Range<usize>> {
    let (mut jumps, mut run) = (Vec::new(), None::<&Stretch>);
    for stretch in stretches {
        if !run.is_some_and(|run| run.leads_to(stretch, unit)) {
            jumps.extend(
                joints.binary_search(&stretch.at).is_ok().then_some(stretch.at..stretch.at),
            );
            run = Some(stretch);
        }
    }
    jumps
}

/// The scale that puts every stretch less than a sample from its place, as a scan does.
fn even_scale(stretches: &[Stretch], unit: &Unit) -> Option<Scale> {
    let first = stretches.first()?;
    let rate = stretches.iter().find(|stretch| stretch.len > 1).unwrap_or(first).rate;
    let mut scale = Scale { rate, ..first.scale(unit) };
    scale.origin = scale.position(-(first.at as i64)).ok()?;
    let fits = |it: &Stretch| {
        let [before, after] = [-1, 1].map(|by| scale.position(it.at as i64 + by).ok());
        // Positions are rounded to ticks, which must not let a whole sample pass.
        let near = before? < it.first.saturating_sub(2) && it.first.saturating_add(2) < after?;
        Some(near && (it.len == 1 || (it.rate == rate && !it.reversed)))
    };
    stretches.iter().all(|it| fits(it) == Some(true)).then_some(scale)
}

impl TileArray {
    /// Where the first and last sample of each tile lie, as the files say: `tie_points(Utc)`.
    ///
    /// # Errors
    /// If the files give no such positions, or tiles that lie side by side give different ones.
    pub fn tie_points<C: Coordinate>(&self, _unit: fn(C::Number) -> C) -> Result<TiePoints<C>> {
        let stretches = self.stretches(&Axis::of::<C>())?;
        let ends =
            stretches.iter().flat_map(|it| [(it.at, it.first), (it.at + it.len - 1, it.last)]);
        let mut points: Vec<_> = ends.collect();
        points.dedup();
        Ok(TiePoints::new(points))
    }

    /// The array with its tiles in ascending order of a coordinate: `sort_by(Utc)`. A tile that
    /// runs backwards is flipped, and a gap stays after the tile that it followed.
    ///
    /// # Errors
    /// As for [`tie_points`](Self::tie_points).
    pub fn sort_by<C: Coordinate>(&self, _unit: fn(C::Number) -> C) -> Result<Self> {
        let axis = Axis::of::<C>();
        let ((dim, len), stretches) = (self.dim(&axis.dim)?, self.stretches(&axis)?);
        if ascends(&stretches) {
            return Ok(self.clone());
        }
        let mut pieces = Vec::new();
        for (number, it) in stretches.iter().enumerate() {
            let before = number.checked_sub(1).map(|n| stretches[n]).map_or(0, |it| it.at + it.len);
            let after = stretches.get(number + 1).map_or(len, |next| next.at);
            let led = number > 0 && !stretches[number - 1].reversed;
            // A gap goes with the tile before it in time, or else with the one before it here.
            let followed = stretches.get(number + 1).is_some_and(|next| next.reversed);
            let start = if number == 0 || (it.reversed && !led) { before } else { it.at };
            let end = if it.reversed && followed { it.at + it.len } else { after };
            let piece = Piece { reversed: it.reversed, ..Piece::of(0, start..end) };
            pieces.push((it.first.min(it.last), piece));
        }
        pieces.sort_by_key(|(start, _)| *start);
        self.pieces(dim, &pieces.into_iter().map(|(_, piece)| piece).collect::<Vec<_>>())
    }

    fn stretches(&self, axis: &Axis) -> Result<Vec<Stretch>> {
        let (dim, len) = self.dim(&axis.dim)?;
        match self.manifest().stretches(dim, &axis.unit)? {
            Ok(stretches) => Ok(stretches),
            Err(Unplaced::Ambiguous(at, _)) => Err(error!(
                Conflict,
                "the tiles at {}={at} lie at different places along `{axis}`", axis.dim
            )),
            // Files that do not say where they lie may still give a rate.
            Err(Unplaced::Unmeasured) => {
                let scale = self.outline().scale(axis)?;
                let (first, last) = (scale.origin, scale.position(len as i64 - 1)?);
                Ok(vec![Stretch { at: 0, len, first, last, rate: scale.rate, reversed: false }])
            }
        }
    }

    /// `slice`, with the units that have no even scale turned into samples.
    pub(super) fn by_tie_points(&self, slice: &AnySlice) -> Result<AnySlice> {
        slice.iter().try_fold(AnySlice::new(), |done, (axis, span)| {
            if axis.unit.is_samples() || self.outline().scale(axis).is_ok() {
                return done.along(axis.clone(), span);
            }
            let stretches = self.stretches(axis)?;
            ensure!(
                ascends(&stretches),
                Unsupported,
                "`{axis}` does not ascend; use `sort_by` first"
            );
            let index = |position| index_of(&stretches, &axis.unit, position);
            let start = if span.start == i64::MIN { Some(0) } else { index(span.start) };
            let stop = if span.stop == i64::MAX { Some(i64::MAX) } else { index(span.stop) };
            let (start, stop) = start.zip(stop).ok_or_else(|| {
                error!(OutOfBounds, "the slice {} leaves the array", axis.describe(span))
            })?;
            done.along(Axis::samples(axis.dim.clone()), Span { start, stop, ..span })
        })
    }
}

fn ascends(stretches: &[Stretch]) -> bool {
    stretches.iter().all(|it| it.first <= it.last)
        && stretches.is_sorted_by(|a, b| a.last < b.first)
}

/// The sample nearest to `position`, or the next if it falls between two stretches.
fn index_of(stretches: &[Stretch], unit: &Unit, position: i64) -> Option<i64> {
    let before = stretches.partition_point(|stretch| stretch.first <= position);
    let stretch = stretches.get(before.saturating_sub(1))?;
    let (offset, len) = (stretch.scale(unit).nearest_sample(position).ok()?, stretch.len as i64);
    let inside = offset >= 0 && (offset <= len || before < stretches.len());
    inside.then(|| stretch.at as i64 + offset.min(len))
}
