//! Functions of instants, dates and durations.

use super::eval::{CalendarPart, TimeFunc};
use super::{Expr, Func, Level, Operand, PerRow};
use crate::schema::internal::Slot;
use crate::schema::{Key, Like, Nullability, Propagate, Required, Value};
use crate::time::{Date, Interval, Timestamp, Zone};
use crate::util::debug::opaque_debug;
use crate::util::sealed::Sealed;
use std::time::Duration;

/// A [`Timestamp`] or a [`Date`]. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected a `Timestamp` or a `Date`, found `{Self}`",
    note = "drop an `Option` with `.required()`, and read text with `.parse()`"
)]
pub trait Temporal: Key + Sealed {}

impl Sealed for Date {}
impl Temporal for Date {}
impl Temporal for Timestamp {}

macro_rules! foreign {
    ($($(#[$feature:meta])? $ty:ty,)*) => {$(
        $(#[$feature])? impl Sealed for $ty {}
        $(#[$feature])? impl Temporal for $ty {}
    )*};
}
foreign! {
    std::time::SystemTime,
    #[cfg(feature = "chrono")] chrono::DateTime<chrono::Utc>,
    #[cfg(feature = "chrono")] chrono::NaiveDate,
    #[cfg(feature = "jiff")] jiff::Timestamp,
    #[cfg(feature = "jiff")] jiff::civil::Date,
}

/// What moves a `T` in time: an [`Interval`] or, for an instant, a `Duration` or an expression of
/// one. Sealed.
#[diagnostic::on_unimplemented(
    message = "a `{T}` cannot be moved by `{Self}`",
    note = "give an `Interval`, such as `Interval::days(1)`"
)]
pub trait Step<T, L> {
    /// Whether it may be null.
    type Null: Nullability;
    /// Its length, unless it adds an operand that gives each row's.
    #[doc(hidden)]
    fn step(self, operands: &mut Vec<Slot>) -> Option<Interval>;
}

impl<T, L> Step<T, L> for Interval {
    type Null = Required;

    fn step(self, _: &mut Vec<Slot>) -> Option<Interval> {
        Some(self)
    }
}

impl<L> Step<Timestamp, L> for Duration {
    type Null = Required;

    fn step(self, _: &mut Vec<Slot>) -> Option<Interval> {
        Some(self.into())
    }
}

impl<D: Value<Present = Duration>, L> Step<Timestamp, L> for Expr<D, L> {
    type Null = D::Null;

    fn step(self, operands: &mut Vec<Slot>) -> Option<Interval> {
        operands.push(self.0);
        None
    }
}

/// Instants as the clocks of a zone show them, from [`Expr::in_zone`].
#[must_use]
pub struct Zoned<T, L = PerRow>(Expr<T, L>, Zone);
opaque_debug!(Zoned<T, L>);

impl<T, L> Copy for Zoned<T, L> {}
impl<T, L> Clone for Zoned<T, L> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Gives each part to `Zoned`, and in UTC to the expressions that have it.
macro_rules! parts {
    ([$($bound:tt)*] $($name:ident $part:ident $ty:ty, $doc:literal;)*) => {
        impl<T: Value<$($bound)*>, L: Level> Expr<T, L> {$(
            #[doc = concat!($doc, " For an instant, in UTC.")]
            pub fn $name(self) -> Expr<Like<T, $ty>, L> {
                Zoned(self, Zone::UTC).$name()
            }
        )*}

        impl<T: Value, L: Level> Zoned<T, L> {$(
            #[doc = $doc]
            pub fn $name(self) -> Expr<Like<T, $ty>, L> {
                self.0.then(Func::Time(TimeFunc::Part(CalendarPart::$part, self.1)))
            }
        )*}
    };
}
parts! {
    [Present: Temporal]
    year Year i32, "The year.";
    quarter Quarter u32, "The quarter, from 1 to 4.";
    month Month u32, "The month, from 1 to 12.";
    day Day u32, "The day of the month, from 1.";
    weekday Weekday u32, "The day of the week, from 1 for Monday to 7 for Sunday.";
    day_of_year DayOfYear u32, "The day of the year, from 1.";
    iso_week IsoWeek u32, "The ISO 8601 week, from 1 to 53.";
    iso_year IsoYear i32, "The year that the ISO 8601 week belongs to.";
}
parts! {
    [Present = Timestamp]
    date Date Date, "The calendar day.";
    hour Hour u32, "The hour, from 0 to 23.";
    minute Minute u32, "The minute of the hour.";
    second Second u32, "The second of the minute.";
    nanosecond Nanosecond u32, "The nanosecond of the second.";
}

impl<T: Value, L: Level> Zoned<T, L> {
    /// Written in a `strftime` format, such as `%Y-%m-%d %H:%M`.
    pub fn format(self, format: &str) -> Expr<Like<T, String>, L> {
        self.0.then(Func::Time(TimeFunc::Format(format.into(), self.1)))
    }
}

impl<T: Value<Present = P>, P: Temporal, L: Level> Expr<T, L> {
    /// Written in a `strftime` format, such as `%d/%m/%Y`. For an instant, in UTC.
    pub fn format(self, format: &str) -> Expr<Like<T, String>, L> {
        Zoned(self, Zone::UTC).format(format)
    }

    /// Rounds down to the start of a period: an [`Interval`] or a `Duration`.
    pub fn truncate(self, period: impl Into<Interval>) -> Self {
        self.then(Func::Time(TimeFunc::Truncate(period.into())))
    }

    /// Later by `step`.
    ///
    /// A calendar interval keeps the time on the clock, and a day that its month lacks becomes the
    /// last. A time that the clocks skip comes later by as much as they skip. One that they repeat
    /// keeps its offset if it can, and is otherwise the first.
    pub fn plus<R: Step<P, L>>(self, step: R) -> Expr<Propagate<T, R::Null, P>, L> {
        let mut operands = vec![self.0];
        Expr::call(Func::Time(TimeFunc::Plus(step.step(&mut operands))), &operands)
    }

    /// Earlier by `step`, under the rules of [`plus`](Self::plus).
    pub fn minus<R: Step<P, L>>(self, step: R) -> Expr<Propagate<T, R::Null, P>, L> {
        let mut operands = vec![self.0];
        Expr::call(Func::Time(TimeFunc::Minus(step.step(&mut operands))), &operands)
    }
}

impl<T: Value<Present = Timestamp>, L: Level> Expr<T, L> {
    /// As the clocks of `zone` show it: `c.at.in_zone(oslo).hour()`.
    pub fn in_zone(self, zone: Zone) -> Zoned<T, L> {
        Zoned(self, zone)
    }

    /// The time from `earlier` to this. The verb fails where that is negative.
    pub fn since<R>(self, earlier: R) -> Expr<Propagate<T, R::Null, Duration>, L>
    where
        R: Operand<Timestamp, L>,
    {
        Expr::call(Func::Time(TimeFunc::Since), &[self.0, earlier.slot()])
    }

    /// The seconds from `other` to this, which may be negative.
    pub fn seconds_since<R>(self, other: R) -> Expr<Propagate<T, R::Null, f64>, L>
    where
        R: Operand<Timestamp, L>,
    {
        Expr::call(Func::Time(TimeFunc::SecondsSince), &[self.0, other.slot()])
    }

    /// Nanoseconds since the Unix epoch.
    pub fn unix_nanos(self) -> Expr<Like<T, i64>, L> {
        self.then(Func::Time(TimeFunc::Nanos))
    }
}

impl<T: Value<Present = Date>, L: Level> Expr<T, L> {
    /// The first instant of the day in `zone`.
    pub fn midnight(self, zone: Zone) -> Expr<Like<T, Timestamp>, L> {
        self.then(Func::Time(TimeFunc::Midnight(zone)))
    }

    /// Later by this many days, or earlier if they are negative.
    pub fn plus_days<R: Operand<i64, L>>(self, days: R) -> Expr<Propagate<T, R::Null, Date>, L> {
        Expr::call(Func::Time(TimeFunc::PlusDays), &[self.0, days.slot()])
    }

    /// The days from `other` to this, which may be negative.
    pub fn days_since<R: Operand<Date, L>>(self, other: R) -> Expr<Propagate<T, R::Null, i64>, L> {
        Expr::call(Func::Time(TimeFunc::DaysSince), &[self.0, other.slot()])
    }
}

impl<T: Value<Present = Duration>, L: Level> Expr<T, L> {
    /// The length in seconds.
    pub fn as_seconds(self) -> Expr<Like<T, f64>, L> {
        self.then(Func::Time(TimeFunc::Seconds))
    }

    /// The length in nanoseconds.
    pub fn as_nanos(self) -> Expr<Like<T, i64>, L> {
        self.then(Func::Time(TimeFunc::Nanos))
    }
}

impl<T: Value<Present = i64>, L: Level> Expr<T, L> {
    /// The instant that is this many times `unit` after the Unix epoch.
    pub fn to_timestamp(self, unit: Duration) -> Expr<Like<T, Timestamp>, L> {
        self.then(Func::Time(TimeFunc::ToTimestamp(unit)))
    }
}
