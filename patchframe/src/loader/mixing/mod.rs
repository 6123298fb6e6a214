//! MixUp and CutMix: each row of a batch takes a share of another, and so does its target.

mod draw;
mod kernels;
mod soft_targets;

use super::worker::Worker;
use super::{Batches, Draw};
use crate::array::Element;
use crate::dims::{Axis, Band, Channel, Dimension as _};
use crate::error::{Result, ensure};
use crate::util::sealed::Sealed;
use draw::{MixSettings, Plan};
use ndarray::{Array, Array1, Array2, Dimension, Ix3, Ix4, Ix5};
use num_traits::Float;
use std::sync::Arc;

/// Blends each row with another; see [`Batches::mix_rows`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct MixUp(MixSettings);

/// Pastes a box of another row into each; see [`Batches::mix_rows`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct CutMix(MixSettings);

impl MixUp {
    /// A row's own share is drawn from Beta(`alpha`, `alpha`). 0.2 is usual.
    pub fn new(alpha: f64) -> Self {
        Self(MixSettings { blend: Some(alpha), cut: None, chance: 1.0 })
    }

    /// Gives half of the rows a [`CutMix`] with this `alpha` instead.
    pub fn or_cut_mix(self, alpha: f64) -> Self {
        Self(MixSettings { cut: Some(alpha), ..self.0 })
    }

    /// Mixes each row only with this probability.
    pub fn chance(self, chance: f64) -> Self {
        Self(MixSettings { chance, ..self.0 })
    }
}

impl CutMix {
    /// The share outside the box is drawn from Beta(`alpha`, `alpha`), and grows where the borders
    /// cut the box. 1.0 is usual.
    pub fn new(alpha: f64) -> Self {
        Self(MixSettings { blend: None, cut: Some(alpha), chance: 1.0 })
    }

    /// Mixes each row only with this probability.
    pub fn chance(self, chance: f64) -> Self {
        Self(MixSettings { chance, ..self.0 })
    }
}

/// A batch whose rows have been mixed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mixed<A, T> {
    /// The images or sounds.
    pub inputs: A,
    /// Their soft targets, or their masks.
    pub targets: T,
    /// The row of this batch that each took from: itself, if it was left as it is.
    pub partners: Array1<usize>,
    /// The share of each row that is its own.
    pub weights: Array1<f32>,
}

/// A way to mix the rows of a batch `B` rightly. Sealed.
///
/// Masks cannot be blended, and no other labels can be mixed at all:
///
/// ```compile_fail,E0277
/// use patchframe::loader::{Batches, MixUp};
/// use patchframe::ndarray::Array4;
///
/// fn blend(loader: Batches<(Array4<f32>, Array4<i64>)>) {
///     loader.mix_rows(MixUp::new(0.2));
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot mix the rows of `{B}`",
    note = "`MixUp` takes (arrays of floats, soft targets), and `CutMix` also (arrays, masks)",
    note = "for class numbers, call `.soft_targets(classes)` first"
)]
pub trait Mixes<B>: Sealed {
    /// The [`Mixed`] batch.
    type Batch: Send + 'static;

    #[doc(hidden)]
    fn settings(&self) -> MixSettings;
    #[doc(hidden)]
    fn mix(batch: B, plan: Plan) -> Result<Self::Batch>;
}

impl Sealed for MixUp {}
#[diagnostic::do_not_recommend]
impl<T, D, F> Mixes<(Array<T, D>, Array2<F>)> for MixUp
where
    T: Element + Float,
    D: Dimension + 'static,
    F: Element + Float,
{
    type Batch = Mixed<Array<T, D>, Array2<F>>;

    fn settings(&self) -> MixSettings {
        self.0
    }

    fn mix((inputs, targets): (Array<T, D>, Array2<F>), mut plan: Plan) -> Result<Self::Batch> {
        plan.place_boxes(inputs.shape());
        let inputs = plan.blend_or_paste(inputs);
        Ok(plan.finish(inputs, plan.blend(targets)))
    }
}

impl Sealed for CutMix {}
#[diagnostic::do_not_recommend]
impl<T, D, F> Mixes<(Array<T, D>, Array2<F>)> for CutMix
where
    T: Element,
    D: Dimension + 'static,
    F: Element + Float,
{
    type Batch = Mixed<Array<T, D>, Array2<F>>;

    fn settings(&self) -> MixSettings {
        self.0
    }

    fn mix((inputs, targets): (Array<T, D>, Array2<F>), mut plan: Plan) -> Result<Self::Batch> {
        plan.place_boxes(inputs.shape());
        Ok(plan.finish(plan.paste(inputs)?, plan.blend(targets)))
    }
}

macro_rules! masks {
    ($($rank:ty),*) => {$(
        impl<T: Element, D: Dimension + 'static, M: Element> Mixes<(Array<T, D>, Array<M, $rank>)> for CutMix {
            type Batch = Mixed<Array<T, D>, Array<M, $rank>>;

            fn settings(&self) -> MixSettings {
                self.0
            }

            fn mix((inputs, masks): (Array<T, D>, Array<M, $rank>), mut plan: Plan) -> Result<Self::Batch> {
                plan.place_boxes(inputs.shape());
                Ok(plan.finish(plan.paste(inputs)?, plan.paste(masks)?))
            }
        }
    )*};
}
masks!(Ix3, Ix4, Ix5);

impl<B: Send + 'static> Batches<B> {
    /// Mixes each row with another of its batch, on the workers, and their targets in proportion.
    ///
    /// Each row draws its own partner, weight and box. They depend only on the seed, the epoch and
    /// the batch's rows. A box spans all bands or channels, which must come before the dimensions
    /// that it cuts. A batch of one row stays as it is.
    ///
    /// Mixing comes after all other augmentation. It differs from that of torchvision, which draws
    /// once for the batch. After a `transform`, CutMix takes a row's first axis to be its bands.
    ///
    /// | `how` | Takes batches of |
    /// | --- | --- |
    /// | [`MixUp`], with or without `or_cut_mix` | Floats, and [soft targets](Self::soft_targets) |
    /// | [`CutMix`] | Any arrays, and soft targets or masks |
    ///
    /// ```
    /// use patchframe::loader::{Mixed, MixUp};
    /// use patchframe::ndarray::Array3;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Photo { image: Lazy<f32, (Band, Y, X)>, class: i64 }
    ///
    /// let photo = |class| Photo { image: Lazy::from_array(Array3::zeros((3, 8, 8))), class };
    /// let loader = Dataset::from_rows([0, 1, 2].map(photo))?
    ///     .batches(3, |c| (c.image, c.class))
    ///     .soft_targets(10)
    ///     .mix_rows(MixUp::new(0.2).or_cut_mix(1.0));
    /// let Mixed { inputs, targets, weights, .. } = loader.epoch(0).next().unwrap()?;
    /// assert_eq!((inputs.dim(), targets.dim()), ((3, 3, 8, 8), (3, 10)));
    /// assert_eq!(targets[[0, 0]], weights[0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn mix_rows<M: Mixes<B>>(self, how: M) -> Batches<M::Batch> {
        let (settings, mut whole_axes) = (how.settings(), 1);
        let Self { setup, make } = self.set(|setup| {
            settings.check()?;
            if let Some(dims) = setup.inputs.first_dims().filter(|_| setup.transforms == 0) {
                whole_axes = band_axes(dims);
                ensure!(
                    settings.cut.is_none() || whole_axes < dims.len(),
                    Shape,
                    "CutMix cuts the dimensions after the bands or channels, and the array has none"
                );
            }
            Ok(())
        });
        let make = move |draws: &[Draw], worker: &mut Worker| {
            let rngs = draws.iter().map(|&draw| worker.rng("mix rows", draw));
            let plan = Plan::draw(settings, rngs, whole_axes);
            M::mix(make(draws, worker)?, plan)
        };
        Batches { setup, make: Arc::new(make) }
    }
}

/// How many of `dims` come before those that are cut.
fn band_axes(dims: &[Axis]) -> usize {
    let is_bands = |axis: &Axis| [Band::NAME, Channel::NAME].contains(&&*axis.dim);
    dims.iter().rposition(is_bands).map_or(0, |at| at + 1)
}
