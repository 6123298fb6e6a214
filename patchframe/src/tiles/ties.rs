//! A coordinate given at some indexes, and linear between them.

use crate::dims::{Coordinate, Position};
use crate::error::{Result, ensure};
use std::fmt;
use std::marker::PhantomData;

/// Positions at ascending indexes, joined by straight lines.
///
/// ```
/// use patchframe::ndarray::Array1;
/// use patchframe::prelude::*;
/// use patchframe::source::{Handle, InMemory, ItemInfo};
/// use patchframe::tiles::Scan;
///
/// let mut files = InMemory::<u8, Time>::new();
/// for start in [0.0, 1.002, 2.0] {
///     let info = ItemInfo::new(100).rate(100, Seconds)?.origin(Seconds(start))?;
///     files = files.with_info(Array1::zeros(100), info)?;
/// }
/// let archive = Scan::along("time").items(&Handle::new(files)?, 0..3_u64)?.into_array();
///
/// let ties = archive.tie_points(Seconds)?;
/// assert_eq!((ties.len(), ties.at(150)), (6, Some(Seconds(1.502))));
/// assert_eq!(ties.simplify(0.005)?.len(), 2);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct TiePoints<C> {
    /// In ticks.
    points: Vec<Point>,
    coordinate: PhantomData<C>,
}

type Point = (usize, i64);

impl<C: Coordinate> TiePoints<C> {
    pub(super) fn new(points: Vec<Point>) -> Self {
        Self { points, coordinate: PhantomData }
    }

    /// How many points there are.
    pub fn len(&self) -> usize {
        self.points.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.points.is_empty()
    }

    /// Each index and its position.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (usize, C)> {
        self.points.iter().map(|&(index, ticks)| (index, C::new(Position::from_ticks(ticks))))
    }

    /// The position of `index`, unless it lies before the first point or after the last.
    pub fn at(&self, index: usize) -> Option<C> {
        let next = self.points.partition_point(|point| point.0 < index);
        let after = *self.points.get(next)?;
        let mut ticks = after.1;
        if after.0 > index {
            let before = self.points[next.checked_sub(1)?];
            let Slope { rise, run } = Slope::between(before, after, 0);
            let risen = (rise * (index - before.0) as i128 + run / 2).div_euclid(run);
            ticks = (i128::from(before.1) + risen) as i64;
        }
        Some(C::new(Position::from_ticks(ticks)))
    }

    /// Fewer points, in linear time. None that stays is moved, and the line passes within
    /// `tolerance` of each that is dropped. The tolerance is in the coordinate's unit, and in
    /// seconds for [`Utc`](crate::Utc).
    ///
    /// # Errors
    /// If the tolerance is negative or not finite.
    pub fn simplify(&self, tolerance: f64) -> Result<Self> {
        ensure!(
            tolerance >= 0.0,
            InvalidArgument,
            "a tolerance must be 0 or more, not {tolerance}"
        );
        let slack = tolerance.to_ticks()? / (1_000_000_000 / C::Number::TICKS.per_unit());
        let mut kept: Vec<Point> = self.points.first().copied().into_iter().collect();
        // The slopes from the last point kept that pass near every point dropped since.
        let mut cone: Option<(Slope, Slope)> = None;
        for pair in self.points.windows(2).skip(1) {
            let (anchor, point, next) = (kept[kept.len() - 1], pair[0], pair[1]);
            let [mut low, mut high] = [-slack, slack].map(|by| Slope::between(anchor, point, by));
            if let Some((lowest, highest)) = cone {
                low = if low.at_most(lowest) { lowest } else { low };
                high = if highest.at_most(high) { highest } else { high };
            }
            let onward = Slope::between(anchor, next, 0);
            cone = (low.at_most(onward) && onward.at_most(high)).then_some((low, high));
            kept.extend(cone.is_none().then_some(point));
        }
        kept.extend(self.points.last().filter(|_| self.len() > 1));
        Ok(Self::new(kept))
    }
}

#[derive(Clone, Copy)]
struct Slope {
    rise: i128,
    run: i128,
}

impl Slope {
    /// From `from` to `shift` ticks above `to`.
    fn between(from: Point, to: Point, shift: i64) -> Self {
        let rise = i128::from(to.1) - i128::from(from.1) + i128::from(shift);
        Self { rise, run: (to.0 - from.0) as i128 }
    }

    /// Whole parts are compared first, so that no product overflows.
    fn at_most(self, other: Self) -> bool {
        let split = |a: Self, b: Self| (a.rise.div_euclid(a.run), a.rise.rem_euclid(a.run) * b.run);
        split(self, other) <= split(other, self)
    }
}

impl<C: Coordinate + fmt::Debug> fmt::Debug for TiePoints<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
