//! Lengths of time, on the clock or on the calendar.

use super::Zone;
use crate::error::{Result, ensure};
use chrono::{Datelike, LocalResult, Months, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;

const DAY_NANOS: u128 = 86_400_000_000_000;
/// 29 December 1969, in days since the Unix epoch.
const MONDAY: i64 = -3;

/// A fixed length of time, or a number of calendar days, weeks or months, in a time zone.
///
/// A calendar day has 23 or 25 hours where the clocks change. Weeks begin on Monday. Multiples of
/// months are counted from January of the year 0, and all others from the Unix epoch.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::{Interval, Timestamp, Zone};
///
/// #[derive(Schema)]
/// struct Event { at: Timestamp }
///
/// let events = Dataset::from_rows([Event { at: "2024-03-31T23:30:00Z".parse()? }])?;
/// let quarter = Interval::quarters(1).in_zone(Zone::named("+02:00")?);
/// assert_eq!(events.column(|c| c.at.truncate(quarter))?, ["2024-04-01T00:00:00+02:00".parse()?]);
/// assert_eq!(events.column(|c| c.at.minus(Interval::months(1)).day())?[0], 29);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Interval {
    length: Length,
    zone: Zone,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Length {
    Fixed(Duration),
    Days(u32),
    Weeks(u32),
    Months(u32),
}

impl Interval {
    const fn of(length: Length) -> Self {
        Self { length, zone: Zone::UTC }
    }

    /// This many seconds. Any other fixed length converts from a `Duration`.
    pub const fn seconds(count: u32) -> Self {
        Self::of(Length::Fixed(Duration::from_secs(count as u64)))
    }

    /// This many times 60 seconds.
    pub const fn minutes(count: u32) -> Self {
        Self::of(Length::Fixed(Duration::from_mins(count as u64)))
    }

    /// This many times 60 minutes.
    pub const fn hours(count: u32) -> Self {
        Self::of(Length::Fixed(Duration::from_hours(count as u64)))
    }

    /// This many calendar days.
    pub const fn days(count: u32) -> Self {
        Self::of(Length::Days(count))
    }

    /// This many calendar weeks.
    pub const fn weeks(count: u32) -> Self {
        Self::of(Length::Weeks(count))
    }

    /// This many calendar months.
    pub const fn months(count: u32) -> Self {
        Self::of(Length::Months(count))
    }

    /// This many times three months.
    pub const fn quarters(count: u16) -> Self {
        Self::months(3 * count as u32)
    }

    /// This many times twelve months.
    pub const fn years(count: u16) -> Self {
        Self::months(12 * count as u32)
    }

    /// On the clocks and the calendar of `zone`, and not of UTC.
    pub const fn in_zone(self, zone: Zone) -> Self {
        Self { zone, ..self }
    }

    /// Refuses a length that time cannot be cut into.
    pub(crate) fn check_period(self) -> Result {
        let is_usable = match self.length {
            Length::Fixed(span) => i64::try_from(span.as_nanos()).is_ok_and(|nanos| nanos > 0),
            Length::Days(count) | Length::Weeks(count) | Length::Months(count) => count > 0,
        };
        ensure!(is_usable, InvalidArgument, "{self} is no usable period");
        Ok(())
    }

    /// Its nanoseconds, if its multiples lie evenly from the Unix epoch on.
    pub(crate) fn even_nanos(self) -> Option<i64> {
        let nanos = match self.length {
            Length::Fixed(span) => span.as_nanos(),
            Length::Days(days) => u128::from(days) * DAY_NANOS,
            _ => return None,
        };
        nanos.try_into().ok().filter(|_| self.zone == Zone::UTC)
    }

    /// The same length in days, if it is fixed.
    pub(crate) fn for_dates(self) -> Result<Self> {
        let Length::Fixed(span) = self.length else { return Ok(self) };
        let days = u32::try_from(span.as_nanos() / DAY_NANOS).unwrap_or(0);
        let is_whole = u128::from(days) * DAY_NANOS == span.as_nanos();
        ensure!(is_whole, InvalidArgument, "a date needs whole days, and {self} is not");
        Ok(Self::days(days))
    }

    /// The first day of the period that holds `date`.
    pub(crate) fn floor_date(self, date: NaiveDate) -> Option<NaiveDate> {
        let floor = |at: i64, period: i64| Some(at - at.checked_rem_euclid(period)?);
        let day = i64::from(date.to_epoch_days());
        let first = match self.length {
            Length::Fixed(_) => return None,
            Length::Days(days) => floor(day, days.into())?,
            Length::Weeks(weeks) => floor(day - MONDAY, 7 * i64::from(weeks))? + MONDAY,
            Length::Months(months) => {
                let month = 12 * i64::from(date.year()) + i64::from(date.month0());
                let first = floor(month, months.into())?;
                let year = first.div_euclid(12).try_into().ok()?;
                return NaiveDate::from_ymd_opt(year, first.rem_euclid(12) as u32 + 1, 1);
            }
        };
        NaiveDate::from_epoch_days(first.try_into().ok()?)
    }

    /// The first instant of the period that holds an instant, both in Unix nanoseconds.
    pub(crate) fn floor(self, at: i64) -> Option<i64> {
        let clock = self.zone.clock(at);
        let Length::Fixed(span) = self.length else {
            let midnight = self.floor_date(clock.date_naive())?.and_time(NaiveTime::MIN);
            return unix_nanos(self.zone.first_at(midnight)?);
        };
        let local = i128::from(at) + i128::from(clock.offset().local_minus_utc()) * 1_000_000_000;
        let past = local.checked_rem_euclid(span.as_nanos() as i128)?.try_into().ok()?;
        let start = clock.naive_local().checked_sub_signed(TimeDelta::nanoseconds(past))?;
        unix_nanos(match self.zone.instants(start) {
            // An hour that the clocks repeat is two hours.
            LocalResult::Ambiguous(_, second) if second <= clock.naive_utc() => second,
            _ => self.zone.first_at(start)?,
        })
    }

    /// A day past the end of its month becomes the last day.
    pub(crate) fn move_date(self, date: NaiveDate, back: bool) -> Option<NaiveDate> {
        let days = match self.length {
            Length::Fixed(_) => return None,
            Length::Days(days) => i64::from(days),
            Length::Weeks(weeks) => 7 * i64::from(weeks),
            Length::Months(months) if back => return date.checked_sub_months(Months::new(months)),
            Length::Months(months) => return date.checked_add_months(Months::new(months)),
        };
        date.checked_add_signed(TimeDelta::try_days(if back { -days } else { days })?)
    }

    /// A calendar interval keeps the time on the clock.
    pub(crate) fn move_instant(self, at: i64, back: bool) -> Option<i64> {
        if let Length::Fixed(span) = self.length {
            let nanos = span.as_nanos() as i128;
            return (i128::from(at) + if back { -nanos } else { nanos }).try_into().ok();
        }
        let clock = self.zone.clock(at);
        let local = self.move_date(clock.date_naive(), back)?.and_time(clock.time());
        let same_offset = local.checked_sub_offset(*clock.offset());
        unix_nanos(match self.zone.instants(local) {
            LocalResult::Ambiguous(_, second) if Some(second) == same_offset => second,
            LocalResult::Single(first) | LocalResult::Ambiguous(first, _) => first,
            // A time that the clocks skip comes later by as much as they skip.
            LocalResult::None => {
                let before =
                    self.zone.first_at(local)?.checked_sub_signed(TimeDelta::seconds(1))?;
                local.checked_sub_offset(self.zone.offset_at(before))?
            }
        })
    }
}

fn unix_nanos(utc: NaiveDateTime) -> Option<i64> {
    utc.and_utc().timestamp_nanos_opt()
}

impl From<Duration> for Interval {
    fn from(span: Duration) -> Self {
        Self::of(Length::Fixed(span))
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counted = |count, unit| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
        f.write_str(&match self.length {
            Length::Fixed(span) => format!("{span:?}"),
            Length::Days(count) => counted(count, "day"),
            Length::Weeks(count) => counted(count, "week"),
            Length::Months(count) => counted(count, "month"),
        })?;
        if self.zone == Zone::UTC { Ok(()) } else { write!(f, " in {}", self.zone) }
    }
}

impl fmt::Debug for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
