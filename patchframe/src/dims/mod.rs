#![doc = include_str!("README.md")]

mod axes;
mod axis;
pub(crate) mod calendar;
mod coordinate;
mod curve;
pub(crate) use curve::Curve;
mod rate;
mod slice;
mod span;
mod tiling;

pub(crate) use axes::distinct_dims;
pub use axes::{Among, Axes, Dims, Within};
pub(crate) use axis::{Axis, Ticks, Unit};
pub use coordinate::{
    Band, Channel, Class, Coordinate, Dimension, Distance, Frequency, Hertz, Metres, Position,
    Seconds, Time, Utc, X, Y, Z,
};
pub use rate::Rate;
pub(crate) use rate::Scale;
pub use slice::{AnyBounds, AnySlice, AxisRange, Bounds, Slice};
pub(crate) use span::Span;
pub use tiling::Edge;
pub(crate) use tiling::{RunWindows, Tiling};
