//! A dimension and a unit, as run-time values.

use super::Span;
use crate::time::Timestamp;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::fmt;

/// How the positions of a unit are held as integers, so that arithmetic on them is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ticks {
    /// One tick for each unit.
    Whole,
    /// A thousand million ticks for each unit.
    Billionths,
    /// Nanoseconds since the Unix epoch.
    Instant,
}

impl Ticks {
    pub fn per_unit(self) -> i64 {
        match self {
            Self::Whole => 1,
            Self::Billionths | Self::Instant => 1_000_000_000,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Unit {
    pub name: Cow<'static, str>,
    pub ticks: Ticks,
}

impl Unit {
    pub const SAMPLES: Self = Self::new("sample", Ticks::Whole);
    pub const SECONDS: Self = Self::new("s", Ticks::Billionths);
    pub const UTC: Self = Self::new("utc", Ticks::Instant);

    pub const fn new(name: &'static str, ticks: Ticks) -> Self {
        Self { name: Cow::Borrowed(name), ticks }
    }

    pub fn is_samples(&self) -> bool {
        *self == Self::SAMPLES
    }

    pub fn describe(&self, ticks: i64) -> String {
        match self.ticks {
            _ if ticks == i64::MIN || ticks == i64::MAX => String::new(),
            Ticks::Whole if self.is_samples() => ticks.to_string(),
            Ticks::Whole => format!("{ticks}{}", self.name),
            Ticks::Billionths => format!("{}{}", ticks as f64 / 1e9, self.name),
            Ticks::Instant => Timestamp::from_unix_nanos(ticks).to_string(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Axis {
    pub dim: Cow<'static, str>,
    pub unit: Unit,
}

impl Axis {
    pub fn samples(dim: impl Into<Cow<'static, str>>) -> Self {
        Self { dim: dim.into(), unit: Unit::SAMPLES }
    }

    /// `y=0..256`, `time=0.5s..1s`
    pub fn describe(&self, span: Span) -> String {
        let (start, stop) = (self.unit.describe(span.start), self.unit.describe(span.stop));
        let mut text = format!("{}={start}..{stop}", self.dim);
        if span.step != 1 && span.start != span.stop {
            text += &format!(" step {}", span.step);
        }
        if span.padding != 0 {
            text += &format!(" padded from {}", self.unit.describe(span.real_stop()));
        }
        text
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.unit.is_samples() {
            true => f.write_str(&self.dim),
            false => write!(f, "{}[{}]", self.dim, self.unit.name),
        }
    }
}
