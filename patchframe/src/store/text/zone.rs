//! The time zone that a user names for times that give none.

use crate::error::{Result, error};
use crate::time::Timestamp;
use chrono::{FixedOffset, LocalResult, NaiveDateTime, TimeZone};

#[derive(Clone, Copy)]
pub enum Zone {
    Offset(FixedOffset),
    #[cfg(feature = "time-zones")]
    Place(chrono_tz::Tz),
}

impl Zone {
    /// `Z`, `UTC`, `GMT`, `+01`, `+0100` or `+01:00`.
    pub fn offset(text: &str) -> Option<Self> {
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
        FixedOffset::east_opt(seconds).map(Self::Offset)
    }

    pub fn named(name: &str) -> Result<Self> {
        #[cfg(feature = "time-zones")]
        if let Ok(place) = name.parse() {
            return Ok(Self::Place(place));
        }
        let places = match cfg!(feature = "time-zones") {
            true => "a name such as Europe/Oslo",
            false => "with the cargo feature `time-zones` a name such as Europe/Oslo",
        };
        Self::offset(name).ok_or_else(|| {
            error!(
                InvalidArgument,
                "{name:?} is not a time zone; give UTC, an offset such as +01:00, or {places}"
            )
        })
    }

    /// The instant at which clocks here showed `local`, or why there is none.
    pub fn instant(self, local: NaiveDateTime) -> Result<Timestamp, &'static str> {
        let utc = match self {
            Self::Offset(offset) => offset.from_local_datetime(&local).map(|at| at.to_utc()),
            #[cfg(feature = "time-zones")]
            Self::Place(place) => place.from_local_datetime(&local).map(|at| at.to_utc()),
        };
        let LocalResult::Single(at) = utc else {
            return Err("the clocks changed then, so it needs its offset");
        };
        let nanos = at.timestamp_nanos_opt().ok_or("it is outside the years 1678 to 2261")?;
        Ok(Timestamp::from_unix_nanos(nanos))
    }
}
