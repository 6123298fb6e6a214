//! Rows made of two rows.

use super::cursor::{Cursor, RowReader, Slots};
use super::record::{Derived, OrNull, View};
use super::{Ref, RowId, Schema, Value};
use crate::error::Result;
use crate::util::names::{Both, Found, Nulled, Settle};
use std::marker::PhantomData;

/// One half of a pair: a schema, or an `Option` of one after an outer join. Sealed.
///
/// A missing row is one whose every field is null.
pub trait Side: Derived + Sized + Send + Sync + 'static {
    /// The schema without its `Option`.
    type Schema: Schema;
    /// `Ref<Schema>`, or an `Option` of it.
    type Ref: Value;
    /// `T`, in an `Option` if this is one.
    #[doc(hidden)]
    type Like<T: Schema>: Side;
    #[doc(hidden)]
    type SideView<V: View>: View;
    #[doc(hidden)]
    type SideNames;
    #[doc(hidden)]
    fn read_side(row: &mut RowReader<'_>) -> Result<Self>;
    /// Reads a side some of whose fields the other side may have filled.
    #[doc(hidden)]
    fn read_filled(row: &mut RowReader<'_>) -> Result<Self> {
        Self::read_side(row)
    }
}

pub type SideFields<S, V> = <<S as Side>::Schema as Schema>::Fields<<S as Side>::SideView<V>>;

impl<S: Schema> Side for S {
    type Schema = S;
    type Ref = Ref<S>;
    type Like<T: Schema> = T;
    type SideView<V: View> = V;
    type SideNames = S::Names;

    fn read_side(row: &mut RowReader<'_>) -> Result<Self> {
        S::read(row)
    }
}

impl<S> Derived for Option<S> {}
impl<S: Schema> Side for Option<S> {
    type Schema = S;
    type Ref = Option<Ref<S>>;
    type Like<T: Schema> = Option<T>;
    type SideView<V: View> = OrNull<V>;
    type SideNames = Nulled<S::Names>;

    fn read_side(row: &mut RowReader<'_>) -> Result<Self> {
        row.take_optional()
    }

    fn read_filled(row: &mut RowReader<'_>) -> Result<Self> {
        row.take_complete()
    }
}

/// The items of a [`Schema`] whose closures see the handles of two [`Side`]s.
macro_rules! two_sides {
    ($left:ty, $right:ty, $read:ident, $make:expr) => {
        type Root = Self;
        type Fields<V: View> = (SideFields<$left, V>, SideFields<$right, V>);

        fn handles<V: View>(cursor: &mut Cursor<'_>) -> Self::Fields<V> {
            (<$left as Side>::Schema::handles(cursor), <$right as Side>::Schema::handles(cursor))
        }

        fn slots<V: View>(fields: Self::Fields<V>, out: &mut Slots) {
            <$left as Side>::Schema::slots(fields.0, out);
            <$right as Side>::Schema::slots(fields.1, out);
        }

        fn read(row: &mut RowReader<'_>) -> Result<Self> {
            let make: fn($left, $right) -> Self = $make;
            Ok(make(<$left>::$read(row)?, <$right>::$read(row)?))
        }
    };
}

impl<L, R> Derived for (L, R) {}
impl<L: Side, R: Side> Schema for (L, R) {
    type Index = RowId;
    type Names = Both<L::SideNames, R::SideNames>;
    two_sides!(L, R, read_side, |left, right| (left, right));
}

/// A row of `S` beside the row of the plan `P` that picked it, as `explode` gives.
///
/// Closures see a pair of handles. The index is the plan's, and a name that both have is the plan's.
#[derive(Clone, Debug, PartialEq)]
pub struct Exploded<S, P>(pub S, pub P);

pub struct PlanWins;

impl<L, R> Settle<L, R> for PlanWins {
    type Out = Found<R>;
}

impl<S, P> Derived for Exploded<S, P> {}
impl<S: Schema, P: Schema> Schema for Exploded<S, P> {
    type Index = P::Index;
    type Names = Both<S::Names, P::Names, PlanWins>;
    two_sides!(S, P, read_side, Self);
}

/// Two rows with the same index value, as `concat_columns` gives. Closures see a pair of handles,
/// and the index is that of the left side.
#[derive(Clone, Debug, PartialEq)]
pub struct Aligned<L, R>(pub L, pub R);

impl<L, R> Derived for Aligned<L, R> {}
impl<L: Side, R: Side> Schema for Aligned<L, R> {
    type Index = <L::Schema as Schema>::Index;
    type Names = Both<L::SideNames, R::SideNames>;
    two_sides!(L, R, read_filled, Self);
}

/// A pair indexed by `I` whose shared names the policy `P` has settled, as `on_collision` gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Settled<L, R, P, I = RowId>(pub L, pub R, PhantomData<fn() -> (P, I)>);

impl<L, R, P, I> Derived for Settled<L, R, P, I> {}
impl<L: Side, R: Side, P: 'static, I: super::Key> Schema for Settled<L, R, P, I> {
    type Index = I;
    type Names = Both<L::SideNames, R::SideNames, P>;
    two_sides!(L, R, read_filled, |left, right| Self(left, right, PhantomData));
}
