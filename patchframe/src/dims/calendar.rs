//! The calendars of the CF conventions. A date in one is nanoseconds from its own 1 January 1970.

use super::{Ticks, Unit};
use serde::{Deserialize, Serialize};

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;
const DAYS_BEFORE_MONTH: [i128; 12] = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334];
/// The days from 1 January of the Julian year 1 to the Unix epoch.
const JULIAN_EPOCH: i128 = 719_164;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Calendar {
    /// Gregorian dates that a [`Timestamp`](crate::Timestamp) can hold.
    Utc,
    /// Julian until 4 October 1582, and then Gregorian.
    Standard,
    Proleptic,
    Julian,
    NoLeap,
    AllLeap,
    Days360,
}

impl Calendar {
    const ALL: [Self; 7] = [
        Self::Utc,
        Self::Standard,
        Self::Proleptic,
        Self::Julian,
        Self::NoLeap,
        Self::AllLeap,
        Self::Days360,
    ];

    /// What its dates are counted in. Whole seconds reach the far years of a model's run.
    pub fn unit(self) -> Unit {
        let name = match self {
            Self::Utc => return Unit::UTC,
            Self::Standard => "s (standard)",
            Self::Proleptic => "s (proleptic_gregorian)",
            Self::Julian => "s (julian)",
            Self::NoLeap => "s (noleap)",
            Self::AllLeap => "s (all_leap)",
            Self::Days360 => "s (360_day)",
        };
        Unit::new(name, Ticks::Whole)
    }

    pub fn of(unit: &Unit) -> Option<Self> {
        Self::ALL.into_iter().find(|calendar| calendar.unit() == *unit)
    }

    /// The nanoseconds in a tick of its unit.
    pub fn tick(self) -> i128 {
        if self == Self::Utc { 1 } else { SECOND }
    }

    /// The number of a day, with months and days counted from 1.
    pub fn day(self, year: i128, month: usize, day: i128) -> i128 {
        let in_year = DAYS_BEFORE_MONTH[month - 1] + day - 1;
        // A leap day counts from the March after it.
        let leaps = |every| (year - i128::from(month <= 2)).div_euclid(every);
        let julian = 365 * (year - 1) + leaps(4) + in_year - JULIAN_EPOCH;
        match self {
            Self::Standard if (year, month, day) < (1582, 10, 15) => julian,
            Self::Utc | Self::Standard | Self::Proleptic => julian - leaps(100) + leaps(400) + 2,
            Self::Julian => julian - 13,
            Self::NoLeap => 365 * (year - 1970) + in_year,
            Self::AllLeap => 366 * (year - 1970) + in_year + i128::from(month > 2),
            Self::Days360 => 360 * (year - 1970) + 30 * (month as i128 - 1) + day - 1,
        }
    }

    /// When a month begins. Months are numbered from January 1970.
    pub fn month_start(self, month: i128) -> i128 {
        self.day(1970 + month.div_euclid(12), month.rem_euclid(12) as usize + 1, 1) * DAY
    }

    /// The number of the month that a date is in.
    pub fn month(self, date: i128) -> i128 {
        let (mut from, mut to) = (-(date.abs() / (28 * DAY)) - 1, date.abs() / (28 * DAY) + 1);
        while to - from > 1 {
            let middle = from + (to - from) / 2;
            *(if self.month_start(middle) <= date { &mut from } else { &mut to }) = middle;
        }
        from
    }

    /// The months that ascending dates are in, if each has one to itself and all lie within `slack`
    /// of one place in theirs, counted from its start, its middle or its end.
    pub fn months(self, dates: &[i128], slack: i128) -> Option<Vec<i128>> {
        // Where all months are equally long, they are a step like any other.
        if self == Self::Days360 || !dates.is_sorted_by(|a, b| b - a >= 27 * DAY) {
            return None;
        }
        let months: Vec<_> = dates.iter().map(|&date| self.month(date)).collect();
        let are_anchored = |halves: i128| {
            let offsets = dates.iter().zip(&months).map(|(date, &month)| {
                let (start, end) = (self.month_start(month), self.month_start(month + 1));
                date - start - (end - start) * halves / 2
            });
            offsets.clone().max().zip(offsets.min()).is_some_and(|(a, b)| a - b <= slack)
        };
        (months.is_sorted_by(|a, b| a < b) && (0..3).any(are_anchored)).then_some(months)
    }
}
