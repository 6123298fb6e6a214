//! The steps on pictures, as methods.

use super::resize::Size;
use super::{Affine, Blur, Colours, Filter, Resize, Warp};
use crate::dims::{Band, Dimension, Dims, X, Y};
use crate::source::AnyLazy;
use crate::transform::holder::operands;
use crate::transform::normalize::Normalize;
use crate::transform::pad::{Extent, Pad};
use crate::transform::steps::{counts, one};
use crate::transform::types::Has;
use crate::transform::{Argument, Border, Holder, Quantities, erased};

type Same<H> = <H as Holder>::With<<H as Holder>::Array>;

fn centred(sizes: Vec<(std::borrow::Cow<'static, str>, usize)>) -> Pad {
    let sides = sizes.into_iter().map(|(dim, len)| (dim, Extent::Centred(len)));
    Pad { sides: sides.collect(), border: Border::Fill }
}

/// The steps on pictures, of any element type and any number of bands. It is in the prelude, and
/// needs the feature `image`. See [`Steps`](crate::transform::Steps).
///
/// Only quantities are interpolated, and only their valid elements. Integers must be known to be
/// such: see [`Lazy::quantities`](crate::Lazy::quantities). Classes take the nearest element.
///
/// ```
/// use patchframe::formats::Raster;
/// use patchframe::ndarray::Array3;
/// use patchframe::prelude::*;
/// use patchframe::transform::Filter;
///
/// let grey = Raster::<u8>::from_array(Array3::from_elem((1, 300, 400), 124));
/// let input = grey.rgb()?.resize_shortest(256, Filter::Bilinear)?.centre_crop((Y(224), X(224)))?;
/// assert_eq!(input.normalize_imagenet()?.load()?.dim(), (3, 224, 224));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait ImageSteps: Holder {
    /// The red, green and blue that the picture shows, whether it stores grey, a palette, RGB or
    /// CMYK. An alpha band is dropped, and the pixels that it hides are invalid.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    ///
    /// let photo = Raster::<u8>::from_array(Array3::zeros((1, 40, 60)));
    /// assert_eq!(photo.rgb()?.load()?.dim(), (3, 40, 60));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn rgb(&self) -> Same<Self>
    where
        Self::Array: Quantities + Has<Band>,
    {
        one(self, Colours { is_grey: false })
    }

    /// Like [`rgb`](Self::rgb), with one band: 0.299 of red, 0.587 of green and 0.114 of blue.
    #[doc(alias = "gray")]
    fn grey(&self) -> Same<Self>
    where
        Self::Array: Quantities + Has<Band>,
    {
        one(self, Colours { is_grey: true })
    }

    /// Normalises red, green and blue as models that were trained on ImageNet expect.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    ///
    /// let photo = Raster::<u8>::from_array(Array3::zeros((1, 40, 60)));
    /// let input = photo.rgb()?.normalize_imagenet()?.load()?;
    /// assert!((input[[0, 0, 0]] + 0.485 / 0.229).abs() < 1e-4);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn normalize_imagenet(&self) -> Self::With<<Self::Array as Quantities>::Single>
    where
        Self::Array: Quantities + Has<Band>,
    {
        let (means, deviations) = (vec![0.485, 0.456, 0.406], vec![0.229, 0.224, 0.225]);
        one(
            self,
            Normalize {
                dim: Band::NAME.into(),
                means,
                deviations,
                is_relative: true,
                is_measured: false,
            },
        )
    }

    /// The view in this size, along any dimensions: `(Y(224), X(224))`, or `(Z(32), Y(64), X(64))`.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Filter;
    ///
    /// let photo = Raster::<u8>::from_array(Array3::zeros((1, 40, 60)));
    /// let small = photo.rgb()?.resize((Y(16), X(16)), Filter::Bilinear)?;
    /// assert_eq!(small.load()?.dim(), (3, 16, 16));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn resize<A: Dims>(&self, size: A, filter: Filter) -> Same<Self>
    where
        Self::Array: Has<A>,
    {
        let step = counts(size, 1, "a size")
            .and_then(|sizes| erased(Resize { size: Size::Exact(sizes), filter }));
        self.derive(vec![step], Vec::new())
    }

    /// Resizes in proportion, so that the shorter side has `len` pixels.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Filter;
    ///
    /// let photo = Raster::<u8>::from_array(Array3::zeros((1, 40, 60)));
    /// let small = photo.rgb()?.resize_shortest(20, Filter::Bilinear)?;
    /// assert_eq!(small.load()?.dim(), (3, 20, 30));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn resize_shortest(&self, len: usize, filter: Filter) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        one(self, Resize { size: Size::Shortest(len), filter })
    }

    /// Resizes to the grid of `other`, which must cover the same ground, and is not read.
    fn resize_like(&self, other: impl Argument<Self, AnyLazy>, filter: Filter) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        self.derive(vec![erased(Resize { size: Size::Like, filter })], operands(other))
    }

    /// The middle of the view. Where that is smaller, it is padded with its `fill`, or else zero.
    /// Where the middle lies between two starts, the even one is taken, as in torchvision.
    ///
    /// ```
    /// use patchframe::formats::Raster;
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    ///
    /// let photo = Raster::<u8>::from_array(Array3::zeros((1, 40, 60)));
    /// assert_eq!(photo.centre_crop((Y(32), X(32)))?.load()?.dim(), (1, 32, 32));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "center_crop")]
    fn centre_crop<A: Dims>(&self, size: A) -> Same<Self>
    where
        Self::Array: Has<A>,
    {
        self.derive(
            vec![counts(size, 1, "a size").and_then(|sizes| erased(centred(sizes)))],
            Vec::new(),
        )
    }

    /// Resizes in proportion to fit this size, and pads evenly with the array's `fill`, or else zero.
    fn letterbox(&self, size: (Y, X), filter: Filter) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        let steps = match counts(size, 1, "a size") {
            Ok(sizes) => vec![
                erased(Resize { size: Size::Inside([sizes[0].1, sizes[1].1]), filter }),
                erased(centred(sizes)),
            ],
            Err(error) => vec![Err(error)],
        };
        self.derive(steps, Vec::new())
    }

    /// Moves the picture within its frame. What comes into view is invalid, and holds the array's
    /// `fill`, or else zero.
    #[doc(alias = "rotate", alias = "affine")]
    fn warp(&self, motion: Affine, filter: Filter) -> Same<Self>
    where
        Self::Array: Has<(Y, X)>,
    {
        one(self, Warp { motion, filter })
    }

    /// A Gaussian blur, whose standard deviation is `sigma` pixels. It reaches four of those.
    fn blur(&self, sigma: f64) -> Same<Self>
    where
        Self::Array: Quantities + Has<(Y, X)>,
    {
        one(self, Blur { sigma })
    }
}

impl<H: Holder> ImageSteps for H {}
