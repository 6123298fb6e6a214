//! An array field, with what is done to it on its way into a batch.

use crate::array::Element;
use crate::dims::{Channel, Dimension, Dims, Time, Within};
use crate::error::{Error, Result, ensure};
use crate::expr::{Expr, Func, Node, Selection, arena};
use crate::schema::internal::{
    BatchReader, Recipe, RowReader, Scaling, Slot, Stacker, for_each_row,
};
use crate::schema::{Column, Kind};
use crate::source::{Lazy, Loaded, Stacked};
use crate::util::debug::opaque_debug;
use crate::util::sealed::{Seal, Sealed};
use half::f16;
use ndarray::Array1;
use std::borrow::Cow;
use std::marker::PhantomData;

/// An array field that is converted, normalised, remixed, padded or listed as it is read.
///
/// The methods of the same names on the field begin one. Whatever order you call them in, an array
/// is mixed down, resampled, converted to `T`, normalised and padded, in that order.
///
/// ```
/// use patchframe::ndarray::array;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Clip {
///     samples: Lazy<i16, Time>,
/// }
///
/// let clips = [array![1, 2, 3], array![4]].map(|samples| Clip { samples: Lazy::from_array(samples) });
/// let loader = Dataset::from_rows(clips)?.batches(2, |c| c.samples.convert::<f32>().padded(Time));
/// let batch = loader.epoch(0).next().unwrap()?;
/// assert_eq!(batch.values, array![[1.0, 2.0, 3.0], [4.0, 0.0, 0.0]]);
/// assert_eq!(batch.lengths, array![3, 1]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct Prepared<T, D, F = AsStack> {
    array: Expr<()>,
    recipe: Result<Recipe>,
    types: PhantomData<fn(T, D, F)>,
}
opaque_debug!(Prepared<T, D, F>);

/// Equal arrays batch along a new first axis.
#[derive(Debug)]
pub enum AsStack {}
/// Arrays batch as a [`Padded`].
#[derive(Debug)]
pub enum AsPadded {}
/// Arrays batch as a `Vec`.
#[derive(Debug)]
pub enum AsList {}

/// Arrays of unequal length, stacked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Padded<A> {
    /// The arrays, each padded at its end.
    pub values: A,
    /// Where each one's data ends. The padding of a window that passes its array's end is not data.
    pub lengths: Array1<usize>,
    /// Where each one's data begins: at 0, unless a padded window begins before its array.
    pub starts: Array1<usize>,
    /// The padded axis of `values`.
    pub(crate) axis: usize,
}

/// An element that can be converted to `U`: any real number to a float, which rounds to the
/// nearest, or an integer to an `i32` or `i64` that holds all its values. Sealed.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot be converted to `{U}`",
    note = "convert to `f16`, `f32` or `f64`, or to an `i32` or `i64` that holds every value"
)]
pub trait ConvertsTo<U>: Element {
    #[doc(hidden)]
    const SEAL: Seal;
}

/// `f16`, `f32` or `f64`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a float",
    note = "call `.convert::<f32>()` first"
)]
pub trait Float: Element {}
impl Float for f16 {}
impl Float for f32 {}
impl Float for f64 {}

macro_rules! conversions {
    ($to:ty: $($from:ty),*) => {$(
        impl ConvertsTo<$to> for $from {
            const SEAL: Seal = Seal(());
        }
    )*};
    ($($float:ty),*) => {$(
        conversions!($float: bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64);
    )*};
}
conversions!(f16, f32, f64);
conversions!(i32: bool, i8, i16, i32, u8, u16);
conversions!(i64: bool, i8, i16, i32, i64, u8, u16, u32);

impl<T: Element, D: Dims> Expr<Lazy<T, D>> {
    fn prepared(self) -> Prepared<T, D> {
        let recipe = Recipe { stored: Some(T::DTYPE), ..Recipe::default() };
        Prepared { array: Expr::at(self.0), recipe: Ok(recipe), types: PhantomData }
    }

    /// Gives elements of type `U`, with the same values: 255 in `u8` is 255.0 in `f32`. A value that
    /// is too large for `U`, such as 65535 for `f16`, is an error when it is read.
    pub fn convert<U: Element>(self) -> Prepared<U, D>
    where
        T: ConvertsTo<U>,
    {
        self.prepared().change(|_| Ok(()))
    }

    /// Gives `f32`; see [`Prepared::normalize`].
    pub fn normalize<A: Dimension + Within<D>>(
        self,
        along: fn(i64) -> A,
        means: impl IntoIterator<Item: Into<f64>>,
        deviations: impl IntoIterator<Item: Into<f64>>,
    ) -> Prepared<f32, D>
    where
        T: ConvertsTo<f32>,
    {
        self.convert().normalize(along, means, deviations)
    }

    /// See [`Prepared::padded`].
    pub fn padded<A: Dimension + Within<D>>(self, along: fn(i64) -> A) -> Prepared<T, D, AsPadded> {
        self.prepared().padded(along)
    }

    /// See [`Prepared::listed`].
    pub fn listed(self) -> Prepared<T, D, AsList> {
        self.prepared().listed()
    }
}

impl<T: ConvertsTo<f32>> Expr<Lazy<T, (Channel, Time)>> {
    /// Gives `f32`; see [`Prepared::mix_down`].
    pub fn mix_down(self) -> Prepared<f32, (Channel, Time)> {
        self.convert().mix_down()
    }

    /// Gives `f32`; see [`Prepared::resample`].
    #[cfg(feature = "resample")]
    pub fn resample(self, hertz: u32) -> Prepared<f32, (Channel, Time)> {
        self.convert().resample(hertz)
    }
}

impl<T, D, F> Prepared<T, D, F> {
    fn change<U, Next>(self, change: impl FnOnce(&mut Recipe) -> Result) -> Prepared<U, D, Next> {
        let recipe = self.recipe.and_then(|mut recipe| change(&mut recipe).map(|()| recipe));
        Prepared { array: self.array, recipe, types: PhantomData }
    }
}

impl<T: Element, D: Dims, F> Prepared<T, D, F> {
    /// Subtracts a mean and divides by a standard deviation, both in the units of the stored values.
    ///
    /// Give one of each for every position along the dimension, or one for all.
    pub fn normalize<A: Dimension + Within<D>>(
        self,
        _along: fn(i64) -> A,
        means: impl IntoIterator<Item: Into<f64>>,
        deviations: impl IntoIterator<Item: Into<f64>>,
    ) -> Self
    where
        T: Float,
    {
        let means: Vec<_> = means.into_iter().map(Into::into).collect();
        let deviations: Vec<_> = deviations.into_iter().map(Into::into).collect();
        self.change(|recipe| {
            ensure!(recipe.scaling.is_none(), InvalidArgument, "a field is normalised only once");
            recipe.scaling = Some(Scaling::new(A::NAME.into(), &means, &deviations)?);
            Ok(())
        })
    }
}

impl<T: Element, D: Dims> Prepared<T, D> {
    /// In a batch, pads each array at its end to the longest along one dimension.
    ///
    /// All padding along it, a window's own too, holds the array's `fill`, or else zero.
    pub fn padded<A: Dimension + Within<D>>(
        self,
        _along: fn(i64) -> A,
    ) -> Prepared<T, D, AsPadded> {
        self.change(|recipe| {
            (recipe.pad, recipe.ragged) = (Some(A::NAME.into()), true);
            Ok(())
        })
    }

    /// In a batch, gives a `Vec` of arrays, which may differ in shape and rate.
    pub fn listed(self) -> Prepared<T, D, AsList> {
        self.change(|recipe| {
            recipe.ragged = true;
            Ok(())
        })
    }
}

impl<T: Element, D: Dims> Prepared<T, D, AsPadded> {
    /// Pads with this instead. It is not normalised.
    pub fn fill(self, value: T) -> Self {
        self.change(|recipe| {
            recipe.fill = Some(value.into());
            Ok(())
        })
    }
}

impl<T: Float, F> Prepared<T, (Channel, Time), F> {
    /// Gives one channel: the mean of all.
    pub fn mix_down(self) -> Self {
        self.change(|recipe| {
            recipe.mix_down = true;
            Ok(())
        })
    }

    /// Gives this many samples a second, whatever each file's rate. Needs the feature `resample`.
    ///
    /// Equal durations give equal lengths. Silence is taken to surround the part in view.
    #[cfg(feature = "resample")]
    pub fn resample(self, hertz: u32) -> Self {
        self.change(|recipe| {
            crate::dims::Rate::try_from(hertz)?;
            recipe.rate = Some(hertz);
            Ok(())
        })
    }
}

/// How the arrays of a [`Prepared`] field make a batch. Sealed.
pub trait Form: Sealed {
    /// The batch.
    type Batch<T: Element, D: Dims>: Send + 'static;

    #[doc(hidden)]
    fn stack<T: Element, D: Dims>(
        column: &Column,
        recipe: &Recipe,
        stacker: &mut Stacker,
    ) -> Result<Self::Batch<T, D>>;
}

impl Sealed for AsStack {}
impl Form for AsStack {
    type Batch<T: Element, D: Dims> = Stacked<T, D>;

    fn stack<T: Element, D: Dims>(
        column: &Column,
        recipe: &Recipe,
        stacker: &mut Stacker,
    ) -> Result<Stacked<T, D>> {
        Ok(AsPadded::stack::<T, D>(column, recipe, stacker)?.values)
    }
}

impl Sealed for AsPadded {}
impl Form for AsPadded {
    type Batch<T: Element, D: Dims> = Padded<Stacked<T, D>>;

    fn stack<T: Element, D: Dims>(
        column: &Column,
        recipe: &Recipe,
        stacker: &mut Stacker,
    ) -> Result<Self::Batch<T, D>> {
        let (values, data) = stacker.stack(column, &D::axes(), recipe)?;
        Ok(Padded {
            values: values.into_dimensionality()?,
            lengths: data.iter().map(|data| data.end).collect(),
            starts: data.iter().map(|data| data.start).collect(),
            axis: recipe.padded_axis(&D::axes()).map_or(0, |axis| axis + 1),
        })
    }
}

impl Sealed for AsList {}
impl Form for AsList {
    type Batch<T: Element, D: Dims> = Vec<Loaded<T, D>>;

    fn stack<T: Element, D: Dims>(
        column: &Column,
        recipe: &Recipe,
        stacker: &mut Stacker,
    ) -> Result<Self::Batch<T, D>> {
        for_each_row(column, |row| {
            Ok(stacker.load(column, row, &D::axes(), recipe)?.into_dimensionality()?)
        })
    }
}

impl<T, D, F> Sealed for Prepared<T, D, F> {}

// The recipe travels as a constant column of JSON before the array's, so that it reaches every
// reader of a selection, and is saved with any expression that holds it.
impl<T: Element, D: Dims, F: Form> Selection for Prepared<T, D, F> {
    type Loaded = Loaded<T, D>;
    type Batch = F::Batch<T, D>;

    fn slots(self, out: &mut Vec<Slot>) {
        let json =
            self.recipe.and_then(|recipe| serde_json::to_string(&recipe).map_err(Error::other));
        let constant = json.and_then(|json| Column::of([json])).map(Func::Literal);
        out.extend([arena::call(constant, &[]), self.array.0]);
    }

    fn load(row: &mut RowReader<'_>) -> Result<Loaded<T, D>> {
        let recipe = row.next(recipe_at)?;
        let array =
            row.next(|column, row| Stacker::default().load(column, row, &D::axes(), &recipe));
        Ok(array?.into_dimensionality()?)
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch> {
        let recipe = batch.next(|column, _| match column.len() {
            0 => Ok(Recipe::default()),
            _ => recipe_at(column, 0),
        })?;
        batch.next(|column, stacker| F::stack::<T, D>(column, &recipe, stacker))
    }
}

/// The dimension that a field is `padded` along, if `node` is the recipe of one.
pub(crate) fn padded_dim(node: &Node) -> Option<Cow<'static, str>> {
    match node.func() {
        Func::Literal(json) if json.kind == Kind::Text => recipe_at(json, 0).ok()?.pad,
        _ => None,
    }
}

fn recipe_at(column: &Column, row: usize) -> Result<Recipe> {
    serde_json::from_str(&column.get::<String>(row)?).map_err(Error::other)
}
