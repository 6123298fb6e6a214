//! One number from the valid elements of an array, or of a line through it.

use super::AnyLazy;
use crate::array::{DType, byte_size};
use crate::error::Result;
use serde::{Deserialize, Serialize};

/// A way to make one number of many. Only valid elements count, and with none the sum is 0 and
/// the others are NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reducer {
    /// Their sum.
    Sum,
    /// Their mean.
    Mean,
    /// Their standard deviation, of the population.
    Deviation,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// The middle one, or the mean of the middle two.
    Median,
    /// The greatest magnitude.
    Peak,
    /// The root of the mean square.
    Rms,
}

/// The count, the mean and the summed squares about it, of the numbers so far.
#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub count: f64,
    pub mean: f64,
    squares: f64,
}

impl Spread {
    /// Passes over NaN.
    pub fn add(&mut self, numbers: impl Iterator<Item = f64> + Clone) {
        let numbers = numbers.filter(|number| !number.is_nan());
        let (count, sum) =
            numbers.clone().fold((0.0, 0.0), |(count, sum), it| (count + 1.0, sum + it));
        if count > 0.0 {
            let (mean, total) = (sum / count, self.count + count);
            let apart = mean - self.mean;
            self.squares += numbers.map(|it| (it - mean).powi(2)).sum::<f64>()
                + apart * apart * self.count * count / total;
            (self.mean, self.count) = (self.mean + apart * (count / total), total);
        }
    }

    pub fn deviation(&self) -> f64 {
        (self.squares / self.count).sqrt()
    }
}

impl Reducer {
    /// Of numbers that are not NaN, which it may reorder.
    pub(crate) fn of(self, numbers: &mut [f64]) -> f64 {
        let each = numbers.iter().copied();
        match self {
            Self::Sum => each.fold(0.0, |sum, it| sum + it),
            _ if numbers.is_empty() => f64::NAN,
            Self::Mean => each.sum::<f64>() / numbers.len() as f64,
            Self::Deviation => {
                let mut spread = Spread::default();
                spread.add(each);
                spread.deviation()
            }
            Self::Min => each.fold(f64::INFINITY, f64::min),
            Self::Max => each.fold(f64::NEG_INFINITY, f64::max),
            Self::Peak => each.fold(0.0, |most, it| it.abs().max(most)),
            Self::Rms => (each.map(|it| it * it).sum::<f64>() / numbers.len() as f64).sqrt(),
            Self::Median => {
                let count = numbers.len();
                let (lower, &mut upper, _) =
                    numbers.select_nth_unstable_by(count / 2, f64::total_cmp);
                if count % 2 == 1 { upper } else { upper.midpoint(Self::Max.of(lower)) }
            }
        }
    }
}

impl AnyLazy {
    /// Holds one piece at a time, except for the median.
    pub(crate) fn reduced(&self, how: Reducer) -> Result<f64> {
        if how == Reducer::Median {
            byte_size(&self.resolve()?.shape, DType::F64)
                .map_err(|it| self.item.with_context(it))?;
        }
        let (mut spread, mut so_far) = (Spread::default(), Vec::new());
        self.for_each_piece(&mut |_, piece| {
            let mut numbers = piece.into_raw_vec_and_offset().0;
            numbers.retain(|number| !number.is_nan());
            match how {
                _ if numbers.is_empty() => {}
                Reducer::Mean | Reducer::Deviation | Reducer::Rms => {
                    spread.add(numbers.iter().copied())
                }
                Reducer::Median => so_far.append(&mut numbers),
                Reducer::Sum | Reducer::Min | Reducer::Max | Reducer::Peak => {
                    so_far.push(how.of(&mut numbers))
                }
            }
        })?;
        Ok(match how {
            Reducer::Mean if spread.count > 0.0 => spread.mean,
            Reducer::Deviation => spread.deviation(),
            Reducer::Rms => spread.mean.hypot(spread.deviation()),
            _ => how.of(&mut so_far),
        })
    }
}
