//! The typed builder with which a source describes an item.

use super::ArrayInfo;
use crate::array::DType;
use crate::dims::{Axis, Coordinate, Dims, Position, Rate, Scale, Unit, Within};
use crate::error::{Error, Result, ensure};
use ndarray::{Dimension as _, IntoDimension};
use std::marker::PhantomData;

/// What a [`Source`](super::Source) knows of an item before reading it.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::source::ItemInfo;
///
/// let info = ItemInfo::<(Time, Distance)>::new([2000, 64]).rate(1000, Seconds)?.chunks([500, 64]);
/// assert_eq!(info.shape()[0], 2000);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct ItemInfo<D>(pub(crate) ArrayInfo, pub(crate) PhantomData<fn() -> D>);

impl<D> Clone for ItemInfo<D> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<D> std::fmt::Debug for ItemInfo<D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("ItemInfo").field(&self.0).finish()
    }
}

impl<D: Dims> ItemInfo<D> {
    /// An item of this shape.
    pub fn new(shape: impl IntoDimension<Dim = D::Rank>) -> Self {
        let dims = D::axes().into_iter().map(|axis| axis.dim);
        // The element type is the source's, and is set when the item is opened.
        Self(ArrayInfo::new(dims, shape.into_dimension().slice(), DType::U8), PhantomData)
    }

    /// How many samples make one `unit`: `.rate(16_000, Seconds)`.
    ///
    /// # Errors
    /// If the rate is not positive.
    pub fn rate<C, R>(mut self, samples: R, _unit: fn(C::Number) -> C) -> Result<Self>
    where
        C: Coordinate + Within<D>,
        R: TryInto<Rate, Error: Into<Error>>,
    {
        let (Axis { dim, unit }, rate) = (Axis::of::<C>(), samples.try_into().map_err(Into::into)?);
        let dim = self.0.dim(&dim)?;
        self.0.scales.retain(|(at, scale)| (*at, &scale.unit) != (dim, &unit));
        self.0.scales.push((dim, Scale::new(unit, rate, 0)));
        Ok(self)
    }

    /// Where the first sample lies, if not at zero: `.origin(Utc(start))`, `.origin(Metres(8.0))`.
    ///
    /// # Errors
    /// Unless the unit's [`rate`](Self::rate) was given first. `Utc` uses the rate in seconds.
    pub fn origin<C: Coordinate + Within<D>>(mut self, position: C) -> Result<Self> {
        let Axis { dim, unit } = Axis::of::<C>();
        ensure!(!unit.is_samples(), InvalidArgument, "samples always count from zero");
        let rated = if unit == Unit::UTC { Unit::SECONDS } else { unit.clone() };
        let rate = self.0.scale(&Axis { dim: dim.clone(), unit: rated })?.rate;
        let (dim, origin) = (self.0.dim(&dim)?, position.get().to_ticks()?);
        self.0.scales.retain(|(at, scale)| (*at, &scale.unit) != (dim, &unit));
        self.0.scales.push((dim, Scale::new(unit, rate, origin)));
        Ok(self)
    }

    /// The shape of the blocks that must be decoded whole.
    ///
    /// The library then asks for whole blocks only, and keeps them in its chunk cache.
    pub fn chunks(mut self, shape: impl IntoDimension<Dim = D::Rank>) -> Self {
        self.0.chunks = Some(shape.into_dimension().slice().into());
        self
    }

    /// The map from pixel corners to coordinates on the ground, in GDAL's order.
    pub fn geotransform(mut self, transform: [f64; 6]) -> Self {
        self.0.geotransform = Some(transform);
        self
    }

    /// The EPSG code of its coordinate reference system.
    pub fn epsg(mut self, code: u32) -> Self {
        self.0.epsg = Some(code);
        self
    }

    /// The value that marks a missing element.
    pub fn nodata(mut self, value: f64) -> Self {
        self.0.nodata = Some(value);
        self
    }

    /// Anything else worth recording.
    pub fn attribute(mut self, name: &str, value: impl Into<serde_json::Value>) -> Self {
        self.0.attributes.insert(name.to_owned(), value.into());
        self.0.meaning = Default::default();
        self
    }

    /// The item's shape.
    pub fn shape(&self) -> D::Rank {
        rank_of::<D>(&self.0.shape)
    }
}

/// `lengths`, which has one entry for each dimension of `D`, as an `ndarray` shape.
pub(crate) fn rank_of<D: Dims>(lengths: &[usize]) -> D::Rank {
    let mut rank = D::Rank::zeros(lengths.len());
    rank.slice_mut().copy_from_slice(lengths);
    rank
}
