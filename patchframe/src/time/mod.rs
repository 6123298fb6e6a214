//! Instants, calendar days, time zones and intervals.

mod interval;
mod zone;

pub use interval::Interval;
pub use zone::Zone;

use crate::error::{Error, Result, error};
use chrono::{DateTime, Datelike, NaiveDate, SecondsFormat};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// An instant in UTC, in whole nanoseconds, between the years 1678 and 2261.
///
/// ```
/// use patchframe::Timestamp;
///
/// let at: Timestamp = "2024-03-01T01:00:00+01:00".parse()?;
/// assert_eq!(at.unix_nanos(), 1_709_251_200_000_000_000);
/// assert_eq!(at.to_string(), "2024-03-01T00:00:00Z");
/// assert!("2024-03-01 01:00:00".parse::<Timestamp>().is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Timestamp(i64);

impl Timestamp {
    /// The instant this many nanoseconds after the Unix epoch.
    pub const fn from_unix_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the Unix epoch.
    pub const fn unix_nanos(self) -> i64 {
        self.0
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    /// Reads RFC 3339, in which the zone is required.
    fn from_str(text: &str) -> Result<Self> {
        let at = DateTime::parse_from_rfc3339(text).map_err(|_| {
            error!(
                InvalidArgument,
                "expected a time with its zone, such as 2024-03-01T00:00:00Z, found {text:?}"
            )
        })?;
        let nanos = at.timestamp_nanos_opt();
        nanos.map(Self).ok_or_else(|| error!(Overflow, "{text} is outside the years 1678 to 2261"))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&DateTime::from_timestamp_nanos(self.0).to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A day of the Gregorian calendar, in no time zone.
///
/// ```
/// use patchframe::Date;
///
/// assert_eq!("1970-01-03".parse::<Date>()?, Date::from_unix_days(2));
/// assert_eq!(Date::new(2024, 2, 29)?.to_string(), "2024-02-29");
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Date(i32);

impl Date {
    /// That day, with months and days counted from 1.
    ///
    /// # Errors
    /// If the calendar has no such day.
    pub fn new(year: i32, month: u32, day: u32) -> Result<Self> {
        NaiveDate::from_ymd_opt(year, month, day)
            .map(|date| Self(date.to_epoch_days()))
            .ok_or_else(|| error!(InvalidArgument, "{year}-{month:02}-{day:02} is not a date"))
    }

    /// The day this many days after 1 January 1970.
    pub const fn from_unix_days(days: i32) -> Self {
        Self(days)
    }

    /// Days since 1 January 1970.
    pub const fn unix_days(self) -> i32 {
        self.0
    }

    pub(crate) fn on_calendar(self) -> Result<NaiveDate> {
        NaiveDate::from_epoch_days(self.0)
            .ok_or_else(|| error!(Overflow, "{self} is outside the calendar"))
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let date: NaiveDate = text.parse().map_err(|_| {
            error!(InvalidArgument, "expected a date such as 2024-03-01, found {text:?}")
        })?;
        Self::new(date.year(), date.month(), date.day())
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match NaiveDate::from_epoch_days(self.0) {
            Some(date) => f.pad(&date.to_string()),
            None => write!(f, "day {} of the Unix epoch", self.0),
        }
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
