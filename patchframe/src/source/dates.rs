//! What is known of a dimension whose times have no rate.

use super::ArrayInfo;
use crate::dims::Scale;
use crate::dims::calendar::{Calendar, DAY};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How far from one place in their months the dates of monthly values may be.
pub const MONTHLY_SLACK: i128 = 2 * DAY;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dates {
    /// The first and the last, in ticks of the calendar. They are zero if there are none.
    Read { dating: Dating, first: i64, last: i64 },
    /// Why the file's clock cannot be read.
    Unread(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dating {
    pub calendar: Calendar,
    pub spacing: Spacing,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spacing {
    /// There are too few dates to tell.
    Single,
    /// So many months apart.
    Months(u64),
    Uneven,
}

impl ArrayInfo {
    /// The dates along dimension number `dim`, unless it has been given a rate.
    pub(crate) fn dates_along(&self, dim: usize) -> Option<&Dates> {
        let has_rate = self.scales.iter().any(|(at, _)| *at == dim);
        self.dates.iter().find(|(at, _)| *at == dim && !has_rate).map(|(_, dates)| dates)
    }

    /// Whether the file says that dimension number `dim` is one of dates.
    pub(crate) fn is_dated(&self, dim: usize) -> bool {
        let is_clock = |(at, it): &(usize, Scale)| *at == dim && Calendar::of(&it.unit).is_some();
        self.dates_along(dim).is_some() || self.scales.iter().any(is_clock)
    }

    pub(super) fn first_instant(&self) -> Option<i64> {
        self.dates.iter().find_map(|(dim, dates)| match dates {
            Dates::Read { dating, first, .. } => {
                (dating.calendar == Calendar::Utc && self.shape[*dim] > 0).then_some(*first)
            }
            Dates::Unread(_) => None,
        })
    }
}

impl fmt::Display for Spacing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single => f.write_str("one date"),
            Self::Months(1) => f.write_str("monthly dates"),
            Self::Months(step) => write!(f, "dates {step} months apart"),
            Self::Uneven => f.write_str("uneven dates"),
        }
    }
}
