//! Functions of instants, dates and durations.

use super::text::{quote, texts};
use super::{both, malformed, map_values, numbers};
use crate::error::{Error, Result, ensure, error};
use crate::schema::{Column, Kind, Value};
use crate::time::{Date, Interval, Timestamp, Zone};
use arrow_array::TimestampNanosecondArray;
use arrow_array::{Date32Array, DurationNanosecondArray, Int64Array, StringViewArray};
use chrono::format::{Fixed, Item, Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::time::Duration;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum TimeFunc {
    Part(CalendarPart, Zone),
    Format(String, Zone),
    ParseDate(String),
    ParseTimestamp(String, Zone),
    Truncate(Interval),
    /// With no interval, by the durations of a second operand.
    Plus(Option<Interval>),
    Minus(Option<Interval>),
    PlusDays,
    Since,
    SecondsSince,
    DaysSince,
    Midnight(Zone),
    /// From counts of this unit since the Unix epoch.
    ToTimestamp(Duration),
    Nanos,
    Seconds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CalendarPart {
    Date,
    Year,
    Quarter,
    Month,
    Day,
    Weekday,
    DayOfYear,
    IsoWeek,
    IsoYear,
    Hour,
    Minute,
    Second,
    Nanosecond,
}

impl TimeFunc {
    #[cfg(feature = "query")]
    pub fn can_fail(&self) -> bool {
        !matches!(self, Self::SecondsSince | Self::DaysSince | Self::Nanos | Self::Seconds)
    }

    pub(super) fn apply(&self, inputs: &[Column]) -> Result<Column> {
        let back = matches!(self, Self::Minus(_));
        match (self, inputs) {
            (Self::Part(part, zone), [a]) => part.of(a, *zone),
            (Self::Format(spelling, zone), [a]) => format(a, spelling, *zone),
            (Self::ParseDate(spelling), [a]) => {
                let items = items(spelling)?;
                map_values(a.downcast::<StringViewArray>()?, |text| {
                    let date = read(text, &items).and_then(|read| read.to_naive_date());
                    date.map(to_date).map_err(|cause| misspelt(text, spelling, cause))
                })
            }
            (Self::ParseTimestamp(spelling, zone), [a]) => parse_timestamps(a, spelling, *zone),
            (Self::Truncate(period), [a]) => truncate(a, *period),
            (Self::Plus(Some(step)) | Self::Minus(Some(step)), [a]) if a.kind == Kind::Date => {
                let step = step.for_dates()?;
                map_dates(a, |date| step.move_date(date, back))
            }
            (Self::Plus(Some(step)) | Self::Minus(Some(step)), [a]) => {
                map_values(instants(a)?, |at| to_instant(step.move_instant(at, back)))
            }
            (Self::Plus(None) | Self::Minus(None), [a, b]) => {
                map_values(both(instants(a)?, durations(b)?), |(at, span)| {
                    to_instant(if back { at.checked_sub(span) } else { at.checked_add(span) })
                })
            }
            (Self::PlusDays, [a, b]) => {
                map_values(both(days(a)?, b.downcast::<Int64Array>()?), |(day, count)| {
                    let day = count.checked_add(day.into()).and_then(|day| day.try_into().ok());
                    day.and_then(NaiveDate::from_epoch_days).map(to_date).ok_or_else(off_calendar)
                })
            }
            (Self::Since, [a, b]) => map_values(both(instants(a)?, instants(b)?), since),
            (Self::SecondsSince, [a, b]) => {
                map_values(both(instants(a)?, instants(b)?), |(a, b)| {
                    Ok((i128::from(a) - i128::from(b)) as f64 / 1e9)
                })
            }
            (Self::DaysSince, [a, b]) => {
                map_values(both(days(a)?, days(b)?), |(a, b)| Ok(i64::from(a) - i64::from(b)))
            }
            (Self::Midnight(zone), [a]) => map_values(days(a)?, |day| {
                let first = zone.first_at(calendar(day)?.and_time(NaiveTime::MIN));
                to_instant(first.and_then(|utc| utc.and_utc().timestamp_nanos_opt()))
            }),
            (Self::ToTimestamp(unit), [a]) => {
                Interval::from(*unit).check_period()?;
                map_values(a.downcast::<Int64Array>()?, |count| {
                    to_instant(count.checked_mul(unit.as_nanos() as i64))
                })
            }
            (Self::Nanos, [a]) if a.kind == Kind::Duration => Column::of(durations(a)?),
            (Self::Nanos, [a]) => Column::of(instants(a)?),
            (Self::Seconds, [a]) => map_values(durations(a)?, |nanos| Ok(nanos as f64 / 1e9)),
            _ => Err(malformed(self)),
        }
    }
}

impl CalendarPart {
    fn of(self, column: &Column, zone: Zone) -> Result<Column> {
        match self {
            Self::Date => map_clocks(column, zone, |at| to_date(at.date())),
            Self::Year => map_clocks(column, zone, |at| at.year()),
            Self::IsoYear => map_clocks(column, zone, |at| at.iso_week().year()),
            Self::Quarter => map_clocks(column, zone, |at| at.quarter()),
            Self::Month => map_clocks(column, zone, |at| at.month()),
            Self::Day => map_clocks(column, zone, |at| at.day()),
            Self::Weekday => map_clocks(column, zone, |at| at.weekday().number_from_monday()),
            Self::DayOfYear => map_clocks(column, zone, |at| at.ordinal()),
            Self::IsoWeek => map_clocks(column, zone, |at| at.iso_week().week()),
            Self::Hour => map_clocks(column, zone, |at| at.hour()),
            Self::Minute => map_clocks(column, zone, |at| at.minute()),
            Self::Second => map_clocks(column, zone, |at| at.second()),
            Self::Nanosecond => map_clocks(column, zone, |at| at.nanosecond()),
        }
    }
}

fn instants(column: &Column) -> Result<&TimestampNanosecondArray> {
    column.downcast()
}

fn durations(column: &Column) -> Result<&DurationNanosecondArray> {
    column.downcast()
}

fn days(column: &Column) -> Result<&Date32Array> {
    column.downcast()
}

fn calendar(day: i32) -> Result<NaiveDate> {
    Date::from_unix_days(day).on_calendar()
}

fn to_date(date: NaiveDate) -> Date {
    Date::from_unix_days(date.to_epoch_days())
}

fn to_instant(nanos: Option<i64>) -> Result<Timestamp> {
    let outside = || error!(Overflow, "the result is outside the years 1678 to 2261");
    nanos.map(Timestamp::from_unix_nanos).ok_or_else(outside)
}

fn off_calendar() -> Error {
    error!(Overflow, "the result is outside the calendar")
}

fn map_dates(column: &Column, change: impl Fn(NaiveDate) -> Option<NaiveDate>) -> Result<Column> {
    map_values(days(column)?, |day| change(calendar(day)?).map(to_date).ok_or_else(off_calendar))
}

/// A date stands for its midnight, in any zone.
fn map_clocks<U: Value>(
    column: &Column,
    zone: Zone,
    part: impl Fn(NaiveDateTime) -> U,
) -> Result<Column> {
    match column.kind {
        Kind::Date => map_values(days(column)?, |day| Ok(part(calendar(day)?.into()))),
        _ => map_values(instants(column)?, |at| Ok(part(zone.clock(at).naive_local()))),
    }
}

fn truncate(column: &Column, period: Interval) -> Result<Column> {
    period.check_period()?;
    if column.kind == Kind::Date {
        let period = period.for_dates()?;
        return map_dates(column, |date| period.floor_date(date));
    }
    match period.even_nanos().map(|nanos| numbers::truncate(column, nanos)) {
        Some(Ok(floors)) => Ok(floors),
        // The slower way also finds the row at fault.
        _ => map_values(instants(column)?, |at| to_instant(period.floor(at))),
    }
}

fn since((later, earlier): (i64, i64)) -> Result<Duration> {
    let [a, b] = [later, earlier].map(Timestamp::from_unix_nanos);
    ensure!(a >= b, Overflow, "{a} is before {b}; `seconds_since` can be negative");
    Ok(Duration::from_nanos(later.abs_diff(earlier)))
}

fn items(spelling: &str) -> Result<Vec<Item<'_>>> {
    let items = StrftimeItems::new(spelling).parse();
    items.map_err(|_| error!(InvalidArgument, "{spelling:?} is no format of dates and times"))
}

fn format(column: &Column, spelling: &str, zone: Zone) -> Result<Column> {
    let items = items(spelling)?;
    let written = |formatted: &dyn std::fmt::Display| {
        let (mut text, kind) = (String::new(), &column.kind);
        write!(text, "{formatted}")
            .map_err(|_| error!(InvalidArgument, "a `{kind}` cannot be written as {spelling:?}"))?;
        Ok(text)
    };
    let date = |day| written(&calendar(day)?.format_with_items(items.iter()));
    let instant = |at| written(&zone.clock(at).format_with_items(items.iter()));
    // One trial refuses a format that does not suit the type, even with no rows.
    match column.kind {
        Kind::Date => date(0).and_then(|_| texts(days(column)?, date)),
        _ => instant(0).and_then(|_| texts(instants(column)?, instant)),
    }
}

fn read(text: &str, items: &[Item<'_>]) -> chrono::ParseResult<Parsed> {
    let mut read = Parsed::new();
    chrono::format::parse(&mut read, text.trim(), items.iter()).map(|()| read)
}

fn misspelt(text: &str, spelling: &str, cause: impl std::fmt::Display) -> Error {
    error!(Format, "{} cannot be read as {spelling:?}: {cause}", quote(text))
}

fn parse_timestamps(column: &Column, spelling: &str, zone: Zone) -> Result<Column> {
    let items = items(spelling)?;
    // chrono would skip the name, and the time would be taken for one in `zone`.
    let names_zone = items.contains(&Item::Fixed(Fixed::TimezoneName));
    ensure!(!names_zone, InvalidArgument, "`%Z` cannot be read; use `%z`, or give the zone");
    map_values(column.downcast::<StringViewArray>()?, |text| {
        let refused = |cause| misspelt(text, spelling, cause);
        let read = read(text, &items).map_err(refused)?;
        if read.offset().is_some() || read.timestamp().is_some() {
            return to_instant(read.to_datetime().map_err(refused)?.timestamp_nanos_opt());
        }
        let local = read.to_naive_datetime_with_offset(0).map_err(refused)?;
        zone.instant(local).map_err(|why| misspelt(text, spelling, why))
    })
}
