//! The steps that suit any array, as methods.

use super::closures::{MapBlocks, MapElements};
use super::concat::Concat;
use super::convert::Convert;
use super::elementwise::{Elementwise, Operation};
use super::holder::{Operand, Several, operands};
use super::measured::Moments;
use super::normalize::Normalize;
use super::one_hot::OneHot;
use super::pad::{Extent, Pad};
use super::rearrange::Rearrange;
use super::reduce::{Outcome, Reduce};
use super::remap::Remap;
use super::reorient::Reorient;
use super::scaled::Scaled;
use super::signal::MixDown;
use super::standardize::Standardize;
use super::take::{Picks, Take};
use super::types::{Has, HasRankOf, Plane, Reorders, Suits};
use super::validity::{FillInvalid, KeepWhere, Valid, ValidWhere};
use super::{
    Argument, Border, Converts, Drops, Gains, Gives, Holder, LazyArray, Quantities, Real, Reducer,
    Transform, erased,
};
use crate::array::Element;
use crate::dims::{Axes, Channel, Dimension, Dims, Time};
use crate::error::{Result, ensure};
use crate::expr::LazyValue;
use crate::schema::ArrayValue;
use crate::source::{AnyLazy, Loaded};
use ndarray::ArrayView;
use std::borrow::Cow;

type Arr<H> = <H as Holder>::Array;
type Same<H> = <H as Holder>::With<Arr<H>>;
type Plain<H, U> = <H as Holder>::With<<Arr<H> as LazyArray>::Plain<U>>;
type Float<H> = <H as Holder>::With<<Arr<H> as Quantities>::Float>;
type Single<H> = <H as Holder>::With<<Arr<H> as Quantities>::Single>;
type FillOf<H> = <Arr<H> as LazyValue>::Fill;
type DimsOf<H> = <Arr<H> as ArrayValue>::Dims;
type ElementOf<H> = <Arr<H> as ArrayValue>::Element;

pub(super) fn one<H: Holder, A: LazyArray>(holder: &H, step: impl Transform) -> H::With<A> {
    holder.derive(vec![erased(step)], Vec::new())
}

pub(super) fn operate<H: Holder, A: LazyArray>(
    holder: &H,
    operation: Operation,
    others: Vec<Operand>,
) -> H::With<A> {
    holder.derive(vec![erased(Elementwise { operation, is_reversed: false })], others)
}

/// Each dimension's name, with the count that is given for it.
pub(crate) fn counts<A: Dims>(
    given: A,
    least: usize,
    what: &str,
) -> Result<Vec<(Cow<'static, str>, usize)>> {
    let count = |(axis, count): (crate::dims::Axis, i64)| {
        ensure!(
            count >= least as i64,
            InvalidArgument,
            "{what} along `{}` must be at least {least}, not {count}",
            axis.dim
        );
        Ok((axis.dim, count as usize))
    };
    A::axes().into_iter().zip(given.to_ticks()?).map(count).collect()
}

fn names<A: Axes>() -> Vec<Cow<'static, str>> {
    A::axes().into_iter().map(|axis| axis.dim).collect()
}

macro_rules! comparisons {
    ($($name:ident $operation:ident $symbol:literal,)*) => {$(
        #[doc = concat!("Where an element is `", $symbol, "` a number, or that of another array.")]
        fn $name(&self, other: impl Argument<Self, Arr<Self>>) -> Plain<Self, bool> {
            operate(self, Operation::$operation, operands(other))
        }
    )*};
}

macro_rules! functions {
    ($($name:ident $operation:ident -> $out:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        fn $name(&self) -> $out<Self>
        where
            Arr<Self>: Quantities,
        {
            operate(self, Operation::$operation, Vec::new())
        }
    )*};
}

/// The steps that suit any array. It is in the prelude.
///
/// On a [`Lazy`](crate::Lazy), a [`Classes`](crate::Classes) or an [`AnyLazy`], a step gives a
/// `Result`, which is an error if a parameter makes no sense. On an expression it gives an
/// expression. No step reads a sample until its result is read.
///
/// The operators `+`, `-`, `*` and `/` are steps too, with numbers and with arrays on one grid, and
/// so are `&`, `|` and `!` on arrays of `bool`. A quotient is a float. An integer result that does
/// not fit its type is an error.
#[allow(clippy::wrong_self_convention, clippy::type_complexity)]
pub trait Steps: Holder {
    /// Applies a step of your own; see [`Transform`].
    fn step<T>(&self, step: T) -> Self::With<<T::Output as Gives<Arr<Self>, T::Input>>::Out>
    where
        T: Transform<Output: Gives<Arr<Self>, T::Input>>,
        Arr<Self>: Suits<T::Input>,
    {
        one(self, step)
    }

    /// Applies a step of your own that has further inputs: one, a pair, or a `Vec` of them.
    fn step_with<T>(
        &self,
        step: T,
        others: impl Argument<Self, <T::Input as Several>::Rest>,
    ) -> Self::With<<T::Output as Gives<Arr<Self>, T::Input>>::Out>
    where
        T: Transform<Input: Several, Output: Gives<Arr<Self>, T::Input>>,
        Arr<Self>: Suits<<T::Input as Several>::First>,
    {
        self.derive(vec![erased(step)], operands(others))
    }

    /// Gives elements of type `U`, with the same values: 255 in `u8` is 255.0 in `f32`. A value that
    /// is too large for `U`, such as 65535 for `f16`, is an error when it is read.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.convert::<f32>()?.load()?, array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "astype")]
    fn convert<U: Element>(&self) -> Self::With<<Arr<Self> as LazyArray>::Of<U>>
    where
        Arr<Self>: Converts<U>,
    {
        one(self, Convert { to: U::DTYPE, rounds: false })
    }

    /// Gives the nearest values of type `U`: it rounds, and cuts to the range of that type.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let levels = Lazy::<f32, X>::from_array(array![-3.0, 1.6, 300.0]);
    /// assert_eq!(levels.quantize::<u8>()?.load()?, array![0, 2, 255]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn quantize<U: Real>(&self) -> Self::With<<Arr<Self> as LazyArray>::Of<U>> {
        one(self, Convert { to: U::DTYPE, rounds: true })
    }

    /// Subtracts a mean and divides by a standard deviation, both in the array's own units. Give one
    /// of each for every position along the dimension, or one for all. Invalid elements become 0.
    ///
    /// Means and deviations below 1 for three or more bands of integers are refused, since those are
    /// meant for values from 0 to 1.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Band, X)>::from_array(array![[1, 3], [10, 30]]);
    /// assert_eq!(image.normalize(Band, [2, 20], [1, 10])?.load()?, array![[-1.0, 1.0], [-1.0, 1.0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn normalize<A: Dimension, M, D>(
        &self,
        _along: fn(i64) -> A,
        means: M,
        deviations: D,
    ) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<A>,
        (M, D): Moments<A>,
    {
        let ((means, deviations), is_measured) =
            ((means, deviations).numbers(), <(M, D)>::IS_MEASURED.0);
        one(
            self,
            Normalize { dim: A::NAME.into(), means, deviations, is_relative: false, is_measured },
        )
    }

    /// Normalises by the mean and the standard deviation of the valid elements in view. An array
    /// that is constant becomes 0.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let levels = Lazy::<f32, X>::from_array(array![2.0, 6.0]);
    /// assert_eq!(levels.standardize()?.load()?, array![-1.0, 1.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn standardize(&self) -> Single<Self>
    where
        Arr<Self>: Quantities,
    {
        one(self, Standardize { each: None })
    }

    /// Like [`standardize`](Self::standardize), for each position along a dimension by itself.
    fn standardize_each<A: Dimension>(&self, _along: fn(i64) -> A) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<A>,
    {
        one(self, Standardize { each: Some(A::NAME.into()) })
    }

    /// The physical values, by the file's own scale and offset. Invalid elements become NaN.
    fn scaled(&self) -> Float<Self>
    where
        Arr<Self>: Quantities,
    {
        one(self, Scaled)
    }

    /// Whether each element is data: not a nodata value or NaN, not hidden by an alpha band or a
    /// mask, and neither padding nor in a gap. Steps carry this along.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let levels = Lazy::<f32, X>::from_array(array![2.0, f32::NAN]);
    /// assert_eq!(levels.valid()?.load()?, array![true, false]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn valid(&self) -> Plain<Self, bool> {
        one(self, Valid)
    }

    /// Puts `value` in place of each invalid element, which is then valid. It also becomes the
    /// array's `fill`, which any later padding holds.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let levels = Lazy::<f32, X>::from_array(array![2.0, f32::NAN]);
    /// assert_eq!(levels.fill_invalid(0.0)?.load()?, array![2.0, 0.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "fillna", alias = "nan_to_num")]
    fn fill_invalid(&self, value: FillOf<Self>) -> Same<Self> {
        one(self, FillInvalid(value.into()))
    }

    /// The same values, invalid wherever `condition` is false, as under a cloud.
    fn valid_where(
        &self,
        condition: impl Argument<Self, <Arr<Self> as LazyArray>::Plain<bool>>,
    ) -> Same<Self> {
        self.derive(vec![erased(ValidWhere)], operands(condition))
    }

    /// These elements where `condition` holds, and those of `other` elsewhere.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let heights = Lazy::<i16, X>::from_array(array![-4, 7, 2]);
    /// assert_eq!(heights.keep_where(heights.gt(0)?, 0)?.load()?, array![0, 7, 2]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "where")]
    fn keep_where(
        &self,
        condition: impl Argument<Self, <Arr<Self> as LazyArray>::Plain<bool>>,
        other: impl Argument<Self, Arr<Self>>,
    ) -> Same<Self> {
        self.derive(vec![erased(KeepWhere)], operands((condition, other)))
    }

    comparisons! {
        eq Eq "==",
        ne Ne "!=",
        lt Lt "<",
        le Le "<=",
        gt Gt ">",
        ge Ge ">=",
    }

    functions! {
        abs Abs -> Same "The magnitude.",
        floor Floor -> Same "Rounds down to a whole number.",
        ceil Ceil -> Same "Rounds up to a whole number.",
        round Round -> Same "Rounds to the nearest whole number, and a half away from zero.",
        sqrt Sqrt -> Float "The square root.",
        exp Exp -> Float "`e` to this power.",
        ln Ln -> Float "The natural logarithm.",
        log2 Log2 -> Float "The logarithm to base 2.",
        log10 Log10 -> Float "The logarithm to base 10.",
        sin Sin -> Float "The sine of an angle in radians.",
        cos Cos -> Float "The cosine of an angle in radians.",
        tanh Tanh -> Float "The hyperbolic tangent.",
    }

    /// Each element to this power.
    fn pow(&self, exponent: f64) -> Float<Self>
    where
        Arr<Self>: Quantities,
    {
        operate(self, Operation::Pow, operands::<Self, AnyLazy>(exponent))
    }

    /// The lesser of each element and `other`; NaN if either is.
    #[doc(alias = "minimum")]
    fn least(&self, other: impl Argument<Self, Arr<Self>>) -> Same<Self> {
        operate(self, Operation::Least, operands(other))
    }

    /// The greater of each element and `other`; NaN if either is.
    #[doc(alias = "maximum")]
    fn greatest(&self, other: impl Argument<Self, Arr<Self>>) -> Same<Self> {
        operate(self, Operation::Greatest, operands(other))
    }

    /// Cuts each element to the range from `low` to `high`.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.clamp(2, 5)?.load()?, array![[2, 2, 3], [4, 5, 5]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "clip")]
    fn clamp(&self, low: FillOf<Self>, high: FillOf<Self>) -> Same<Self> {
        one(
            self,
            Elementwise {
                operation: Operation::Clamp(low.into(), high.into()),
                is_reversed: false,
            },
        )
    }

    /// Replaces each value that is the first of a pair by the second. Others stay.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let mask = Lazy::<u8, X>::from_array(array![0, 255, 7]);
    /// assert_eq!(mask.remap([(255, 1)])?.load()?, array![0, 1, 7]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn remap(&self, pairs: impl IntoIterator<Item = (FillOf<Self>, FillOf<Self>)>) -> Same<Self> {
        one(self, Remap(pairs.into_iter().map(|(from, to)| (from.into(), to.into())).collect()))
    }

    /// A new first dimension of `count` positions, with 1.0 at each element's class and 0.0 at the
    /// others. A class outside `0..count` is an error, unless it is invalid: it then has no 1.0.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let mask = Lazy::<u8, X>::from_array(array![0, 1, 1]);
    /// assert_eq!(mask.one_hot(Channel(2))?.load()?, array![[1.0, 0.0, 0.0], [0.0, 1.0, 1.0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn one_hot<A: Dimension, Out: LazyArray>(&self, count: A) -> Self::With<Out::Plain<f32>>
    where
        Arr<Self>: Gains<A, Out>,
    {
        one(self, OneHot { dim: A::NAME.into(), count: count.get() })
    }

    /// These positions along a dimension, in this order, counted from the start of the view.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let bgr = Lazy::<u8, (Band, X)>::from_array(array![[1], [2], [3]]);
    /// assert_eq!(bgr.take(Band, [2, 1, 0])?.load()?, array![[3], [2], [1]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "isel", alias = "index_select")]
    fn take<A: Dimension>(
        &self,
        _along: fn(i64) -> A,
        positions: impl IntoIterator<Item = usize>,
    ) -> Same<Self>
    where
        Arr<Self>: Has<A>,
    {
        one(
            self,
            Take { dim: A::NAME.into(), picks: Picks::Positions(positions.into_iter().collect()) },
        )
    }

    /// The bands or channels of these [names](crate::source::ArrayInfo::band_names), in this order.
    fn take_named<A: Dimension>(
        &self,
        _along: fn(i64) -> A,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Same<Self>
    where
        Arr<Self>: Has<A>,
    {
        one(
            self,
            Take {
                dim: A::NAME.into(),
                picks: Picks::Names(names.into_iter().map(Into::into).collect()),
            },
        )
    }

    /// Drops a dimension of length 1.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.slice(Y(1)..)?.squeeze(Y)?.load()?, array![4, 5, 6]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn squeeze<A: Dimension, At, Out: LazyArray>(&self, _dim: fn(i64) -> A) -> Self::With<Out>
    where
        Arr<Self>: Drops<A, At, Out = Out>,
    {
        one(self, Rearrange::Squeeze(A::NAME.into()))
    }

    /// Adds a first dimension of length 1.
    #[doc(alias = "unsqueeze", alias = "expand_dims")]
    fn new_axis<A: Dimension, Out: LazyArray>(&self, _dim: fn(i64) -> A) -> Self::With<Out>
    where
        Arr<Self>: Gains<A, Out>,
    {
        one(self, Rearrange::NewAxis(A::NAME.into()))
    }

    /// Puts the dimensions in the order of `E`: `image.transpose::<(Y, X, Band)>()`.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.transpose::<(X, Y)>()?.load()?, array![[1, 4], [2, 5], [3, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "permute")]
    fn transpose<E: Dims>(&self) -> Self::With<<Arr<Self> as LazyArray>::Along<E>>
    where
        Arr<Self>: Reorders<E>,
    {
        one(self, Rearrange::Transpose(names::<E>()))
    }

    /// Gives the dimensions the names of `E`, in order. No element moves.
    #[doc(alias = "rename")]
    fn with_dims<E: Dims>(&self) -> Self::With<<Arr<Self> as LazyArray>::Along<E>>
    where
        Arr<Self>: HasRankOf<E>,
    {
        one(self, Rearrange::Rename(names::<E>()))
    }

    /// Reverses the view along a dimension.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.flip(X)?.load()?, array![[3, 2, 1], [6, 5, 4]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn flip<A: Dimension>(&self, _along: fn(i64) -> A) -> Same<Self>
    where
        Arr<Self>: Has<A>,
    {
        one(self, Reorient::flip(A::NAME))
    }

    /// Turns the view by quarters, from the first dimension toward the second. With `Y` and `X`
    /// that is anticlockwise.
    #[doc(alias = "rot90")]
    fn turn<A: Dimension, B: Dimension>(
        &self,
        _: fn(i64) -> A,
        _: fn(i64) -> B,
        quarters: i32,
    ) -> Same<Self>
    where
        Arr<Self>: Has<(A, B)>,
        (A, B): Plane,
    {
        one(self, Reorient::turn([A::NAME, B::NAME], quarters))
    }

    /// Adds elements before and after the view: `pad((Y(2), X(2)), (Y(2), X(2)), Border::Reflect)`.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Border;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// let padded = image.pad(X(1), X(0), Border::Reflect)?;
    /// assert_eq!(padded.load()?, array![[2, 1, 2, 3], [5, 4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn pad<A: Dims>(&self, before: A, after: A, border: Border) -> Same<Self>
    where
        Arr<Self>: Has<A>,
    {
        let step = counts(before, 0, "padding").and_then(|before| {
            let sides = before.into_iter().zip(counts(after, 0, "padding")?);
            let sides =
                sides.map(|((dim, before), (_, after))| (dim, Extent::Around { before, after }));
            erased(Pad { sides: sides.collect(), border })
        });
        self.derive(vec![step], Vec::new())
    }

    /// This array and then `others`, along a dimension. Along the rest they must lie on one grid.
    #[doc(alias = "cat")]
    fn concat<A: Dimension, P>(
        &self,
        _along: fn(i64) -> A,
        others: impl IntoIterator<Item = P>,
    ) -> Same<Self>
    where
        Arr<Self>: Has<A>,
        P: Argument<Self, Arr<Self>>,
    {
        let step = Concat { dim: A::NAME.into(), is_new: false };
        self.derive(vec![erased(step)], operands(others.into_iter().collect::<Vec<_>>()))
    }

    /// This array and then `others`, along a new first dimension. They must lie on one grid.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.stack(Time, [&image])?.load()?.dim(), (2, 2, 3));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn stack<A: Dimension, P, Out: LazyArray>(
        &self,
        _along: fn(i64) -> A,
        others: impl IntoIterator<Item = P>,
    ) -> Self::With<Out>
    where
        Arr<Self>: Gains<A, Out>,
        P: Argument<Self, Arr<Self>>,
    {
        let step = Concat { dim: A::NAME.into(), is_new: true };
        self.derive(vec![erased(step)], operands(others.into_iter().collect::<Vec<_>>()))
    }

    /// One number from the valid elements of each line along a dimension.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Reducer;
    ///
    /// let series = Lazy::<f32, (Time, X)>::from_array(array![[1.0, 5.0], [3.0, f32::NAN]]);
    /// assert_eq!(series.reduce_along(Time, Reducer::Mean)?.load()?, array![2.0, 5.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn reduce_along<A: Dimension, At, Out: LazyArray>(
        &self,
        _dim: fn(i64) -> A,
        how: Reducer,
    ) -> Self::With<Out>
    where
        Arr<Self>: Quantities<Float: Drops<A, At, Out = Out>>,
    {
        one(self, Reduce { dim: A::NAME.into(), outcome: Outcome::Number(how) })
    }

    /// Where along a dimension each line has its first greatest valid element, as classes.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let scores = Lazy::<f32, (Band, X)>::from_array(array![[0.9, 0.2], [0.1, 0.8]]);
    /// assert_eq!(scores.arg_max(Band)?.load()?, array![0, 1]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "argmax")]
    fn arg_max<A: Dimension, At, Out: LazyArray>(
        &self,
        _dim: fn(i64) -> A,
    ) -> Self::With<<Out::Of<i64> as LazyArray>::AsClasses>
    where
        Arr<Self>: Drops<A, At, Out = Out>,
    {
        one(self, Reduce { dim: A::NAME.into(), outcome: Outcome::PlaceOfMax })
    }

    /// What `change` makes of each element. A closure cannot be saved; a [`Transform`] can.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.map_elements(|level| level % 2)?.load()?, array![[1, 0, 1], [0, 1, 0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn map_elements<U: Element>(
        &self,
        change: impl Fn(ElementOf<Self>) -> U + Send + Sync + 'static,
    ) -> Plain<Self, U>
    where
        Arr<Self>: ArrayValue,
    {
        one(self, MapElements(Box::new(change)))
    }

    /// What `change` makes of blocks of the array, each of which keeps its shape.
    ///
    /// A block is cut along the dimensions of `margin`, with that many more elements on each side
    /// where the array has them, and holds all that is in view along the others.
    ///
    /// ```
    /// use patchframe::ndarray::{Array1, array};
    /// use patchframe::prelude::*;
    ///
    /// let pulse = Lazy::<u8, X>::from_array(array![0, 9, 0, 0]);
    /// let held = pulse.map_blocks(X(1), |block| {
    ///     Ok(Array1::from_shape_fn(block.len(), |at| block[at].max(block[at.saturating_sub(1)])))
    /// })?;
    /// assert_eq!(held.slice(X(2)..)?.load()?, array![9, 0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn map_blocks<A: Dims, U: Element>(
        &self,
        margin: A,
        change: impl Fn(
            ArrayView<'_, ElementOf<Self>, <DimsOf<Self> as Dims>::Rank>,
        ) -> Result<Loaded<U, DimsOf<Self>>>
        + Send
        + Sync
        + 'static,
    ) -> Plain<Self, U>
    where
        Arr<Self>: ArrayValue + Has<A>,
    {
        let step =
            |margins| erased(MapBlocks::<_, DimsOf<Self>, _> { margins, change: Box::new(change) });
        self.derive(vec![counts(margin, 0, "a margin").and_then(step)], Vec::new())
    }

    /// Gives one channel: the mean of all.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let stereo = Lazy::<f32, (Channel, Time)>::from_array(array![[1.0, 0.0], [0.0, 0.0]]);
    /// assert_eq!(stereo.mix_down()?.load()?, array![[0.5, 0.0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "mono")]
    fn mix_down(&self) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<(Channel, Time)>,
    {
        one(self, MixDown)
    }

    /// Gives this many samples a second, whatever each file's rate. Needs the feature `resample`.
    ///
    /// Equal durations give equal lengths, and a window is that part of the whole result.
    ///
    /// ```
    /// use patchframe::formats::Audio;
    /// use patchframe::ndarray::Array2;
    /// use patchframe::prelude::*;
    ///
    /// let sound = Audio::from_array_with_rate(Array2::ones((1, 16_000)), 16_000, Seconds)?;
    /// assert_eq!(sound.resample(8000)?.load()?.dim(), (1, 8000));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[cfg(feature = "resample")]
    fn resample(&self, hertz: u32) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, super::signal::Resample { hertz })
    }
}

impl<H: Holder> Steps for H {}
