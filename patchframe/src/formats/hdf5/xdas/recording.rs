//! Xdas keeps the samples on both sides of a gap side by side. Here they lie where their times put
//! them.

use crate::array::{Run, Runs, Target};
use crate::dims::{Dimension, Scale, Time, Unit};
use crate::error::Result;
use crate::formats::Dialect;
use crate::formats::conventions::{Neighbours, tied_times};
use crate::formats::timeline::Timeline;
use crate::io::remote::Wanted;
use crate::source::gaps::Placer;
use crate::source::{ArrayInfo, ChunkUse, Item, Overlap, ReadContext, Reader, VisitFile};
use crate::time::Timestamp;

pub struct Pieces {
    axis: usize,
    /// Where each begins in the stored array.
    firsts: Vec<usize>,
    timeline: Timeline,
}

/// The pieces of a recording, and the gaps between them.
pub struct Broken(Pieces, Placer);

/// Gives `info` the clock of its tie points, if they have one. `None` if it has no jumps.
pub fn add_clock(
    info: &mut ArrayInfo,
    beside: &dyn Neighbours,
    overlap: Overlap,
) -> Result<Option<Broken>> {
    info.attributes.insert("dialect".into(), Dialect::Xdas.name().into());
    let Ok(axis) = info.dim(Time::NAME) else { return Ok(None) };
    let Some((rate, pieces)) = tied_times(info, axis, beside) else { return Ok(None) };
    let Some(origin) = pieces.iter().map(|piece| piece.1).min() else { return Ok(None) };
    info.set_clock(axis, rate, Some(Timestamp::from_unix_nanos(origin)));
    let clock = Scale::new(Unit::UTC, rate, origin);
    if pieces.iter().all(|&(at, start, _)| clock.predicts(origin, at, start)) {
        return Ok(None);
    }
    let (timeline, placer) = Timeline::new(clock, pieces.iter().map(|it| (it.1, it.2)), overlap)?;
    let firsts = pieces.iter().map(|piece| piece.0).collect();
    Ok(Some(Broken(Pieces { axis, firsts, timeline }, placer)))
}

impl Broken {
    pub fn reader(self, stored: Item) -> Result<Box<dyn Reader>> {
        let Self(pieces, placer) = self;
        let mut info = ArrayInfo { chunks: None, ..stored.info()?.clone() };
        info.shape[pieces.axis] = placer.end();
        info.add_discontinuities(pieces.axis, None, placer);
        Ok(Box::new(BrokenReader { stored, pieces, info }))
    }
}

struct BrokenReader {
    stored: Item,
    pieces: Pieces,
    info: ArrayInfo,
}

impl BrokenReader {
    fn stored_region(&self, region: &[Run], piece: usize, run: Run) -> Runs {
        let mut stored = Runs::from(region);
        stored[self.pieces.axis] = Run { start: self.pieces.firsts[piece] + run.start, ..run };
        stored
    }

    fn for_each_need(&self, region: &[Run], mut visit: impl FnMut(&[Run]) -> Result) -> Result {
        let mut pieces = self.pieces.timeline.pieces(region[self.pieces.axis]);
        pieces.try_for_each(|(piece, run)| visit(&self.stored_region(region, piece, run)))
    }
}

impl Reader for BrokenReader {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn check(&self, region: &[Run]) -> Result {
        self.for_each_need(region, |part| self.stored.reader()?.check(part))
    }

    fn inner_chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.for_each_need(region, |part| self.stored.chunks(part, visit))
    }

    fn inner_files(&self, region: Option<&[Run]>, visit: &mut VisitFile<'_>) -> Result<bool> {
        self.stored.files(None, visit)?;
        let Some(region) = region else { return Ok(true) };
        self.for_each_need(region, |part| self.stored.files(Some(part), visit)).map(|()| true)
    }

    fn want(&self, region: &[Run], wanted: &mut Wanted) -> Result {
        self.for_each_need(region, |part| self.stored.want(part, wanted))
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        let Pieces { axis, timeline, .. } = &self.pieces;
        timeline.read(region[*axis], *axis, out, context, |piece, run, out| {
            self.stored.read(&self.stored_region(region, piece, run), out, context)
        })
    }
}
