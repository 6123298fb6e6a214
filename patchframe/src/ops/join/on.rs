//! What a join's closure returns: a condition, or another way to match rows.

use super::nearest_search::Direction;
use super::op::{Matching, Method};
use super::strategy::{Adapter, Strategy};
use crate::error::{Result, ensure};
use crate::expr::{Condition, Expr, Node, SameAxes, Selection, Window, arena};
use crate::ops::concat_columns::SameIndex;
use crate::ops::plan::JoinPlan;
use crate::schema::internal::Slot;
use crate::schema::{AnyValue, Column, Present, Propagate, Scalar, Schema, Side, Value, With};
use crate::time::{Date, Timestamp};
use crate::util::debug::opaque_debug;
use crate::util::sealed::Sealed;
use patchframe_derive::Schema;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

/// A way to match the rows of two datasets whose indexes are `A` and `B`. Sealed.
#[diagnostic::on_unimplemented(
    message = "a join needs a condition that is true or false for each pair, but this is `{Self}`",
    note = "compare the sides with `.eq(..)` or `.overlaps(..)`, or see `patchframe::join`"
)]
pub trait JoinOn<A, B>: Sealed {
    /// The plan that it gives between the sides `L` and `R`.
    type Plan<L: Side, R: Side>: Schema;
    #[doc(hidden)]
    fn matching(self) -> Result<Matching>;
}

#[diagnostic::do_not_recommend]
impl<C: Condition, A, B> JoinOn<A, B> for C {
    type Plan<L: Side, R: Side> = JoinPlan<L, R>;

    fn matching(self) -> Result<Matching> {
        On::<()>::new(Ok(Method::Conditions)).within(self).0
    }
}

/// A way to match rows, as the functions of this module give it.
#[must_use]
pub struct On<How>(Result<Matching>, PhantomData<*const How>);
opaque_debug!(On<How>);

impl<How> Sealed for On<How> {}

impl<How> On<How> {
    fn new(method: Result<Method>) -> Self {
        Self(method.map(|method| Matching { conditions: Vec::new(), method }), PhantomData)
    }

    fn change(self, change: impl FnOnce(&mut Matching) -> Result) -> Self {
        Self(self.0.and_then(|mut on| change(&mut on).map(|()| on)), PhantomData)
    }

    /// Looks only among the pairs for which `scope` holds, as in `a.station.eq(b.station)`.
    pub fn within(self, scope: impl Condition) -> Self {
        self.change(|on| per_row(arena::node(scope.test())?).map(|scope| on.conditions.push(scope)))
    }
}

fn per_row(node: Node) -> Result<Node> {
    ensure!(
        node.is_per_row(),
        InvalidArgument,
        "a join cannot use a list of values or an aggregate or window function; `extend` its side with it first"
    );
    Ok(node)
}

fn pair(left: Slot, right: Slot) -> Result<[Node; 2]> {
    Ok([per_row(arena::node(left)?)?, per_row(arena::node(right)?)?])
}

/// `T`, made an `Option` if either side of a plan may be missing.
type OfPair<L, R, T> = Propagate<<L as Side>::Ref, <<R as Side>::Ref as Value>::Null, T>;

macro_rules! plans {
    ($([$($generics:tt)*] $how:ty => $plan:ty;)*) => {$(
        impl<A, B, $($generics)*> JoinOn<A, B> for On<$how> {
            type Plan<L: Side, R: Side> = $plan;

            fn matching(self) -> Result<Matching> {
                self.0
            }
        }
    )*};
}
plans! {
    [] ByTest => JoinPlan<L, R>;
    [] ByOverlap => With<JoinPlan<L, R>, Intersection<OfPair<L, R, f64>>>;
    [T: Measurable] ByDistance<T> => With<JoinPlan<L, R>, Separation<OfPair<L, R, T::Distance>>>;
    [T: Measurable] ByRank<T> => With<JoinPlan<L, R>, Rank<OfPair<L, R, T>, OfPair<L, R, u32>>>;
    [T: Present] ByStrategy<T> => With<JoinPlan<L, R>, Score<OfPair<L, R, T>>>;
}

impl<A, B: SameIndex<A>> JoinOn<A, B> for On<ByLabel> {
    type Plan<L: Side, R: Side> = JoinPlan<L, R>;

    fn matching(self) -> Result<Matching> {
        self.0
    }
}

/// Marks the result of [`all_pairs`].
#[derive(Debug)]
pub enum ByTest {}
/// Marks the result of [`same_label`].
#[derive(Debug)]
pub enum ByLabel {}
/// Marks the result of [`overlap`].
#[derive(Debug)]
pub enum ByOverlap {}
/// Marks the result of [`nearest`].
#[derive(Debug)]
pub struct ByDistance<T>(PhantomData<T>);
/// Marks the result of [`top_k`].
#[derive(Debug)]
pub struct ByRank<T>(PhantomData<T>);
/// Marks the result of [`using`].
#[derive(Debug)]
pub struct ByStrategy<T>(PhantomData<T>);

/// What [`overlap`] adds to a plan.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Intersection<T: Value> {
    /// The product of the shared lengths, each in its own unit.
    pub overlap: T,
}

/// What [`nearest`] adds to a plan.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Separation<T: Value> {
    /// How far apart the keys are. It is never negative.
    pub distance: T,
}

/// What [`top_k`] adds to a plan.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Rank<T: Value, N: Value> {
    /// The pair's score.
    pub score: T,
    /// Its place among the left row's matches, counted from 1.
    pub rank: N,
}

/// What [`using`] adds to a plan.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Score<T: Value> {
    /// What the strategy recorded of the match.
    pub score: T,
}

/// A number or a time: a value that has an order and distances. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number or a time")]
pub trait Measurable: Scalar {
    /// `u64` for integers, `f64` for floats and `Duration` for times.
    type Distance: Present;
    #[doc(hidden)]
    const SEAL: crate::util::sealed::Seal;
}

macro_rules! measurable {
    ($($distance:ty: $($ty:ty),*;)*) => {$($(
        impl Measurable for $ty {
            type Distance = $distance;
            const SEAL: crate::util::sealed::Seal = crate::util::sealed::Seal(());
        }
    )*)*};
}
measurable! {
    u64: i8, i16, i32, i64, u8, u16, u32, u64;
    f64: half::f16, f32, f64;
    Duration: Date, Timestamp, Duration;
    AnyValue: AnyValue;
}

/// Matches on any condition, even one that must be tested on every pair of rows.
pub fn all_pairs(test: impl Condition) -> On<ByTest> {
    On::new(Ok(Method::AllPairs)).within(test)
}

/// Matches the rows that have the same index value, whatever their identities.
pub fn same_label() -> On<ByLabel> {
    On::new(Ok(Method::SameLabel))
}

/// Matches slices that overlap, as [`Expr::overlaps`] does, and records by how much.
///
/// ```
/// use patchframe::join::overlap;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Region { scene: u32, area: Slice<(Y, X)> }
///
/// let region = |area| Dataset::from_rows([Region { scene: 7, area }]);
/// let windows = region(Slice::new((Y(0)..Y(4), X(0)..X(4)))?)?;
/// let boxes = region(Slice::new((Y(2)..Y(9), X(3)..X(9)))?)?;
/// let plan = windows.join(&boxes, |w, b| overlap(w.area, b.area).within(w.scene.eq(b.scene)))?;
/// assert_eq!(plan.column(|p| p.overlap)?[0], 2.0);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn overlap<W: Window>(left: W, right: impl Window<Axes: SameAxes<W::Axes>>) -> On<ByOverlap> {
    On::new(pair(left.window(), right.window()).map(Method::Overlap))
}

/// Matches each left row with the one right row whose key is nearest. Neither side need be sorted.
///
/// A tie goes to the smaller key, then to the first row. Null and NaN keys match nothing.
///
/// ```
/// use patchframe::join::nearest;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Pick { at: f64 }
///
/// let picks = Dataset::from_rows([Pick { at: 5.0 }, Pick { at: 20.0 }])?;
/// let shots = Dataset::from_rows([Pick { at: 5.5 }, Pick { at: 3.0 }])?;
/// let plan = picks.left_join(&shots, |p, s| nearest(p.at, s.at).backward().tolerance(2.0))?;
/// assert_eq!(plan.column(|p| p.distance)?, [Some(2.0), None]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[doc(alias = "merge_asof", alias = "join_asof")]
pub fn nearest<T: Value<Present: Measurable>>(
    left: Expr<T>,
    right: Expr<impl Value<Present = T::Present>>,
) -> On<ByDistance<T::Present>> {
    let method = |keys| Method::Nearest { keys, direction: Direction::Either, tolerance: None };
    On::new(pair(left.0, right.0).map(method))
}

impl<T: Measurable> On<ByDistance<T>> {
    /// Looks only at right keys at or before the left one.
    pub fn backward(self) -> Self {
        self.looking(Direction::Backward)
    }

    /// Looks only at right keys at or after the left one.
    pub fn forward(self) -> Self {
        self.looking(Direction::Forward)
    }

    fn looking(self, toward: Direction) -> Self {
        self.change(|on| {
            if let Method::Nearest { direction, .. } = &mut on.method {
                *direction = toward;
            }
            Ok(())
        })
    }

    /// Looks no further than `distance`, inclusive. The join fails if that is negative or NaN.
    pub fn tolerance(self, distance: T::Distance) -> Self {
        self.change(|on| {
            if let Method::Nearest { tolerance, .. } = &mut on.method {
                *tolerance = Some(Column::of([distance])?);
            }
            Ok(())
        })
    }
}

/// Matches each left row with the `k` right rows of highest `score`, best first.
///
/// Ties keep the right rows' order, and null and NaN scores never rank. A score that reads both
/// sides is worked out for every pair that [`within`](On::within) lets through.
///
/// ```
/// use patchframe::join::top_k;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Call { pitch: f64 }
///
/// let calls = Dataset::from_rows([1.0, 4.0, 9.0].map(|pitch| Call { pitch }))?;
/// let plan = calls.tail(1)?.join(&calls, |a, b| top_k(2, (a.pitch - b.pitch).abs()).lowest())?;
/// assert_eq!(plan.column(|p| p.score)?.to_vec(), [0.0, 5.0]);
/// assert_eq!(plan.column(|p| p.rank)?.to_vec(), [1, 2]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn top_k<T: Value<Present: Measurable>>(k: usize, score: Expr<T>) -> On<ByRank<T::Present>> {
    let score = arena::node(score.0).and_then(per_row);
    On::new(score.map(|score| Method::TopK { score, k, lowest: false }))
}

impl<T> On<ByRank<T>> {
    /// Takes the lowest score as the best.
    pub fn lowest(self) -> Self {
        self.change(|on| {
            if let Method::TopK { lowest, .. } = &mut on.method {
                *lowest = true;
            }
            Ok(())
        })
    }
}

/// Matches by your own [`Strategy`], which is given these values of each side's rows.
pub fn using<T, A, B>(strategy: T, left: A, right: B) -> On<ByStrategy<T::Score>>
where
    T: Strategy,
    A: Selection<Loaded = T::Left>,
    B: Selection<Loaded = T::Right>,
{
    let strategy = Arc::new(Adapter { strategy, read_left: A::load, read_right: B::load });
    let checked = |nodes: Result<Vec<Node>>| nodes?.into_iter().map(per_row).collect::<Result<_>>();
    let values = checked(left.selected()).and_then(|left| Ok([left, checked(right.selected())?]));
    On::new(values.map(|values| Method::Own { values, strategy }))
}
