//! Positions along a dimension, in samples or in a unit.

use super::{Axis, Ticks, Unit};
use crate::error::{Result, ensure, error};
use crate::time::Timestamp;
use crate::util::names::Name;
use crate::util::sealed::Sealed;
use patchframe_derive::Dimension;

/// A position along some dimension, in some unit. Implement it to add a unit of your own.
///
/// ```
/// use patchframe::Dimension;
/// use patchframe::dims::Coordinate;
///
/// #[derive(Dimension, Clone, Copy)]
/// struct Depth(i64);
///
/// #[derive(Clone, Copy)]
/// struct Fathoms(f64);
///
/// impl Coordinate for Fathoms {
///     type Along = Depth;
///     type Number = f64;
///     const UNIT: &str = "ftm";
///     fn new(position: f64) -> Self { Self(position) }
///     fn get(self) -> f64 { self.0 }
/// }
///
/// let slice = patchframe::Slice::new(Fathoms(1.0)..Fathoms(2.5))?;
/// assert_eq!(slice.to_string(), "depth=1ftm..2.5ftm");
/// # Ok::<(), patchframe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a coordinate such as `Y` or `Seconds`",
    note = "name the dimension of each position, as in `Y(0)..Y(8)`"
)]
pub trait Coordinate: Sized + Send + Sync + 'static {
    /// The dimension measured.
    type Along: Dimension;
    /// The number inside.
    type Number: Position;
    /// The unit's name in messages and saved files.
    const UNIT: &'static str;
    /// Wraps a number.
    fn new(position: Self::Number) -> Self;
    /// Unwraps the number.
    fn get(self) -> Self::Number;
}

impl Axis {
    pub fn of<C: Coordinate>() -> Self {
        let unit = Unit::new(C::UNIT, C::Number::TICKS);
        Self { dim: <C::Along as Dimension>::NAME.into(), unit }
    }
}

/// The number in a [`Coordinate`]: `i64`, `f64` or [`Timestamp`]. Sealed.
///
/// An `f64` is rounded once, to the nearest billionth, and all later arithmetic is exact.
#[diagnostic::on_unimplemented(message = "a position is `i64`, `f64` or `Timestamp`, not `{Self}`")]
pub trait Position: Sealed + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const TICKS: Ticks;
    #[doc(hidden)]
    fn to_ticks(self) -> Result<i64>;
    #[doc(hidden)]
    fn from_ticks(ticks: i64) -> Self;
}

impl Position for i64 {
    const TICKS: Ticks = Ticks::Whole;

    fn to_ticks(self) -> Result<i64> {
        Ok(self)
    }

    fn from_ticks(ticks: i64) -> Self {
        ticks
    }
}

impl Position for f64 {
    const TICKS: Ticks = Ticks::Billionths;

    fn to_ticks(self) -> Result<i64> {
        ensure!(self.is_finite(), InvalidArgument, "a position must be finite, but is {self}");
        // The whole part is scaled apart, since the product of a large float would round again.
        let whole = (self.trunc() as i64).checked_mul(1_000_000_000);
        whole
            .and_then(|whole| whole.checked_add((self.fract() * 1e9).round() as i64))
            .ok_or_else(|| error!(Overflow, "the position {self} is too far from zero"))
    }

    fn from_ticks(ticks: i64) -> Self {
        match ticks {
            i64::MIN => f64::NEG_INFINITY,
            i64::MAX => f64::INFINITY,
            _ => ticks as f64 / 1e9,
        }
    }
}

impl Sealed for Timestamp {}
impl Position for Timestamp {
    const TICKS: Ticks = Ticks::Instant;

    fn to_ticks(self) -> Result<i64> {
        Ok(self.unix_nanos())
    }

    fn from_ticks(ticks: i64) -> Self {
        Self::from_unix_nanos(ticks)
    }
}

/// An array dimension, counted in samples. Derive it.
///
/// Its name is the type's name in snake case, and dimensions with one name are the same.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a dimension",
    note = "arrays are declared in samples (`Time`); units (`Seconds`) are for slices"
)]
pub trait Dimension: Coordinate<Along = Self, Number = i64> + Name {
    /// The dimension's name in files and messages.
    const NAME: &'static str;
    /// Other names that it may have in a file that is opened with a type.
    const ALIASES: &'static [&'static str] = &[];
}

macro_rules! dimensions {
    ($($name:ident $(or $alias:literal)?: $doc:literal,)*) => {$(
        #[doc = $doc]
        #[derive(Dimension, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[patchframe(alias = $alias)])?
        pub struct $name(pub i64);
    )*};
}
dimensions! {
    Band: "A raster band. Rasters are `(Band, Y, X)`.",
    Z: "A plane of a volume. Volumes are `(Band, Z, Y, X)` or `(Z, Y, X)`.",
    Y: "A pixel row.",
    X: "A pixel column.",
    Channel: "An audio or seismic channel. Audio is `(Channel, Time)`.",
    Time or "t": "A sample in time. It also answers to `t` in a file.",
    Distance: "A locus along a fibre. DAS records are `(Time, Distance)`.",
    Frequency: "A bin or a band of a spectrum. Spectrograms are `(Channel, Frequency, Time)`.",
    Class: "One of a model's classes. Targets for each frame are `(Class, Time)`.",
}

macro_rules! units {
    ($($name:ident($number:ty) along $along:ident as $unit:literal: $doc:literal,)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
        pub struct $name(pub $number);

        impl Coordinate for $name {
            type Along = $along;
            type Number = $number;
            const UNIT: &'static str = $unit;

            fn new(position: $number) -> Self {
                Self(position)
            }

            fn get(self) -> $number {
                self.0
            }
        }
    )*};
}
units! {
    Seconds(f64) along Time as "s": "Time from an item's first sample, at that item's own rate.",
    Utc(Timestamp) along Time as "utc": "An instant, for items that know when they start.",
    Metres(f64) along Distance as "m": "A place along a fibre.",
    Hertz(f64) along Frequency as "hz": "A frequency, on linear and on mel scales alike.",
}
