//! Where an item's samples are missing or doubled, and how its pieces join into runs.

use super::{AnyLazy, ArrayInfo, ReadContext};
use crate::array::Target;
use crate::dims::{Axis, Channel, Dimension, Scale, Span};
use crate::error::{Result, bail, error};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// Samples of one dimension that were never recorded, or were recorded twice.
///
/// A gap is empty where the clock jumped by half a sample or more and the next run still begins
/// on the next sample.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discontinuity {
    pub(crate) dim: usize,
    pub(crate) samples: Range<usize>,
    pub(crate) channel: Option<usize>,
}

impl Discontinuity {
    /// The number of its dimension.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The samples concerned.
    pub fn samples(&self) -> Range<usize> {
        self.samples.clone()
    }

    /// Its place along the dimension `channel`, if it concerns one channel only.
    pub fn channel(&self) -> Option<usize> {
        self.channel
    }
}

/// What to do where two files or records hold the same samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Overlap {
    /// It is an error to scan such files, or to read such samples.
    #[default]
    Error,
    /// Keeps the samples of the one that starts first.
    First,
    /// Keeps the samples of the one that starts last.
    Last,
}

/// Lays pieces, such as files or records, on the samples of one clock.
///
/// A piece continues a run if it starts less than half a sample from where the run's first piece
/// predicts. Otherwise it begins a run of its own, at the clock's nearest sample.
pub struct Placer {
    clock: Scale,
    /// The run that reaches furthest: when it starts, and its samples.
    leading: Option<(i64, Range<usize>)>,
    gaps: Vec<Range<usize>>,
    overlaps: Vec<Range<usize>>,
}

/// Where a piece lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placed {
    /// The index of its first sample.
    pub at: usize,
    /// False if it begins a run.
    pub continues: bool,
}

impl Placer {
    /// No piece may start before the origin of `clock`.
    pub fn new(clock: Scale) -> Self {
        Self { clock, leading: None, gaps: Vec::new(), overlaps: Vec::new() }
    }

    /// Places `len` samples that start at `start`, in ticks. Pieces come in order of start.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn place(&mut self, start: i64, len: usize) -> Result<Placed> {
        self.place_drifting(start, len, 0.0)
    }

    /// For a piece that by its own rate ends `drift` samples later. It continues a run only if its
    /// end, too, is less than half a sample out.
    pub fn place_drifting(&mut self, start: i64, len: usize, drift: f64) -> Result<Placed> {
        let ticks = self.clock.unit.ticks.per_unit() as f64 / self.clock.rate.to_f64();
        let as_it_ends = start.saturating_add((drift * ticks) as i64);
        let too_far = || error!(Overflow, "a piece lies too far from the start of its array");
        let after = |at: usize| at.checked_add(len).filter(|&end| end as u64 <= i64::MAX as u64);
        let reach = self.end();
        if let Some((first, run)) = &mut self.leading
            && [start, as_it_ends].iter().all(|&at| self.clock.predicts(*first, run.len(), at))
        {
            run.end = after(reach).ok_or_else(too_far)?;
            return Ok(Placed { at: reach, continues: true });
        }
        let at = usize::try_from(self.clock.nearest_sample(start)?).map_err(|_| too_far())?;
        let end = after(at).ok_or_else(too_far)?;
        if len == 0 {
            return Ok(Placed { at, continues: false });
        }
        if at < reach {
            self.overlaps.push(at..end.min(reach));
        } else if at > 0 {
            self.gaps.push(reach..at);
        }
        if end > reach {
            self.leading = Some((start, at..end));
        }
        Ok(Placed { at, continues: false })
    }

    /// The gaps and the overlaps.
    pub fn finish(self) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
        (self.gaps, self.overlaps)
    }

    /// Just past the last sample placed.
    pub fn end(&self) -> usize {
        self.leading.as_ref().map_or(0, |(_, run)| run.end)
    }
}

impl ArrayInfo {
    /// Records what `placer` found along dimension number `dim`, in one channel or in all.
    /// Samples between its last piece and the end of the array are a gap too.
    #[cfg(any(feature = "hdf5", feature = "miniseed"))]
    pub(crate) fn add_discontinuities(
        &mut self,
        dim: usize,
        channel: Option<usize>,
        placer: Placer,
    ) {
        let tail = Some(placer.end()..self.shape[dim]).filter(|tail| !tail.is_empty());
        let at = |samples| Discontinuity { dim, samples, channel };
        self.gaps.extend(placer.gaps.into_iter().chain(tail).map(at));
        self.overlaps.extend(placer.overlaps.into_iter().map(at));
    }

    /// The samples that were never recorded. Reading one is an error unless a fill is given.
    pub fn gaps(&self) -> &[Discontinuity] {
        &self.gaps
    }

    /// The samples that were recorded more than once.
    pub fn overlaps(&self) -> &[Discontinuity] {
        &self.overlaps
    }
}

impl AnyLazy {
    /// The gaps that meet the part in view along one axis, in that axis's unit.
    pub(crate) fn gaps_along(&self, axis: &Axis) -> Result<Vec<Span>> {
        let info = self.info()?;
        let dim = info.gaps.iter().map(|gap| gap.dim).find(|&dim| info.dims[dim] == axis.dim);
        let Some(dim) = dim else { return Ok(Vec::new()) };
        let region = self.resolve()?.region;
        let (seen, channels) = (region[dim].bounds(), info.dim(Channel::NAME).map(|at| region[at]));
        let in_view = |gap: &&Discontinuity| {
            let channel = gap.channel.zip(channels.as_ref().ok());
            (gap.dim == dim && gap.samples.start < seen.end && gap.samples.end > seen.start)
                && channel.is_none_or(|(channel, run)| run.within(channel..channel + 1).is_some())
        };
        let position = |sample: usize| match axis.unit.is_samples() {
            true => Ok(sample as i64),
            false => info.scale(axis)?.position(sample as i64),
        };
        let span = |gap: &Discontinuity| {
            Ok(Span::new(position(gap.samples.start)?, position(gap.samples.end)?))
        };
        info.gaps.iter().filter(in_view).map(span).collect()
    }
}

impl ReadContext<'_> {
    /// Fills `out`, which lies in the gap `samples` of the dimension `dim`, or refuses to.
    pub fn fill_gap(&self, dim: &str, samples: Range<usize>, out: &mut Target<'_>) -> Result {
        let Some(fill) = self.gap_fill else {
            bail!(
                OutOfBounds,
                "nothing was recorded at {dim}={samples:?}; give a fill to read this gap"
            );
        };
        out.fill(&fill.encode(out.dtype())?);
        Ok(())
    }
}
