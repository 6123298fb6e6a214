//! The verbs. Each is one untyped operation, behind a typed method of [`Dataset`](crate::Dataset).

mod aggregate;
mod annotate;
pub mod collision;
mod concat_columns;
mod concat_rows;
mod couple;
mod erased;
mod explode;
mod gaps;
pub mod join;
mod make_plan;
mod merge;
mod pairing;
mod plan;
mod project;
mod references;
mod rows;
mod settle;
pub(crate) mod split;
mod widen;
mod windows;

pub use aggregate::Grouped;
pub use gaps::Flaw;
pub use merge::MergePlan;
pub use plan::{JoinPlan, PlanFor, RowPlan, WindowPlan};
pub use references::RefTo;
pub use windows::{Extent, Grid, Parent, Pieces, Refined};
