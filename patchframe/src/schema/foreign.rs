//! Other crates' instants, dates, spans and UUIDs as fields. Each is stored as a built-in value.

use super::value::{FromField, load_all, present};
use super::{Column, Key, Kind, ListItem, Newtype, Scalar};
use crate::error::{Error, Result, error};
use crate::time::Timestamp;
use std::fmt::Debug;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

fn out_of_range(value: impl Debug, of: &str) -> Error {
    error!(Overflow, "{value:?} is outside the range of {of}")
}

fn instant(nanos: Option<i64>, of: impl Debug) -> Result<Timestamp> {
    nanos.map(Timestamp::from_unix_nanos).ok_or_else(|| out_of_range(of, "the years 1678 to 2261"))
}

/// Implements a key that is kept as `$stored`, given the conversions in and out.
macro_rules! stored_as {
    ($ty:ty: $stored:ty, $store:expr, $restore:expr) => {
        stored_as!(@value $ty: $stored, $store, $restore, false);
        impl Newtype for $ty {
            type Inner = $stored;
        }
    };
    (@value $ty:ty: $stored:ty, $store:expr, $restore:expr, $is_uuid:literal) => {
        present!([] $ty => Vec<Self> {
            const IS_UUID: bool = $is_uuid;

            fn kind() -> Kind {
                <$stored>::kind()
            }

            fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
                let store: fn(Self) -> Result<$stored> = $store;
                let stored = values.enumerate().map(|(row, value)| {
                    value.map(store).transpose().map_err(|error| error.at_position(row))
                });
                Column::of(stored.collect::<Result<Vec<_>>>()?)
            }

            fn read(column: &Column, row: usize) -> Result<Self> {
                let restore: fn($stored) -> Result<Self> = $restore;
                restore(<$stored>::read(column, row)?)
            }

            fn validate(column: &Column) -> Result {
                load_all::<Option<Self>, Vec<_>>(column).map(drop)
            }
        });
        impl Scalar for $ty {}
        impl ListItem for $ty {}
        impl Key for $ty {
            type Labels = FromField;
        }
    };
}

stored_as!(
    SystemTime: Timestamp,
    |at| {
        let nanos = match at.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        instant(nanos.try_into().ok(), at)
    },
    |at| {
        let span = Duration::from_nanos(at.unix_nanos().unsigned_abs());
        let moved = if at.unix_nanos() < 0 { Self::checked_sub } else { Self::checked_add };
        moved(&UNIX_EPOCH, span).ok_or_else(|| out_of_range(at, "`SystemTime`"))
    }
);

#[cfg(feature = "chrono")]
mod of_chrono {
    use super::*;
    use crate::time::Date;

    stored_as!(
        chrono::DateTime<chrono::Utc>: Timestamp,
        |at| instant(at.timestamp_nanos_opt(), at),
        |at| Ok(Self::from_timestamp_nanos(at.unix_nanos()))
    );
    stored_as!(
        chrono::NaiveDate: Date,
        |date| Ok(Date::from_unix_days(date.to_epoch_days())),
        Date::on_calendar
    );
    stored_as!(
        chrono::TimeDelta: Duration,
        |span| span.to_std().map_err(|_| out_of_range(span, "a duration, which is never negative")),
        |span| Self::from_std(span).map_err(|_| out_of_range(span, "`TimeDelta`"))
    );
}

#[cfg(feature = "jiff")]
mod of_jiff {
    use super::*;
    use crate::time::Date;
    use chrono::Datelike;

    stored_as!(
        jiff::Timestamp: Timestamp,
        |at| instant(at.as_nanosecond().try_into().ok(), at),
        |at| Self::from_nanosecond(at.unix_nanos().into()).map_err(Error::other)
    );
    stored_as!(
        jiff::civil::Date: Date,
        |date| Date::new(date.year().into(), date.month() as u32, date.day() as u32),
        |date| {
            let day = date.on_calendar()?;
            let year = i16::try_from(day.year()).ok();
            let made = year.and_then(|year| Self::new(year, day.month() as i8, day.day() as i8).ok());
            made.ok_or_else(|| out_of_range(date, "jiff's dates"))
        }
    );
    stored_as!(
        jiff::SignedDuration: Duration,
        |span| span.try_into().map_err(|_| out_of_range(span, "a duration, which is never negative")),
        |span| span.try_into().map_err(|_| out_of_range(span, "`SignedDuration`"))
    );
}

#[cfg(feature = "uuid")]
stored_as!(
    @value uuid::Uuid: String,
    |id| Ok(id.to_string()),
    |text| Self::try_parse(&text).map_err(|_| error!(SchemaMismatch, "expected a UUID, found {text:?}")),
    true
);
