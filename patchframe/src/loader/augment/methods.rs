//! The augmentations, as methods.

use super::{Augmentation, Row};
use crate::dims::{Axes, Dimension, X, Y};
use crate::error::{Result, ensure};
use crate::loader::Rng;
use crate::source::AnyLazy;
use crate::transform::Steps;
use crate::transform::erase::Erase;
use crate::transform::noise::Noise;
#[cfg(feature = "image")]
use crate::transform::{Affine, Filter, ImageSteps, image::Jitter};
use crate::util::sealed::Seal;
use std::ops::Range;

const PLANE: &[&str] = &[Y::NAME, X::NAME];

pub(super) fn check_range(
    range: &Range<f64>,
    allowed: std::ops::RangeInclusive<f64>,
    what: &str,
) -> Result {
    let suits =
        allowed.contains(&range.start) && allowed.contains(&range.end) && range.start <= range.end;
    ensure!(suits, InvalidArgument, "{what} cannot be drawn from {range:?}");
    Ok(())
}

/// The sides of a box of a drawn share of the area, at most `longest` times as long as it is wide,
/// unless ten draws in a row do not fit.
pub(super) fn draw_box(
    rng: &mut Rng,
    lens: [usize; 2],
    area: &Range<f64>,
    longest: f64,
) -> Option<[usize; 2]> {
    (0..10).find_map(|_| {
        let pixels = rng.uniform(area.clone()) * lens[0] as f64 * lens[1] as f64;
        let shape = rng.uniform(-longest.ln()..longest.ln()).exp();
        let sides = [pixels / shape, pixels * shape].map(|square| square.sqrt().round() as usize);
        (0..2).all(|at| (1..=lens[at]).contains(&sides[at])).then_some(sides)
    })
}

fn crop<A: Axes>(size: A, pads: bool) -> Augmentation {
    let sizes = size.to_ticks().map(|ticks| A::axes().into_iter().zip(ticks).collect::<Vec<_>>());
    let check = sizes.clone().and_then(|sizes| {
        sizes.iter().try_for_each(|(axis, size)| {
            ensure!(*size > 0, InvalidArgument, "a crop along `{}` must be positive", axis.dim);
            Ok(())
        })
    });
    let sizes = sizes.unwrap_or_default();
    let name = |axis: &crate::dims::Axis| match axis.dim {
        std::borrow::Cow::Borrowed(name) => Some(name),
        std::borrow::Cow::Owned(_) => None,
    };
    let dims: Vec<_> = A::axes().iter().filter_map(name).collect();
    Augmentation::of(&dims, check, move |row, rng| {
        sizes.iter().try_for_each(|(axis, size)| row.crop_at(axis, *size, rng.bits(), pads))
    })
}

/// The augmentations of a [loader](crate::loader::Batches). It is in the prelude. Sealed.
///
/// They follow the steps of the fields, in the order written. A crop or a move treats every array
/// of a row alike, at any rate or resolution, and labels follow. What is drawn depends only on the
/// seed, the epoch, the row's index value and which draw of that row it is.
///
/// ```
/// use patchframe::formats::Raster;
/// use patchframe::loader::Augmentation;
/// use patchframe::ndarray::Array3;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Patch { image: Raster<f32> }
///
/// let patches = Dataset::from_rows([Patch { image: Lazy::from_array(Array3::zeros((3, 40, 40))) }])?;
/// let loader = patches
///     .batches(1, |c| c.image)
///     .random_crop((Y(32), X(32)))
///     .random_flip(X)
///     .sometimes(0.25, Augmentation::new().random_noise(0.0..0.1));
/// assert_eq!(loader.epoch(0).next().unwrap()?.dim(), (1, 3, 32, 32));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Augment: Sized {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Adds augmentations that were put together beforehand.
    #[must_use]
    fn then(self, next: Augmentation) -> Self;

    /// Adds one of your own, which draws its parameters and applies steps to the [`Row`].
    ///
    /// It reads nothing, and may run more than once for a row, since the loader looks ahead.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { samples: Lazy<f32, Time> }
    ///
    /// let clips = Dataset::from_rows([Clip { samples: Lazy::from_array(array![1.0]) }])?;
    /// let loader = clips.batches(1, |c| c.samples).augment(|row, rng| {
    ///     let gain = rng.uniform(0.5..1.5);
    ///     row.change_input(|samples| samples * gain)
    /// });
    /// assert!((0.5..1.5).contains(&loader.epoch(0).next().unwrap()?[[0, 0]]));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[must_use]
    fn augment(
        self,
        change: impl Fn(&mut Row<'_>, &mut Rng) -> Result + Send + Sync + 'static,
    ) -> Self {
        self.then(Augmentation { has_own: true, ..Augmentation::of(&[], Ok(()), change) })
    }

    /// Applies `augmentation` to each row with this chance.
    #[must_use]
    fn sometimes(self, chance: f64, augmentation: Augmentation) -> Self {
        let check = check_range(&(chance..chance), 0.0..=1.0, "").map_err(|_| {
            crate::error::error!(InvalidArgument, "a chance is from 0 to 1, not {chance}")
        });
        let (dims, check) =
            (augmentation.dims.clone(), augmentation.fault.clone().map_or(check, Err));
        let has_own = augmentation.has_own;
        let chanced = Augmentation::of(&dims, check, move |row, rng| {
            let happens = rng.chance(chance);
            row.note("sometimes", happens.into());
            if happens { augmentation.apply(row, rng) } else { Ok(()) }
        });
        self.then(Augmentation { has_own, ..chanced })
    }

    /// Applies one of `choices` to each row, each as often as the others.
    #[must_use]
    fn one_of(self, choices: impl IntoIterator<Item = Augmentation>) -> Self {
        let choices: Vec<_> = choices.into_iter().collect();
        let all = choices.iter().cloned().fold(Augmentation::new(), Augment::then);
        let check = || {
            ensure!(!choices.is_empty(), InvalidArgument, "`one_of` has nothing to choose from");
            all.fault.clone().map_or(Ok(()), Err)
        };
        let chosen = Augmentation::of(&all.dims, check(), move |row, rng| {
            let choice = rng.below(choices.len());
            row.note("one of", choice as f64);
            choices[choice].apply(row, rng)
        });
        self.then(Augmentation { has_own: all.has_own, ..chosen })
    }

    /// Cuts a random part of this size from each row: `(Y(224), X(224))`, or `Seconds(1.0)`.
    ///
    /// Only that part is read. A size in samples counts those of the first array. An array smaller
    /// than the crop is an error, unless its field is padded or listed.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let crop = traces.batches(1, |c| c.samples).random_crop(Time(2)).epoch(0).next().unwrap()?;
    /// assert_eq!((crop.dim(), crop[[0, 1]] - crop[[0, 0]]), ((1, 2), 1));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[must_use]
    fn random_crop<A: Axes>(self, size: A) -> Self {
        self.then(crop(size, false))
    }

    /// Like [`random_crop`](Self::random_crop), but an array that is too short is padded at its end
    /// with its `fill`, or else zero. That padding is invalid, and does not count in `lengths`.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let loader = traces.batches(1, |c| c.samples).random_crop_or_pad(Time(8));
    /// assert_eq!(loader.epoch(0).next().unwrap()?, array![[1, 2, 3, 4, 5, 6, 0, 0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[must_use]
    fn random_crop_or_pad<A: Axes>(self, size: A) -> Self {
        self.then(crop(size, true))
    }

    /// Reverses half of the rows along a dimension.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let loader = traces.batches(20, |c| c.samples).random_flip(Time).draws(20);
    /// let firsts = loader.epoch(0).next().unwrap()?.column(0).to_vec();
    /// assert!(firsts.contains(&1) && firsts.contains(&6));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[must_use]
    fn random_flip<D: Dimension>(self, along: fn(i64) -> D) -> Self {
        self.then(Augmentation::of(&[D::NAME], Ok(()), move |row, rng| {
            let flips = rng.chance(0.5);
            row.note("flip", flips.into());
            match flips {
                true => row.reorient(&[D::NAME], |array| array.flip(along)),
                false => row.members(&[D::NAME]).map(drop),
            }
        }))
    }

    /// Turns each row by zero to three quarters in the plane of two dimensions, which must be
    /// equally long.
    #[must_use]
    fn random_turn<D: Dimension, E: Dimension>(self, from: fn(i64) -> D, to: fn(i64) -> E) -> Self
    where
        (D, E): crate::transform::types::Plane,
    {
        let (plane, (first, second)) = ([D::NAME, E::NAME], (D::NAME, E::NAME));
        self.then(Augmentation::of(&plane, Ok(()), move |row, rng| {
            let quarters = rng.below(4) as i32;
            row.note("quarter turns", quarters.into());
            for (column, info) in row.members(&plane)? {
                if info.length(first).ok() != info.length(second).ok() {
                    let unequal = crate::error::error!(
                        Shape,
                        "a quarter turn needs one length along `{first}` and `{second}`"
                    );
                    return Err(row.in_column(unequal, column));
                }
            }
            if quarters == 0 {
                Ok(())
            } else {
                row.reorient(&plane, |array| array.turn(from, to, quarters))
            }
        }))
    }

    /// Adds Gaussian noise to the [input](Row::change_input), of a standard deviation that is drawn
    /// from `deviation`, in the array's own units.
    #[must_use]
    fn random_noise(self, deviation: Range<f64>) -> Self {
        let check = check_range(&deviation, 0.0..=f64::MAX, "a deviation");
        self.then(Augmentation::of(&[], check, move |row, rng| {
            let deviation = rng.uniform(deviation.clone());
            row.note("noise deviation", deviation);
            for column in row.input_columns()? {
                row.change(column, |array| array.step(Noise { seed: rng.bits(), deviation }))?;
            }
            Ok(())
        }))
    }

    /// Sets a box of the [input](Row::change_input) to zero, which is the mean once it is normalised.
    /// Its share of the area is drawn from `area`, and it is at most 3.3 times as long as it is wide.
    #[must_use]
    fn random_erase(self, area: Range<f64>) -> Self {
        let check = check_range(&area, 0.0..=1.0, "a share of the area");
        self.then(Augmentation::of(&[], check, move |row, rng| {
            for column in row.input_columns()? {
                let find = |array: &AnyLazy| {
                    Ok((
                        array.resolve()?,
                        [array.info()?.dim(Y::NAME)?, array.info()?.dim(X::NAME)?],
                    ))
                };
                let (view, axes) =
                    find(row.cell(column)).map_err(|error| row.in_column(error, column))?;
                let Some(sides) = draw_box(rng, axes.map(|axis| view.shape[axis]), &area, 3.3)
                else {
                    continue;
                };
                let mut ranges = Vec::new();
                for (at, names) in
                    [["erased top", "erased height"], ["erased left", "erased width"]]
                        .into_iter()
                        .enumerate()
                {
                    let (span, start) =
                        (view.spans[axes[at]], rng.below(view.shape[axes[at]] - sides[at] + 1));
                    row.note(names[0], start as f64);
                    row.note(names[1], sides[at] as f64);
                    let in_item =
                        |index: usize| (span.start + index as i64 * span.step).max(0) as usize;
                    ranges.push((PLANE[at].into(), in_item(start)..in_item(start + sides[at])));
                }
                row.change(column, |array| array.step(Erase(ranges)))?;
            }
            Ok(())
        }))
    }

    /// Cuts a random box from each row, and resizes it to `size` with [`Filter::Bilinear`]. Its
    /// share of the area is drawn from `area`, and its shape from 3:4 to 4:3. Needs the feature `image`.
    #[cfg(feature = "image")]
    #[must_use]
    fn random_resized_crop(self, size: (Y, X), area: Range<f64>) -> Self {
        let check = crate::transform::counts(size, 1, "a size").and(check_range(
            &area,
            f64::MIN_POSITIVE..=1.0,
            "a share of the area",
        ));
        self.then(Augmentation::of(PLANE, check, move |row, rng| {
            super::pictures::resized_crop(row, rng, size, &area)
        }))
    }

    /// Rotates and scales each row about its centre, with [`Filter::Bilinear`]: `random_affine(-15.0..15.0,
    /// 0.9..1.1)`. Needs the feature `image`.
    #[cfg(feature = "image")]
    #[doc(alias = "random_rotation", alias = "random_scale")]
    #[must_use]
    fn random_affine(self, degrees: Range<f64>, scale: Range<f64>) -> Self {
        let check = check_range(&degrees, -360.0..=360.0, "an angle").and(check_range(
            &scale,
            f64::MIN_POSITIVE..=f64::MAX,
            "a scale",
        ));
        self.then(Augmentation::of(PLANE, check, move |row, rng| {
            let (degrees, scale) = (rng.uniform(degrees.clone()), rng.uniform(scale.clone()));
            row.note("degrees", degrees);
            row.note("scale", scale);
            row.move_dims(PLANE, |array| {
                array.warp(Affine::new().rotate(degrees).scale(scale), Filter::Bilinear)
            })
        }))
    }

    /// Multiplies the brightness, the contrast and the saturation of each picture by factors that
    /// are drawn up to these amounts from 1, and turns its hue by up to this share of the colour
    /// wheel. A picture is what `rgb` or `grey` has made, normalised or not. Needs the feature `image`.
    #[cfg(feature = "image")]
    #[doc(alias = "color_jitter")]
    #[must_use]
    fn colour_jitter(self, brightness: f64, contrast: f64, saturation: f64, hue: f64) -> Self {
        let check = || {
            let suits =
                [brightness, contrast, saturation].iter().all(|it| (0.0..=1e3).contains(it))
                    && (0.0..=0.5).contains(&hue);
            ensure!(
                suits,
                InvalidArgument,
                "no amount of jitter is negative, and that of hue is at most 0.5"
            );
            Ok(())
        };
        self.then(Augmentation::of(&[], check(), move |row, rng| {
            let mut draw = |name, range: Range<f64>| {
                let value = rng.uniform(range);
                row.note(name, value);
                value as f32
            };
            let around_one = |amount: f64| (1.0 - amount).max(0.0)..1.0 + amount;
            let (brightness, contrast) = (
                draw("brightness", around_one(brightness)),
                draw("contrast", around_one(contrast)),
            );
            let (saturation, hue) =
                (draw("saturation", around_one(saturation)), draw("hue", -hue..hue));
            row.change_input(|array| array.step(Jitter { brightness, contrast, saturation, hue }))
        }))
    }
}
