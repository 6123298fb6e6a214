#![doc = include_str!("collision.md")]

use super::settle::{Resolution, SettleNames};
use crate::dataset::{Dataset, Mode};
use crate::error::Result;
use crate::schema::internal::end_of;
use crate::schema::{Aligned, Filled, Record, Schema, Settled, Side, Value, With};
use crate::util::names::{Found, Settle};
use crate::util::sealed::{Seal, Sealed};

/// The left side of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Left;
/// The right side of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Right;

/// Takes this side's field whole. The two types may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keep<S>(pub S);

/// Takes this side's field, and fills its nulls from the other side. Two unequal values in a row
/// are an error. The result is an `Option` only if both fields are.
#[doc(alias = "update_missing")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coalesce<S>(pub S);

impl<S> Coalesce<S> {
    /// Keeps this side's value where the two are unequal.
    pub fn keep_chosen(self) -> KeepChosen<S> {
        KeepChosen(self.0)
    }
}

/// What [`Coalesce::keep_chosen`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeepChosen<S>(S);

/// Puts a prefix before the shared names of this side. The other side keeps the plain names, and
/// the new ones can be used after [`erase`](Dataset::erase).
#[doc(alias = "rename")]
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prefix<S>(S, String);

impl<S> Prefix<S> {
    /// With `Prefix::new(Right, "venue_")`, the right side's `fee` becomes `venue_fee`.
    pub fn new(side: S, prefix: impl Into<String>) -> Self {
        Self(side, prefix.into())
    }
}

/// [`Keep`], [`Coalesce`], [`KeepChosen`] or [`Prefix`], of [`Left`] or [`Right`]. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a collision policy",
    note = "write `Keep(Left)`, `Coalesce(Right)` or `Prefix::new(Right, \"..\")`"
)]
pub trait Policy: Sealed + Send + 'static {
    /// What is done, and whether the right side keeps the name.
    #[doc(hidden)]
    fn resolution(self) -> (Resolution, bool);
}

macro_rules! policies {
    ($($policy:ident $left_gives_right:literal $resolution:expr;)*) => {$(
        impl<S> Sealed for $policy<S> {}
        policies!(@side $policy Left $left_gives_right, $resolution);
        policies!(@side $policy Right !$left_gives_right, $resolution);
    )*};
    (@side $policy:ident $side:ident $right_wins:expr, $resolution:expr) => {
        impl Policy for $policy<$side> {
            fn resolution(self) -> (Resolution, bool) {
                let resolution: fn(Self) -> Resolution = $resolution;
                (resolution(self), $right_wins)
            }
        }
    };
}
policies! {
    Keep false |_| Resolution::Keep;
    Coalesce false |_| Resolution::Fill { must_agree: true };
    KeepChosen false |_| Resolution::Fill { must_agree: false };
    Prefix true |policy| Resolution::Prefix(policy.1);
}

#[diagnostic::on_unimplemented(message = "cannot combine a `{Self}` column with a `{T}` column")]
#[doc(hidden)]
pub trait SameType<T> {}
impl<T> SameType<T> for T {}

impl<L, R> Settle<L, R> for Keep<Left> {
    type Out = Found<L>;
}
impl<L, R> Settle<L, R> for Keep<Right> {
    type Out = Found<R>;
}
impl<L, R> Settle<L, R> for Prefix<Left> {
    type Out = Found<R>;
}
impl<L, R> Settle<L, R> for Prefix<Right> {
    type Out = Found<L>;
}
impl<L: Value<Present: SameType<R::Present>>, R: Value, S> Settle<L, R> for Coalesce<S> {
    type Out = Found<Filled<L, R::Null, L::Present>>;
}
impl<L: Value<Present: SameType<R::Present>>, R: Value, S> Settle<L, R> for KeepChosen<S> {
    type Out = Found<Filled<L, R::Null, L::Present>>;
}

/// The rows that [`merge`](Dataset::merge) and [`concat_columns`](Dataset::concat_columns) give:
/// two sides, and perhaps further fields. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pair whose names can still collide",
    note = "`on_collision` follows `merge` or `concat_columns`, once"
)]
pub trait Paired: Schema {
    /// The same rows, with their shared names settled by `P`.
    type Settled<P: Policy>: Schema;
    #[doc(hidden)]
    type Sides: Schema;
    #[doc(hidden)]
    type Left: Schema;
    #[doc(hidden)]
    const SEAL: Seal;
}

impl<L: Side, R: Side> Paired for (L, R) {
    type Settled<P: Policy> = Settled<L, R, P>;
    type Sides = Self;
    type Left = L::Schema;
    const SEAL: Seal = Seal(());
}

impl<L: Side, R: Side> Paired for Aligned<L, R> {
    type Settled<P: Policy> = Settled<L, R, P, Self::Index>;
    type Sides = Self;
    type Left = L::Schema;
    const SEAL: Seal = Seal(());
}

impl<S: Paired, T: Record> Paired for With<S, T> {
    type Settled<P: Policy> = With<S::Settled<P>, T>;
    type Sides = S::Sides;
    type Left = S::Left;
    const SEAL: Seal = Seal(());
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Settles the names that both sides have, so that [`select`](Self::select) and
    /// [`erase`](Self::erase) can use them.
    ///
    /// A key that the join matched under one name becomes one field under every policy, and takes
    /// its value from whichever side is there.
    ///
    /// ```
    /// use patchframe::collision::{Coalesce, Left};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Measured { gain: Option<f32> }
    /// #[derive(Schema)]
    /// struct Gain { gain: f32 }
    ///
    /// let measured = Dataset::from_rows([Some(1.0), None].map(|gain| Measured { gain }))?;
    /// let nominal = Dataset::from_rows([9.0, 2.0].map(|gain| Gain { gain }))?;
    /// let both = measured.concat_columns(&nominal)?;
    /// assert!(both.on_collision(Coalesce(Left)).is_err());
    ///
    /// let gains = both.on_collision(Coalesce(Left).keep_chosen())?.select::<Gain>()?;
    /// assert_eq!(gains.column(|c| c.gain)?.to_vec(), [1.0, 2.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If fields to coalesce disagree in a row or in type, or a prefixed name is taken.
    pub fn on_collision<P: Policy>(&self, policy: P) -> Result<Dataset<S::Settled<P>, M>>
    where
        S: Paired,
    {
        let (split, end) =
            (end_of::<S::Left>(self.fields(), 0), end_of::<S::Sides>(self.fields(), 0));
        let (resolution, right_wins) = policy.resolution();
        let [winners, losers] =
            if right_wins { [split..end, 0..split] } else { [0..split, split..end] };
        self.derive(SettleNames { winners, losers, resolution }, &[])
    }

    /// These rows, with the keys that a join matched under one name made into one field.
    pub(super) fn with_one_of_each_key(&self) -> Result<Self> {
        if !self.fields().iter().any(|field| field.is_join_key) {
            return Ok(self.clone());
        }
        self.derive(SettleNames { winners: 0..0, losers: 0..0, resolution: Resolution::Keep }, &[])
    }
}
