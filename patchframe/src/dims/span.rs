//! A half-open interval along one axis, in that axis's ticks.

use num_integer::Integer;
use serde::{Deserialize, Serialize};

/// The positions `start`, `start + step`, … before `stop`.
///
/// `i64::MIN` and `i64::MAX` stand for a bound that was left out. A span with a step has a start.
/// One of no length is an instant or, if it has a step, nothing at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
    /// How far before `stop` the real data ends. The rest is filled, even if the item goes on.
    pub padding: i64,
}

impl Span {
    pub const WHOLE: Self = Self::new(i64::MIN, i64::MAX);

    pub const fn new(start: i64, stop: i64) -> Self {
        Self { start, stop, step: 1, padding: 0 }
    }

    #[inline]
    pub fn is_bounded(self) -> bool {
        self.start != i64::MIN && self.stop != i64::MAX
    }

    pub fn real_stop(self) -> i64 {
        self.stop - self.padding
    }

    #[inline]
    pub fn is_instant(self) -> bool {
        self.start == self.stop && self.step == 1
    }

    /// The same span, which overlaps nothing if it has no length.
    pub fn no_instant(self) -> Self {
        if self.is_instant() { Self { step: 2, ..self } } else { self }
    }

    /// The end of what it overlaps: an instant holds its own position, and padding holds none.
    #[inline]
    pub fn reach(self) -> i64 {
        self.stop.wrapping_sub(self.padding).saturating_add(self.is_instant().into())
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.reach().min(other.reach())
    }

    /// How many of its positions lie before `limit`.
    pub fn count_before(self, limit: i64) -> u64 {
        limit.min(self.stop).max(self.start).abs_diff(self.start).div_ceil(self.step as u64)
    }

    /// The positions that both select.
    ///
    /// The padding of `next` survives when this span reaches to where it begins, so a padded
    /// window keeps its size on the very view that it was planned over.
    pub fn cut(self, next: Self) -> Self {
        let keeps_padding = next.padding > 0 && self.stop >= next.real_stop();
        let stop = if keeps_padding { next.stop } else { self.stop.min(next.stop) };
        let lowest = self.start.max(next.start);
        let Some((start, step)) = self.common_steps(next, lowest).filter(|c| c.0 < stop.into())
        else {
            return Self::new(lowest, lowest);
        };
        let start = start as i64;
        let real_stop = self.real_stop().min(next.real_stop()).clamp(start, stop);
        // A step too large for the type leaves room for one position only.
        let step = i64::try_from(step).unwrap_or(i64::MAX);
        Self { start, stop, step, padding: stop - real_stop }
    }

    /// The first position from `lowest` on that both step on, and the distance to the next.
    fn common_steps(self, other: Self, lowest: i64) -> Option<(i128, i128)> {
        let (a, b) = (i128::from(self.step), i128::from(other.step));
        if (a, b) == (1, 1) {
            return Some((lowest.into(), 1));
        }
        let gap = i128::from(other.start) - i128::from(self.start);
        let euclid = a.extended_gcd(&b);
        if gap % euclid.gcd != 0 {
            return None;
        }
        let turns = b / euclid.gcd;
        let steps = ((gap / euclid.gcd).rem_euclid(turns) * euclid.x).rem_euclid(turns);
        let (meeting, period) = (i128::from(self.start) + a * steps, a * turns);
        Some((i128::from(lowest) + (meeting - i128::from(lowest)).rem_euclid(period), period))
    }
}
