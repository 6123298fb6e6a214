//! The positions along one dimension, and the rate that they have.

use crate::dims::Rate;
use crate::dims::calendar::SECOND;

/// A clock that strays by more than this share of its step runs at another rate.
const MOST_DRIFT: f64 = 1e-4;
const MOST_PIECES: usize = 1 << 20;

/// Positions in billionths of a unit, given at some indexes and linear between them.
pub struct Line {
    pub positions: Vec<i128>,
    /// Ascending from 0 to the last index. Absent if every index has a position.
    pub indexes: Option<Vec<usize>>,
    /// How far storing a position may have moved it.
    pub noise: f64,
    /// The rate that the file states.
    pub rate: Option<Rate>,
}

/// The billionths from one sample to the next.
pub fn step_of(rate: Rate) -> f64 {
    rate.units() as f64 * 1e9 / rate.samples() as f64
}

/// The rates whose steps are near `step`, from those that have the fewest digits.
fn rates_near(step: f64) -> impl Iterator<Item = Rate> {
    let rounded = |value: f64, digits: i32| {
        let shift = digits.saturating_sub(value.log10().floor() as i32).saturating_sub(1);
        let (whole, power) =
            (value * 10_f64.powi(shift), 10_u64.checked_pow(shift.unsigned_abs())?);
        let whole = whole.round() as u64;
        if shift < 0 { Some((whole.checked_mul(power)?, 1)) } else { Some((whole, power)) }
    };
    (1..=15).flat_map(move |digits| {
        let by_step = rounded(step / 1e9, digits).map(|(units, samples)| (samples, units));
        let by_rate = rounded(1e9 / step, digits).filter(|_| step < 1e9);
        by_step.into_iter().chain(by_rate).filter_map(|terms| Rate::try_from(terms).ok())
    })
}

/// The index and the position of its first sample, and its length.
type Stretch = (usize, i128, usize);

impl Line {
    fn point(&self, number: usize) -> (usize, i128) {
        (self.indexes.as_ref().map_or(number, |all| all[number]), self.positions[number])
    }

    fn points(&self) -> impl DoubleEndedIterator<Item = (usize, i128)> {
        (0..self.positions.len()).map(|number| self.point(number))
    }

    /// The first position, or the round one that it stands for.
    pub fn start(&self) -> Option<i128> {
        self.positions.first().map(|&first| self.rounded(first))
    }

    pub fn rounded(&self, position: i128) -> i128 {
        let nearest = [SECOND, 1_000_000, 1000].map(|by| (position + by / 2).div_euclid(by) * by);
        let is_near = |it: &i128| (it - position).abs() as f64 <= self.noise.min(1e5);
        nearest.into_iter().find(is_near).unwrap_or(position)
    }

    /// The roundest rate that fits, so that the files of one series agree despite their floats.
    pub fn even_rate(&self) -> Option<Rate> {
        let (first, (steps, last)) = (*self.positions.first()?, self.points().next_back()?);
        if steps == 0 {
            return self.rate;
        }
        let mean = Some((last - first) as f64 / steps as f64).filter(|mean| *mean > 0.0)?;
        let fits = |rate: &Rate, slack: f64| {
            let step = step_of(*rate);
            let miss = |(at, position)| (position - first) as f64 - at as f64 * step;
            self.points().rev().all(|point| miss(point).abs() <= slack)
        };
        if let Some(stated) = self.rate.filter(|rate| fits(rate, step_of(*rate) / 4.0)) {
            return Some(stated);
        }
        let exact = (self.noise + 1.0 + (last - first) as f64 * f64::EPSILON).min(mean / 4.0);
        [exact, exact.max(mean / 1000.0)]
            .into_iter()
            .find_map(|slack| rates_near(mean).find(|rate| fits(rate, slack)))
    }

    /// The rate of a recording with gaps, and its pieces.
    /// No sample is a quarter of a step from where its piece puts it.
    pub fn pieces(&self) -> Option<(Rate, Vec<Stretch>)> {
        let spans = || self.points().zip(self.points().skip(1));
        let rate = self.rate.or_else(|| {
            let (from, to) = spans().max_by_key(|(from, to)| to.0 - from.0)?;
            let (positions, indexes) = (vec![from.1, to.1], Some(vec![0, to.0 - from.0]));
            (to.0 - from.0 > 1).then_some(Self { positions, indexes, ..*self })?.even_rate()
        })?;
        let mut pieces = Vec::new();
        for ((at, start), (end, next)) in spans() {
            let (len, rise) = (end - at, next - start);
            let drift =
                if len > 1 { (rise as f64 / step_of(rate) - len as f64).abs() } else { 0.0 };
            let count = ((4.0 * drift) as usize).saturating_add(1).min(len);
            if (count > 1 && drift > MOST_DRIFT * len as f64) || count > MOST_PIECES - pieces.len()
            {
                return None;
            }
            let each = len.div_ceil(count);
            pieces.extend((0..len).step_by(each).map(|offset| {
                let risen = (rise as f64 * (offset as f64 / len as f64)) as i128;
                (at + offset, start + risen, each.min(len - offset))
            }));
        }
        pieces.extend(self.points().next_back().map(|(at, start)| (at, start, 1)));
        Some((rate, pieces))
    }
}
