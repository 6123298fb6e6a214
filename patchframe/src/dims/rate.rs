//! Rates as exact fractions, and the rounding between a unit and samples.

use super::Curve;
use super::{Span, Unit};
use crate::error::{Error, Result, ensure, error};
use num_integer::Integer;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Keeps the product of a term and a distance in ticks inside `i128`.
const LARGEST_TERM: u64 = 1 << 60;

/// Samples in one unit, such as a second, as an exact fraction.
///
/// ```
/// use patchframe::dims::Rate;
///
/// assert_eq!(Rate::try_from(30_000.0 / 1001.0)?, Rate::new(30_000, 1001)?);
/// assert_eq!(Rate::try_from(44_100)?.to_f64(), 44_100.0);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "(u64, u64)", into = "(u64, u64)")]
pub struct Rate {
    samples: u64,
    units: u64,
}

impl Rate {
    /// `samples` in every `units`.
    ///
    /// # Errors
    /// If either is zero or, in lowest terms, above 2⁶⁰.
    pub fn new(samples: u64, units: u64) -> Result<Self> {
        let common = samples.gcd(&units).max(1);
        let rate = Self { samples: samples / common, units: units / common };
        let fits = [rate.samples, rate.units].iter().all(|term| (1..=LARGEST_TERM).contains(term));
        ensure!(fits, InvalidArgument, "{samples}/{units} is not a usable rate");
        Ok(rate)
    }

    /// The numerator, in lowest terms.
    pub fn samples(self) -> u64 {
        self.samples
    }

    /// The denominator, in lowest terms.
    pub fn units(self) -> u64 {
        self.units
    }

    /// The rate of every `step`-th sample.
    pub(crate) fn every(self, step: usize) -> Result<Self> {
        Self::new(self.samples, self.units.saturating_mul(step as u64))
    }

    pub(crate) fn times(self, ratio: Self) -> Result<Self> {
        let (a, b) = (Self::new(self.samples, ratio.units)?, Self::new(ratio.samples, self.units)?);
        match a.samples.checked_mul(b.samples).zip(a.units.checked_mul(b.units)) {
            Some((samples, units)) if samples.max(units) <= LARGEST_TERM => {
                Self::new(samples, units)
            }
            _ => (self.to_f64() * ratio.to_f64()).try_into(),
        }
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        self.samples as f64 / self.units as f64
    }
}

impl TryFrom<(u64, u64)> for Rate {
    type Error = Error;

    fn try_from((samples, units): (u64, u64)) -> Result<Self> {
        Self::new(samples, units)
    }
}

impl From<Rate> for (u64, u64) {
    fn from(rate: Rate) -> Self {
        (rate.samples, rate.units)
    }
}

impl TryFrom<u32> for Rate {
    type Error = Error;

    fn try_from(samples: u32) -> Result<Self> {
        Self::new(samples.into(), 1)
    }
}

impl TryFrom<i32> for Rate {
    type Error = Error;

    fn try_from(samples: i32) -> Result<Self> {
        f64::from(samples).try_into()
    }
}

impl TryFrom<f64> for Rate {
    type Error = Error;

    /// The simplest fraction within the float's own rounding error.
    fn try_from(rate: f64) -> Result<Self> {
        let unusable = || error!(InvalidArgument, "{rate} is not a usable rate");
        let (mut rest, mut earlier, mut latest) = (rate, (0_u64, 1_u64), (1_u64, 0_u64));
        while rest.is_finite() && rest > 0.0 {
            let term = |latest: u64, earlier| latest.checked_mul(rest as u64)?.checked_add(earlier);
            let next = term(latest.0, earlier.0).zip(term(latest.1, earlier.1));
            (earlier, latest) = (latest, next.ok_or_else(unusable)?);
            if (latest.0 as f64 / latest.1 as f64 - rate).abs() <= rate * 4.0 * f64::EPSILON {
                return Self::new(latest.0, latest.1).map_err(|_| unusable());
            }
            rest = rest.fract().recip();
        }
        Err(unusable())
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.units {
            1 => write!(f, "{}", self.samples),
            units => write!(f, "{}/{units}", self.samples),
        }
    }
}

/// How a unit maps to the samples of one dimension of an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub unit: Unit,
    pub rate: Rate,
    /// Where sample 0 lies, in ticks.
    pub origin: i64,
    /// Unless it is straight, the rate counts samples in a mel.
    #[serde(default, skip_serializing_if = "Curve::is_straight")]
    pub curve: Curve,
}

fn narrow(value: Option<i128>) -> Result<i64> {
    let fitting = value.and_then(|value| i64::try_from(value).ok());
    fitting.ok_or_else(|| error!(Overflow, "a position is too far from the start of its array"))
}

impl Scale {
    pub fn new(unit: Unit, rate: Rate, origin: i64) -> Self {
        Self { unit, rate, origin, curve: Curve::Straight }
    }

    /// A position in ticks, on the scale along which samples are evenly spaced.
    pub fn straightened(&self, ticks: i64) -> i128 {
        match self.curve {
            Curve::Straight => ticks.into(),
            curve => (curve.mels(ticks as f64 / 1e9) * 1e9).round() as i128,
        }
    }

    /// The ticks in which `rate.samples` samples pass.
    fn period(&self) -> i128 {
        i128::from(self.rate.units) * i128::from(self.unit.ticks.per_unit())
    }

    /// The samples between two positions, to the nearest. `half` is 1 to round halves up, else 0.
    fn samples_between(&self, from: i64, to: i64, half: i128) -> Result<i64> {
        let doubled =
            2 * (self.straightened(to) - self.straightened(from)) * i128::from(self.rate.samples);
        narrow(Some((doubled + self.period() - 1 + half).div_euclid(2 * self.period())))
    }

    /// The sample nearest to a position, with halves rounded down.
    pub fn nearest_sample(&self, position: i64) -> Result<i64> {
        self.samples_between(self.origin, position, 0)
    }

    /// Whether `position` is less than half a sample from the end of `len` samples from `first`.
    pub fn predicts(&self, first: i64, len: usize, position: i64) -> bool {
        let found = (i128::from(position) - i128::from(first)) * i128::from(self.rate.samples);
        let miss = (len as i128).checked_mul(self.period()).map(|due| due.abs_diff(found));
        miss.is_some_and(|miss| miss.saturating_mul(2) < self.period().unsigned_abs())
    }

    /// Where a sample lies, to the nearest tick.
    pub fn position(&self, sample: i64) -> Result<i64> {
        let samples = i128::from(self.rate.samples);
        let doubled = (2 * i128::from(sample)).checked_mul(self.period());
        let even =
            doubled.map(|d| (d + samples).div_euclid(2 * samples) + self.straightened(self.origin));
        narrow(even.map(|even| match self.curve {
            Curve::Straight => even,
            _ if sample == 0 => self.origin.into(),
            curve => (curve.hertz(even as f64 / 1e9) * 1e9).round() as i128,
        }))
    }

    /// The samples that `span` selects in an item of `len` samples.
    ///
    /// The start and the length are rounded, never the stop, so equal durations are equally long.
    pub fn to_samples(&self, span: Span, len: i64) -> Result<Span> {
        let from = if span.start == i64::MIN { self.origin.min(span.stop) } else { span.start };
        let mut start = self.samples_between(self.origin, from, 0)?;
        if span.stop == i64::MAX {
            return Ok(Span { start, ..span });
        }
        let count = self.samples_between(from, span.stop, 1)?;
        let real = self.samples_between(from, span.real_stop(), 1)?;
        // The item's own duration is rounded too, which can tip a slice that ends with it over.
        let tips_over = start > 0 && start.checked_add(real) == Some(len + 1);
        if tips_over && span.real_stop() <= self.position(len)? {
            start -= 1;
        }
        let stop = narrow(Some(i128::from(start) + i128::from(count)))?;
        Ok(Span { start, stop, step: span.step, padding: count - real })
    }
}
