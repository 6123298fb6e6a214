//! The verbs. Each is one untyped operation, behind a typed method of [`Dataset`](crate::Dataset).

pub(crate) mod aggregate;
pub(crate) mod annotate;
pub mod collision;
pub(crate) mod concat_columns;
pub(crate) mod concat_rows;
pub(crate) mod couple;
pub(crate) mod erased;
pub(crate) mod explode;
mod gaps;
pub(crate) mod gathered;
mod grouped;
pub mod join;
mod make_plan;
pub(crate) mod merge;
mod named;
mod pairing;
pub(crate) mod pivot_longer;
pub(crate) mod pivot_wider;
pub(crate) mod plan;
pub(crate) mod project;
pub(crate) mod references;
pub(crate) mod rows;
pub(crate) mod settle;
pub(crate) mod split;
mod split_overlap;
mod tidy;
mod widen;
pub(crate) mod windows;

pub use aggregate::Grouped;
pub use gaps::Flaw;
pub use merge::MergePlan;
pub use pivot_wider::Cells;
pub use plan::{JoinPlan, PlanFor, RowPlan, WindowPlan};
pub use references::RefTo;
pub use tidy::Counted;
pub use windows::{Cut, Extent, Grid, Parent, Pieces, Refined, Size};
