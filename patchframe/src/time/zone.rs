//! Time zones.

use super::Timestamp;
use crate::error::{Error, Result, error};
use chrono::{DateTime, FixedOffset, LocalResult, NaiveDateTime, TimeDelta, TimeZone};
use serde::{Deserialize, Serialize};
use std::fmt;

/// UTC, a fixed offset from it or, with the cargo feature `time-zones`, a place.
///
/// ```
/// use patchframe::Zone;
///
/// assert_eq!(Zone::named("+0530")?.to_string(), "+05:30");
/// assert_eq!(Zone::named("Z")?, Zone::UTC);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Zone(Rules);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rules {
    Offset(FixedOffset),
    #[cfg(feature = "time-zones")]
    Place(chrono_tz::Tz),
}

impl Zone {
    /// Coordinated Universal Time.
    pub const UTC: Self = Self(Rules::Offset(FixedOffset::east_opt(0).expect("it is in range")));

    /// `Z`, `UTC`, `GMT`, `+01`, `+0100` or `+01:00`.
    pub(crate) fn offset(text: &str) -> Option<Self> {
        let seconds = if ["Z", "UTC", "GMT"].iter().any(|utc| text.eq_ignore_ascii_case(utc)) {
            0
        } else {
            let digits = text.strip_prefix(['+', '-'])?.replacen(':', "", 1);
            let number: u16 = digits.parse().ok()?;
            let (hours, minutes) = match digits.len() {
                2 => (number, 0),
                4 if number % 100 < 60 => (number / 100, number % 100),
                _ => return None,
            };
            i32::from(hours * 60 + minutes) * if text.starts_with('-') { -60 } else { 60 }
        };
        FixedOffset::east_opt(seconds).map(|offset| Self(Rules::Offset(offset)))
    }

    /// `UTC`, an offset such as `+01:00`, or a name of the IANA database such as `Europe/Oslo`.
    ///
    /// # Errors
    /// If it is none of those, or names a place without the cargo feature `time-zones`.
    pub fn named(name: &str) -> Result<Self> {
        if let Some(zone) = Self::offset(name) {
            return Ok(zone);
        }
        #[cfg(feature = "time-zones")]
        if let Ok(place) = name.parse() {
            return Ok(Self(Rules::Place(place)));
        }
        let places = match cfg!(feature = "time-zones") {
            true => "a name such as Europe/Oslo",
            false => "with the cargo feature `time-zones` a name such as Europe/Oslo",
        };
        Err(error!(
            InvalidArgument,
            "{name:?} is not a time zone; give UTC, an offset such as +01:00, or {places}"
        ))
    }

    /// The instant at which clocks here showed `local`, or why there is none.
    pub(crate) fn instant(self, local: NaiveDateTime) -> Result<Timestamp, &'static str> {
        let LocalResult::Single(at) = self.instants(local) else {
            return Err("the clocks changed then, so it needs its offset");
        };
        let nanos = at.and_utc().timestamp_nanos_opt();
        nanos.map(Timestamp::from_unix_nanos).ok_or("it is outside the years 1678 to 2261")
    }

    /// The times in UTC at which clocks here showed `local`, the earlier first.
    pub(super) fn instants(self, local: NaiveDateTime) -> LocalResult<NaiveDateTime> {
        match self.0 {
            Rules::Offset(offset) => offset.from_local_datetime(&local).map(|at| at.naive_utc()),
            #[cfg(feature = "time-zones")]
            Rules::Place(place) => place.from_local_datetime(&local).map(|at| at.naive_utc()),
        }
    }

    pub(super) fn offset_at(self, utc: NaiveDateTime) -> FixedOffset {
        match self.0 {
            Rules::Offset(offset) => offset.offset_from_utc_datetime(&utc),
            #[cfg(feature = "time-zones")]
            Rules::Place(place) => chrono::Offset::fix(&place.offset_from_utc_datetime(&utc)),
        }
    }

    /// What clocks here show at an instant.
    pub(crate) fn clock(self, unix_nanos: i64) -> DateTime<FixedOffset> {
        let at = DateTime::from_timestamp_nanos(unix_nanos);
        at.with_timezone(&self.offset_at(at.naive_utc()))
    }

    /// The first time in UTC at which clocks here showed `local`, or jumped past it.
    pub(crate) fn first_at(self, local: NaiveDateTime) -> Option<NaiveDateTime> {
        if let Some(at) = self.instants(local).earliest() {
            return Some(at);
        }
        // No offset reaches a day, and clocks change on whole seconds.
        let second = |count| DateTime::from_timestamp(count, 0).map(|at| at.naive_utc());
        let (middle, day) = (local.and_utc().timestamp(), TimeDelta::days(1).num_seconds());
        let (mut before, mut after) = (middle - day, middle + day);
        while after - before > 1 {
            let count = before.midpoint(after);
            let utc = second(count)?;
            match utc.checked_add_offset(self.offset_at(utc))? < local {
                true => before = count,
                false => after = count,
            }
        }
        second(after)
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Rules::Offset(_) if *self == Self::UTC => f.write_str("UTC"),
            Rules::Offset(offset) => offset.fmt(f),
            #[cfg(feature = "time-zones")]
            Rules::Place(place) => f.write_str(place.name()),
        }
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Zone> for String {
    fn from(zone: Zone) -> Self {
        zone.to_string()
    }
}

impl TryFrom<String> for Zone {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        Self::named(&name)
    }
}
