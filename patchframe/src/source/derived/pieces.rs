//! Divides a read of a derived array into pieces, and finds what each needs of the inputs.

use super::Along;
use super::reader::DerivedReader;
use crate::array::{Run, Runs};
use crate::error::{Result, ensure, error};
use crate::source::ArrayInfo;
use smallvec::SmallVec;
use std::ops::Range;

/// A read that touches more elements than this is made in parts, where parts need less.
const PIECE_ELEMENTS: usize = 1 << 21;

/// The part of a result that is wanted, and what must be read of each input for it.
///
/// Until a step says otherwise, that is all of an input, except along dimensions that are
/// [`Near`](Along::Near).
pub struct Needs<'a> {
    pub(crate) result: &'a ArrayInfo,
    pub(crate) inputs: &'a [ArrayInfo],
    pub(crate) area: &'a [Run],
    pub(crate) parts: &'a mut [Runs],
}

impl std::fmt::Debug for Needs<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Needs").field("wanted", &self.area).field("read", &self.parts).finish()
    }
}

impl<'a> Needs<'a> {
    /// The header of the result.
    pub fn result(&self) -> &'a ArrayInfo {
        self.result
    }

    /// The header of each input.
    pub fn inputs(&self) -> &'a [ArrayInfo] {
        self.inputs
    }

    /// The part of the result that is wanted along one dimension.
    ///
    /// # Errors
    /// If the result has no such dimension.
    pub fn wanted(&self, dim: &str) -> Result<Range<usize>> {
        Ok(self.area[self.result.dim(dim)?].bounds())
    }

    /// Reads only `range` of an input along one dimension, as far as that lies inside it. With an
    /// empty range, the input is not read at all.
    ///
    /// # Errors
    /// If there is no such input, or it has no such dimension.
    pub fn read(&mut self, input: usize, dim: &str, range: Range<i64>) -> Result {
        let info = self
            .inputs
            .get(input)
            .ok_or_else(|| error!(InvalidArgument, "there is no input {input}"))?;
        let axis = info.dim(dim)?;
        let inside = |at: i64| at.clamp(0, info.shape[axis] as i64) as usize;
        self.parts[input][axis] = (inside(range.start)..inside(range.end.max(range.start))).into();
        Ok(())
    }

    /// Reads all of an input.
    #[cfg(feature = "signal")]
    pub(crate) fn whole(&mut self, input: usize) {
        self.parts[input] = self.inputs[input].shape.iter().map(|&len| Run::whole(len)).collect();
    }

    /// Reads nothing of an input.
    pub(crate) fn skip(&mut self, input: usize) {
        self.parts[input].fill(Run::whole(0));
    }
}

type Place = SmallVec<[Range<usize>; 4]>;

pub struct Piece {
    /// Where it goes in the region that is read.
    pub place: Place,
    /// What the step writes, which may be more.
    pub area: Runs,
    /// Where it lies in that.
    pub inside: Runs,
    pub needs: SmallVec<[Runs; 2]>,
}

impl Piece {
    fn elements(&self) -> usize {
        let count =
            |runs: &Runs| runs.iter().fold(1, |count: usize, run| count.saturating_mul(run.len));
        self.needs.iter().map(count).fold(count(&self.area), usize::saturating_add)
    }
}

/// The stretch between the borders of gaps that holds `position`.
fn stretch(info: &ArrayInfo, axis: usize, position: usize) -> Range<usize> {
    let gaps = info.gaps.iter().filter(|gap| gap.dim == axis);
    let borders = gaps.flat_map(|gap| [gap.samples.start, gap.samples.end]);
    borders.fold(0..info.shape[axis], |around, border| match border <= position {
        true => around.start.max(border)..around.end,
        false => around.start..around.end.min(border),
    })
}

impl DerivedReader {
    pub fn has_margin(&self, axis: usize) -> bool {
        matches!(self.along[axis], Along::Near(1..) | Along::Stretched)
    }

    /// Every use of the inputs goes through here, so that the cache foresees the very reads made.
    pub fn for_each_piece(&self, region: &[Run], visit: &mut dyn FnMut(Piece) -> Result) -> Result {
        let mut pending: SmallVec<[Place; 1]> = SmallVec::new();
        pending.push(region.iter().map(|run| 0..run.len).collect());
        while let Some(piece) = self.next_piece(region, &mut pending)? {
            visit(piece)?;
        }
        Ok(())
    }

    /// Halves the last of `pending` until it is one piece. This is off the stack while inputs are read.
    #[inline(never)]
    fn next_piece(
        &self,
        region: &[Run],
        pending: &mut SmallVec<[Place; 1]>,
    ) -> Result<Option<Piece>> {
        while let Some(place) = pending.pop() {
            let halves = |axis: usize, at: usize| {
                [at..place[axis].end, place[axis].start..at].map(|half| {
                    let mut part = place.clone();
                    part[axis] = half;
                    part
                })
            };
            // No margin crosses a gap.
            let at_gap = (0..region.len()).filter(|&axis| self.has_margin(axis)).find_map(|axis| {
                let (run, place) = (region[axis], &place[axis]);
                let end = run.within(stretch(&self.info, axis, run.at(place.start)))?.0.end;
                (end < place.end).then(|| halves(axis, end))
            });
            if let Some(halves) = at_gap {
                pending.extend(halves);
                continue;
            }
            let piece = self.piece(region, place.clone())?;
            let mut smaller = None;
            if piece.elements() > PIECE_ELEMENTS {
                // Bands often lie side by side, so they are parted last.
                let bands = self.info.band_axis();
                let axes = (0..region.len()).filter(|&axis| Some(axis) != bands).chain(bands);
                for axis in axes.filter(|&axis| place[axis].len() > 1) {
                    let halves = halves(axis, place[axis].start.midpoint(place[axis].end));
                    let [a, b] = halves.clone().map(|half| self.piece(region, half));
                    if a?.elements().saturating_add(b?.elements()) / 5 <= piece.elements() / 4 {
                        smaller = Some(halves);
                        break;
                    }
                }
            }
            match smaller {
                Some(halves) => pending.extend(halves),
                None => return Ok(Some(piece)),
            }
        }
        Ok(None)
    }

    fn piece(&self, region: &[Run], place: Place) -> Result<Piece> {
        let (mut area, mut inside) = (Runs::new(), Runs::new());
        for (axis, (run, place)) in region.iter().zip(&place).enumerate() {
            let step = if place.len() > 1 { run.step } else { 1 };
            let wanted = Run { start: run.at(place.start), len: place.len(), step };
            let written = match self.along[axis] {
                Along::Near(0) => {
                    area.push(wanted);
                    inside.push(Run::whole(wanted.len));
                    continue;
                }
                Along::Near(margin) => {
                    let around = stretch(&self.info, axis, wanted.start);
                    let start = wanted.start.saturating_sub(margin).max(around.start);
                    start..wanted.bounds().end.saturating_add(margin).min(around.end)
                }
                Along::Whole => 0..self.info.shape[axis],
                Along::Mapped | Along::Stretched => wanted.bounds(),
            };
            inside.push(Run { start: wanted.start - written.start, ..wanted });
            area.push(written.into());
        }
        let usual = |input: &ArrayInfo| {
            let along = |(dim, &len): (&str, &usize)| match self.info.axis(dim) {
                Some(axis)
                    if matches!(self.along[axis], Along::Near(_))
                        && len == self.info.shape[axis] =>
                {
                    area[axis]
                }
                _ => Run::whole(len),
            };
            input.dims().zip(&input.shape).map(along).collect()
        };
        let mut needs: SmallVec<[Runs; 2]> = self.headers.iter().map(usual).collect();
        self.step.needs(&mut Needs {
            result: &self.info,
            inputs: &self.headers,
            area: &area,
            parts: &mut needs,
        })?;
        for axis in (0..area.len()).filter(|&axis| self.along[axis] == Along::Stretched) {
            let around = stretch(&self.info, axis, area[axis].start);
            for (input, needs) in self
                .headers
                .iter()
                .zip(&mut needs)
                .take(self.leaders())
                .filter(|it| !it.0.gaps.is_empty())
            {
                let Some(own) = input.axis(&self.info.dims[axis]) else { continue };
                let middle = (around.start + around.end) as u128 * input.shape[own] as u128
                    / (2 * self.info.shape[axis] as u128);
                let (allowed, asked) = (stretch(input, own, middle as usize), needs[own].bounds());
                let start = asked.start.clamp(allowed.start, allowed.end);
                needs[own] = (start..asked.end.clamp(start, allowed.end)).into();
            }
        }
        let is_inside = |(runs, input): (&Runs, &ArrayInfo)| {
            runs.iter().zip(&input.shape).all(|(run, &len)| run.bounds().end <= len)
        };
        ensure!(
            needs.iter().zip(&self.headers).all(is_inside),
            OutOfBounds,
            "`{}` needs more than its input holds",
            self.step.label()
        );
        Ok(Piece { place, area, inside, needs })
    }
}
