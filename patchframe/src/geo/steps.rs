//! The steps on maps, as methods.

use super::locate::Locate;
use super::regrid::{Regrid, Target};
use super::{Crs, Resampling};
use crate::source::AnyLazy;
use crate::transform::{Argument, Has, Holder, Steps};
use crate::{X, Y};

type Same<H> = <H as Holder>::With<<H as Holder>::Array>;

/// The steps that move a raster to another grid. See [`Steps`].
///
/// A new pixel is made of valid pixels only, and is invalid where the raster does not reach. It then
/// holds the nodata value, or else zero. Integers are interpolated only if they are known to be
/// [`quantities`](crate::Lazy::quantities). The last two dimensions must be `Y` and `X`.
///
/// ```
/// use patchframe::geo::{Crs, Resampling};
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// let placed = |pixels, metres: f64| {
///     let geotransform = [300_000.0, metres, 0.0, 5_000_000.0, 0.0, -metres];
///     Lazy::<f32, (Y, X)>::from_array(pixels).with_geotransform(geotransform)?.with_crs(&Crs::epsg(32633))
/// };
/// let (red, swir) = (placed(array![[0.0, 0.0, 0.0, 0.0]], 10.0)?, placed(array![[4.0, 8.0]], 20.0)?);
/// assert_eq!(swir.regrid_like(&red, Resampling::Bilinear)?.load()?, array![[4.0, 5.0, 7.0, 8.0]]);
///
/// let on_the_web = swir.reproject(&Crs::epsg(3857), 30.0, Resampling::Nearest)?;
/// assert_eq!(on_the_web.info()?.epsg(), Some(3857));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait GeoSteps: Holder {
    /// On the grid of what `other` has in view, which is not read. It is an error if they do not meet.
    #[doc(alias = "reproject_match", alias = "warp")]
    fn regrid_like(&self, other: impl Argument<Self, AnyLazy>, how: Resampling) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        self.step_with(Regrid { target: Target::Like, how }, vec![other])
    }

    /// With north up, and pixels of this `size` in the unit of its own system. Their borders lie at
    /// multiples of the size, so all rasters that are regridded alike share one grid.
    fn regrid(&self, size: f64, how: Resampling) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        self.step_with(
            Regrid { target: Target::Sized { crs: None, size }, how },
            Vec::<AnyLazy>::new(),
        )
    }

    /// Like [`regrid`](Self::regrid), in another system and its unit.
    fn reproject(&self, crs: &Crs, size: f64, how: Resampling) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        let target = Target::Sized { crs: Some(crs.clone()), size };
        self.step_with(Regrid { target, how }, Vec::<AnyLazy>::new())
    }

    /// Says which system its coordinates are in, whatever its file says. Nothing moves.
    fn with_crs(&self, crs: &Crs) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        self.step(Locate::Crs(crs.exact()))
    }

    /// Gives the whole item a [`geotransform`](crate::source::ArrayInfo::geotransform): with north
    /// up, `[west, width, 0.0, north, 0.0, -height]` of its corner and of a pixel.
    fn with_geotransform(&self, geotransform: [f64; 6]) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        self.step(Locate::Geotransform(geotransform))
    }
}

impl<H: Holder> GeoSteps for H {}
