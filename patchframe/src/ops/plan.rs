//! Plans: ordinary datasets whose rows point at other datasets' rows.

use crate::dims::{Axes, Slice};
use crate::expr::Contains;
use crate::schema::{Ref, Schema, Side};
use crate::util::debug::clone_and_debug;
use crate::util::sealed::Seal;
use patchframe_derive::Schema;

/// Which rows match. An `Option` side is one that may have no match.
#[derive(Schema)]
pub struct JoinPlan<L: Side, R: Side> {
    /// The row on the left.
    pub left: L::Ref,
    /// The row on the right.
    pub right: R::Ref,
}
clone_and_debug!(JoinPlan<L: Side, R: Side> { left: L::Ref, right: R::Ref });

/// Which windows to cut from which rows.
#[derive(Schema)]
pub struct WindowPlan<S: Schema, A: Axes> {
    /// The row to cut.
    pub source: Ref<S>,
    /// Where, in the item's coordinates.
    pub window: Slice<A>,
}
clone_and_debug!(WindowPlan<S: Schema, A: Axes> { source: Ref<S>, window: Slice<A> });

/// The least that a plan needs. Any schema with this field can be exploded.
#[derive(Schema)]
pub struct RowPlan<S: Schema> {
    /// The row to repeat.
    pub source: Ref<S>,
}
clone_and_debug!(RowPlan<S: Schema> { source: Ref<S> });

/// The field in which a plan names the rows that it picks.
pub const SOURCE: &str = "source";
/// The field in which a window plan holds its windows.
pub const WINDOW: &str = "window";
/// The fields in which a join plan names its rows.
pub const JOIN_SIDES: [&str; 2] = ["left", "right"];
/// Where a join plan's metadata lists the equality keys that have one name on both sides.
pub const JOIN_KEYS: &str = "patchframe.join_keys";

/// A plan that [`explode`](crate::Dataset::explode) can apply to `S`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plan over `{S}`",
    note = "a plan over `{S}` has a field `source: Ref<{S}>`"
)]
pub trait PlanFor<S>: Schema {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<S: Schema, P: Contains<RowPlan<S>>> PlanFor<S> for P {
    const SEAL: Seal = Seal(());
}
