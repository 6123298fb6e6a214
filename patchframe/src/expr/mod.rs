#![doc = include_str!("README.md")]

mod aggregate;
pub(crate) mod arena;
mod arrays;
mod computed;
mod convert;
mod describe;
pub(crate) mod eval;
mod func;
mod function;
mod handles;
mod maths;
mod named;
mod nested;
mod node;
pub(crate) mod open;
mod operand;
mod operators;
mod restriction;
mod rule;
mod scalar;
mod selection;
mod selector;
mod sequence;
mod slices;
mod temporal;
mod text;
mod windows;

pub use aggregate::count;
pub use arrays::LazyValue;
#[doc(hidden)]
pub use arrays::declare_uncut;
pub(crate) use computed::{Computed, Origin, Verbs};
pub use convert::Castable;
pub(crate) use func::{Aggregate, Arithmetic, Comparison, Func};
pub use function::{Arguments, Function};
#[doc(hidden)]
pub use handles::list_slots;
pub(crate) use handles::with_cols;
pub use handles::{Aggs, Cols, Contains, Handles, Lacks, SelfContained};
pub use named::Named;
pub(crate) use named::NamedNode;
pub(crate) use node::Node;
pub use open::PathValue;
pub use operand::{Condition, Operand};
pub(crate) use restriction::Restriction;
pub use rule::{Assignable, Rule, Rules};
pub use scalar::{When, column, if_else, lit, null, when};
pub use selection::{GroupKey, Order, Selection, SortKey};
pub use selector::{FieldSet, Selector};
pub use sequence::Sequence;
pub(crate) use slices::SameAxes;
pub use slices::{Between, Window};
pub use temporal::{Step, Temporal, Zoned};
pub use windows::{dense_rank, rank, row_number};

use crate::schema::internal::Slot;
use crate::util::debug::opaque_debug;
use crate::util::sealed::Sealed;
use std::marker::PhantomData;

/// One `T` for each row: a field's handle, or something computed from handles.
///
/// It points into an arena that lives exactly as long as the verb's closure runs. So it is `Copy`,
/// nothing outlives the verb, and rustc refuses a closure that captures one from another verb.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Tick { price: f64, size: u32, fee: Option<f64> }
///
/// let ticks = Dataset::from_rows([Tick { price: 2.0, size: 3, fee: None }])?;
/// let cost = ticks.column(|c| c.price * c.size.cast::<f64>() + c.fee.or(0.5))?;
/// assert_eq!(cost[0], 6.5);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct Expr<T, L = PerRow>(pub(crate) Slot, PhantomData<*const (T, L)>);
opaque_debug!(Expr<T, L>);

/// One `T` for each group.
pub type Agg<T> = Expr<T, PerGroup>;

impl<T, L> Expr<T, L> {
    pub(crate) fn at(slot: Slot) -> Self {
        Self(slot, PhantomData)
    }

    pub(crate) fn call(func: Func, inputs: &[Slot]) -> Self {
        Self::at(arena::call(Ok(func), inputs))
    }

    /// `func` of this expression alone.
    pub(crate) fn then<U, M>(self, func: Func) -> Expr<U, M> {
        Expr::call(func, &[self.0])
    }
}

/// Whether an expression yields a value [`PerRow`] or [`PerGroup`]. Sealed.
pub trait Level: Sealed + 'static {}

/// The level of ordinary expressions.
#[derive(Debug)]
pub enum PerRow {}
/// The level of aggregates.
#[derive(Debug)]
pub enum PerGroup {}

impl Sealed for PerRow {}
impl Sealed for PerGroup {}
impl Level for PerRow {}
impl Level for PerGroup {}

impl<T, L> Sealed for Expr<T, L> {}
impl<T, L> Copy for Expr<T, L> {}
impl<T, L> Clone for Expr<T, L> {
    fn clone(&self) -> Self {
        *self
    }
}
