//! Rows made of two rows.

use super::cursor::{Cursor, RowReader, Slot};
use super::record::{Derived, OrNull, View};
use super::{Ref, RowId, Schema, Value};
use crate::error::Result;
use crate::names::{Both, Found, Nulled, Settle};

/// One half of a pair: a schema, or an `Option` of one after an outer join. Sealed.
///
/// A missing row is one whose every field is null.
pub trait Side: Derived + Sized + Send + Sync + 'static {
    /// The schema without its `Option`.
    type Schema: Schema;
    /// `Ref<Schema>`, or an `Option` of it.
    type Ref: Value;
    #[doc(hidden)]
    type SideView<V: View>: View;
    #[doc(hidden)]
    type SideNames;
    #[doc(hidden)]
    fn read_side(row: &mut RowReader<'_>) -> Result<Self>;
}

pub type SideFields<S, V> = <<S as Side>::Schema as Schema>::Fields<<S as Side>::SideView<V>>;

impl<S: Schema> Side for S {
    type Schema = S;
    type Ref = Ref<S>;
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
    type SideView<V: View> = OrNull<V>;
    type SideNames = Nulled<S::Names>;

    fn read_side(row: &mut RowReader<'_>) -> Result<Self> {
        row.take_optional()
    }
}

/// The items of a [`Schema`] whose closures see the handles of two [`Side`]s.
macro_rules! two_sides {
    ($left:ty, $right:ty, $make:expr) => {
        type Root = Self;
        type Fields<V: View> = (SideFields<$left, V>, SideFields<$right, V>);

        fn handles<V: View>(cursor: &mut Cursor<'_>) -> Self::Fields<V> {
            (<$left as Side>::Schema::handles(cursor), <$right as Side>::Schema::handles(cursor))
        }

        fn slots<V: View>(fields: Self::Fields<V>, out: &mut Vec<(&'static str, Slot)>) {
            <$left as Side>::Schema::slots(fields.0, out);
            <$right as Side>::Schema::slots(fields.1, out);
        }

        fn read(row: &mut RowReader<'_>) -> Result<Self> {
            let make: fn($left, $right) -> Self = $make;
            Ok(make(<$left>::read_side(row)?, <$right>::read_side(row)?))
        }
    };
}

impl<L, R> Derived for (L, R) {}
impl<L: Side, R: Side> Schema for (L, R) {
    type Index = RowId;
    type Names = Both<L::SideNames, R::SideNames>;
    two_sides!(L, R, |left, right| (left, right));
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
    two_sides!(S, P, Self);
}
