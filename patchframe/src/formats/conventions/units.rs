//! Units of time, such as `hours since 1900-01-01 00:00:00`.

use crate::dims::calendar::{Calendar, DAY, SECOND};
use crate::error::{Result, bail, error};

/// The words that may stand between a unit and its epoch.
const SINCE: [&str; 5] = [" since ", " after ", " from ", " ref ", " @ "];

pub struct TimeUnits {
    pub calendar: Calendar,
    /// The nanoseconds in one unit.
    pub unit: i128,
    pub epoch: i128,
}

/// Whether these are units of dates, readable or not. CDO has `day as %Y%m%d.%f`.
pub fn are_of_dates(units: &str) -> bool {
    let units = units.to_lowercase();
    let is_shifted = |word: &&str| {
        let parts = units.split_once(word);
        parts.is_some_and(|(unit, _)| *word == SINCE[0] || length(unit.trim()).is_some())
    };
    SINCE.iter().any(is_shifted) || units.contains(" as %")
}

impl TimeUnits {
    pub fn parse(units: &str, calendar: Option<&str>) -> Result<Self> {
        let calendar = match &*calendar.unwrap_or_default().trim().to_lowercase() {
            "" | "standard" | "gregorian" => Calendar::Standard,
            "proleptic_gregorian" => Calendar::Proleptic,
            "julian" => Calendar::Julian,
            "noleap" | "365_day" => Calendar::NoLeap,
            "all_leap" | "366_day" => Calendar::AllLeap,
            "360_day" => Calendar::Days360,
            other => bail!(Unsupported, "the calendar {other:?} is not known"),
        };
        let text = units.to_lowercase();
        let parts = SINCE.iter().find_map(|word| text.split_once(word));
        let parsed = parts.and_then(|(unit, epoch)| {
            let unit = match (unit.trim(), calendar) {
                ("month" | "months", Calendar::Days360) => 30 * DAY,
                ("common_year" | "common_years", Calendar::NoLeap) => 365 * DAY,
                (unit, _) => length(unit)?,
            };
            Some(Self { calendar, unit, epoch: date(epoch.trim(), calendar)? })
        });
        parsed.ok_or_else(|| error!(Unsupported, "the units {units:?} give no definite dates"))
    }
}

/// The nanoseconds in a unit that always has as many.
pub fn length(unit: &str) -> Option<i128> {
    Some(match unit {
        "weeks" | "week" => 7 * DAY,
        "days" | "day" | "d" => DAY,
        "hours" | "hour" | "hrs" | "hr" | "h" => 3600 * SECOND,
        "minutes" | "minute" | "mins" | "min" => 60 * SECOND,
        "seconds" | "second" | "secs" | "sec" | "s" => SECOND,
        "milliseconds" | "millisecond" | "millisecs" | "millisec" | "msecs" | "msec" | "ms" => {
            1_000_000
        }
        "microseconds" | "microsecond" | "microsecs" | "microsec" | "usecs" | "usec" | "us" => 1000,
        "nanoseconds" | "nanosecond" | "nsecs" | "nsec" | "ns" => 1,
        _ => return None,
    })
}

/// The part of a date that is still unread.
struct Text<'a>(&'a str);

impl<'a> Text<'a> {
    fn skip(&mut self, prefix: &str) -> bool {
        self.0.strip_prefix(prefix).map(|rest| self.0 = rest).is_some()
    }

    fn digits(&mut self, most: usize) -> &'a str {
        let digits;
        (digits, self.0) =
            self.0.split_at(self.0.bytes().take(most).take_while(u8::is_ascii_digit).count());
        digits
    }

    fn number(&mut self, most: usize) -> Option<i128> {
        self.digits(most).parse().ok()
    }

    /// The two digits after `separator`, or `usual` if that does not come next.
    fn field(&mut self, separator: &str, usual: i128) -> Option<i128> {
        if self.skip(separator) { self.number(2) } else { Some(usual) }
    }

    fn day(&mut self, calendar: Calendar) -> Option<i128> {
        let sign = if self.skip("-") { -1 } else { 1 };
        let (year, month, day) = match self.digits(8) {
            packed if packed.len() == 8 => {
                let packed: i128 = packed.parse().ok()?;
                (packed / 10_000, packed / 100 % 100, packed % 100)
            }
            year => (year.parse().ok()?, self.field("-", 1)?, self.field("-", 1)?),
        };
        let year = match sign * year {
            // These go from 1 BC to AD 1.
            year if year <= 0 && matches!(calendar, Calendar::Standard | Calendar::Julian) => {
                (year < 0).then_some(year + 1)?
            }
            year => year,
        };
        let is_skipped =
            calendar == Calendar::Standard && (year, month) == (1582, 10) && (5..15).contains(&day);
        let is_known = (1..=12).contains(&month) && day > 0 && !is_skipped;
        let start = is_known.then(|| calendar.day(year, month as usize, day) * DAY)?;
        (start < calendar.month_start((year - 1970) * 12 + month)).then_some(start)
    }

    fn time_of_day(&mut self) -> Option<i128> {
        let Some(hours) = self.number(2) else { return Some(0) };
        let mut next = || if self.skip(":") { self.number(2) } else { self.number(2).or(Some(0)) };
        let (minutes, seconds) = (next()?, next()?);
        let fraction = if self.skip(".") { self.digits(usize::MAX) } else { "" };
        let nanos: i128 = format!("{fraction:0<9.9}").parse().ok()?;
        let is_known = hours <= 24 && minutes < 60 && seconds <= 60;
        is_known.then_some(((hours * 60 + minutes) * 60 + seconds) * SECOND + nanos)
    }

    /// How far the zone is ahead of UTC, which is meant if there is none.
    fn zone(&mut self) -> Option<i128> {
        _ = self.skip("z") || self.skip("utc") || self.skip("gmt");
        self.0 = self.0.trim_start();
        if self.0.is_empty() {
            return Some(0);
        }
        let sign = if self.skip("-") { -1 } else { 1 };
        _ = sign > 0 && self.skip("+");
        let (hours, minutes) = match self.digits(4) {
            packed if packed.len() > 2 => {
                packed.parse().ok().map(|it: i128| (it / 100, it % 100))?
            }
            hours => (hours.parse().ok()?, self.field(":", 0)?),
        };
        let is_known = hours < 24 && minutes < 60 && matches!(self.0.trim(), "" | "utc");
        is_known.then_some(sign * (hours * 60 + minutes) * 60 * SECOND)
    }
}

fn date(text: &str, calendar: Calendar) -> Option<i128> {
    let mut text = Text(text);
    let day = text.day(calendar)?;
    text.0 = text.0.trim_start_matches(['t', ' ', '_']);
    let time = text.time_of_day()?;
    text.0 = text.0.trim_start();
    Some(day + time - text.zone()?)
}
