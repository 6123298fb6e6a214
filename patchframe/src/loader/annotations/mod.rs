//! Boxes and points of attached rows, in the pixels of the array that a batch delivers.

mod padding;
mod places;
mod selection;

pub use padding::PerLabel;
pub use places::Place;
pub use selection::{LabelValues, Placed};

use ndarray::{Array1, Array2, Array3};

/// The [boxes](crate::Expr::boxes) or [points](crate::Expr::points) of a batch. Each row is padded
/// with zeros to as many as any has.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Annotations<V, C = Array3<f32>, F = Array2<bool>> {
    /// `[rows, most, 4]` with x0, y0, x1, y1, or `[rows, most, 2]` with x, y. They count pixels from
    /// the array's corner, so that the first pixel spans 0 to 1.
    pub coordinates: C,
    /// `[rows, most]`. False for padding, and for a point that is missing or out of view.
    pub visible: F,
    /// `[rows, most]` for each further value.
    pub values: V,
    /// How many each row has.
    pub counts: Array1<usize>,
}

/// One row of [`Annotations`], without padding. A transform can return one.
#[derive(Clone, Debug, PartialEq)]
pub struct RowAnnotations<V> {
    /// `[count, 4]` or `[count, 2]`.
    pub coordinates: Array2<f32>,
    /// False for a point that is missing or out of view.
    pub visible: Array1<bool>,
    /// `[count]` for each further value.
    pub values: V,
}
