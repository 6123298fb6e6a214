//! The verbs. Each is one untyped operation, behind a typed method of [`Dataset`](crate::Dataset).

mod aggregate;
mod annotate;
mod couple;
mod erased;
mod explode;
mod plan;
mod project;
mod rows;
mod windows;

pub use aggregate::Grouped;
pub use plan::{JoinPlan, PlanFor, RowPlan, WindowPlan};
pub use windows::{Extent, Grid};
