//! Where the windows along one axis lie.

use super::{Axis, Span};
use crate::error::{Result, ensure, error};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The fate of a window that would pass the end of its extent.
///
/// This decides which windows a plan has. [`OutOfBounds`](crate::OutOfBounds) decides what is read
/// through a slice that leaves its array.
///
/// Every policy but `Drop` adds at most one window along an axis, and only if the full windows
/// leave the end of the extent uncovered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Edge {
    /// Leave it out.
    #[default]
    Drop,
    /// Cut it short.
    Clip,
    /// Keep its size. It is padded from the end of the extent, even if the item goes on.
    Pad,
    /// Move it back to end with the extent.
    Shift,
}

/// A regular tiling of one axis, in that axis's ticks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tiling {
    pub axis: Axis,
    pub size: i64,
    pub stride: i64,
    pub offset: i64,
    pub edge: Edge,
}

/// The windows of one extent.
#[derive(Clone, Copy)]
struct Windows {
    first: Span,
    stride: i64,
    full: u64,
    edge: Option<Span>,
}

/// The windows of an extent that gaps may divide.
pub struct RunWindows {
    /// Each run's windows, after the number of the first.
    runs: SmallVec<[(u64, Windows); 1]>,
    len: u64,
}

impl RunWindows {
    fn push(&mut self, run: Windows) {
        self.runs.push((self.len, run));
        self.len = self.len.saturating_add(run.len());
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn get(&self, number: u64) -> Span {
        let (first, run) = &self.runs[self.runs.partition_point(|run| run.0 <= number) - 1];
        run.get(number - first)
    }
}

impl Tiling {
    pub fn check(&self) -> Result {
        let axis = &self.axis;
        ensure!(
            self.size > 0,
            InvalidArgument,
            "the size of a window along `{axis}` must be positive"
        );
        ensure!(self.stride > 0, InvalidArgument, "the stride along `{axis}` must be positive");
        ensure!(self.offset >= 0, InvalidArgument, "the offset along `{axis}` cannot be negative");
        Ok(())
    }

    /// The windows of each part of `extent` that lies between `gaps`.
    pub fn windows_by_run(&self, extent: Span, mut gaps: Vec<Span>) -> Result<RunWindows> {
        let mut runs = RunWindows { runs: SmallVec::new(), len: 0 };
        if gaps.is_empty() {
            runs.push(self.windows(extent)?);
            return Ok(runs);
        }
        gaps.sort_unstable_by_key(|gap| gap.start);
        let (mut start, end) = (extent.start, extent.real_stop());
        for gap in gaps.into_iter().chain([Span::new(end, end)]) {
            if start < gap.start.min(end) {
                runs.push(self.windows(Span::new(start, gap.start.min(end)))?);
            }
            start = start.max(gap.stop);
        }
        Ok(runs)
    }

    fn windows(&self, extent: Span) -> Result<Windows> {
        let describe = || self.axis.describe(extent);
        ensure!(extent.is_bounded(), InvalidArgument, "the extent {} has no end", describe());
        let (start, stop) =
            (i128::from(extent.start) + i128::from(self.offset), i128::from(extent.real_stop()));
        let (size, stride) = (i128::from(self.size), i128::from(self.stride));
        let full = if stop - start < size { 0 } else { (stop - start - size) / stride + 1 };
        let next = start + full * stride;
        let uncovered = next < stop && (full == 0 || next - stride + size < stop);
        let span = |start: i128, end: i128| match (i64::try_from(start), i64::try_from(end)) {
            (Ok(start), Ok(end)) => Ok(Span::new(start, end)),
            _ => Err(error!(Overflow, "a window over {} ends too far from zero", describe())),
        };
        let edge = match self.edge {
            _ if !uncovered => None,
            Edge::Drop => None,
            Edge::Clip => Some(span(next, stop)?),
            Edge::Pad => {
                Some(Span { padding: (next + size - stop) as i64, ..span(next, next + size)? })
            }
            Edge::Shift => {
                ensure!(
                    full > 0,
                    Shape,
                    "the extent {} is smaller than a window, so none can be shifted into it",
                    describe()
                );
                Some(span(stop - size, stop)?)
            }
        };
        let first = if full > 0 { span(start, start + size)? } else { Span::new(0, 0) };
        Ok(Windows { first, stride: self.stride, full: full as u64, edge })
    }
}

impl Windows {
    fn len(self) -> u64 {
        self.full + u64::from(self.edge.is_some())
    }

    fn get(self, number: u64) -> Span {
        match self.edge {
            Some(edge) if number == self.full => edge,
            _ => {
                // The product may wrap, but the position that it leads to is in range.
                let moved = (number as i64).wrapping_mul(self.stride);
                Span::new(self.first.start.wrapping_add(moved), self.first.stop.wrapping_add(moved))
            }
        }
    }
}
