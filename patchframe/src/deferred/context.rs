//! A mutable cursor over immutable datasets.

use super::{Family, Operator};
use crate::dataset::{Dataset, Eager, Mode};
use crate::error::{Result, ensure};
use crate::expr::{Cols, Condition, Expr, GroupKey, Rules, Selection, SelfContained, SortKey};
use crate::expr::{FieldSet, Named};
use crate::schema::{Erased, Schema, Value};
use std::any::TypeId;
use std::fmt;
use std::ops::Deref;

/// The current form of a dataset, for code that works step by step.
///
/// Its own verbs are the unary ones, and each advances it. All else is reached through `Deref`:
/// a plan, a join or an aggregate is a new dataset beside the current one, and leaves it alone. So
/// does a verb that fails. Snapshots that were taken earlier never change.
///
/// ```
/// use patchframe::Context;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Event { start: f64, end: f64 }
///
/// let events = Dataset::from_rows([1.0, 0.5, 2.0].map(|end| Event { start: 0.0, end }))?;
/// let mut context = Context::new(events);
/// let before = context.snapshot();
///
/// context.filter(|c| c.end.ge(1.0))?.sort_by(|c| c.end.desc())?;
/// let plan = context.windows(|c| Seconds::between(c.start, c.end), Grid::new(Seconds(0.5)))?;
/// assert_eq!((before.len(), context.len(), plan.len()), (3, 2, 6));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct Context<S, M = Eager> {
    current: Dataset<S, M>,
}

/// Verbs that are those of [`Dataset`], and advance the context.
macro_rules! advancing {
    ($($verb:ident $(<$generic:ident: $bound:path>)? ($($argument:ident: $ty:ty),*);)*) => {$(
        #[doc = concat!("Advances by [`Dataset::", stringify!($verb), "`].")]
        ///
        /// # Errors
        /// As for that verb.
        pub fn $verb $(<$generic: $bound>)? (&mut self, $($argument: $ty),*) -> Result<&mut Self> {
            self.advance(|current| current.$verb($($argument),*))
        }
    )*};
}

impl<S: Schema, M: Mode> Context<S, M> {
    /// A cursor at `start`, which may be eager or deferred.
    pub fn new(start: Dataset<S, M>) -> Self {
        Self { current: start }
    }

    /// The current dataset, which later verbs leave as it is.
    pub fn snapshot(&self) -> Dataset<S, M> {
        self.current.clone()
    }

    /// Moves to `dataset`, such as an earlier snapshot, and gives the one that was current.
    pub fn adopt(&mut self, dataset: Dataset<S, M>) -> Dataset<S, M> {
        std::mem::replace(&mut self.current, dataset)
    }

    /// Moves to whatever `verbs` make of the current dataset.
    ///
    /// # Errors
    /// If they fail.
    pub fn advance(
        &mut self,
        verbs: impl FnOnce(&Dataset<S, M>) -> Result<Dataset<S, M>>,
    ) -> Result<&mut Self> {
        self.current = verbs(&self.current)?;
        Ok(self)
    }

    /// A context of another schema, at whatever `verbs` make of the current dataset.
    ///
    /// # Errors
    /// If they fail.
    pub fn branch<T: Schema>(
        &self,
        verbs: impl FnOnce(&Dataset<S, M>) -> Result<Dataset<T, M>>,
    ) -> Result<Context<T, M>> {
        verbs(&self.current).map(Context::new)
    }

    /// What `operator` makes of the current dataset. A unary operator advances the context, and a
    /// plan does not.
    ///
    /// # Errors
    /// If the operator fails, or is unary and gives another schema, which needs a
    /// [`branch`](Self::branch).
    pub fn apply<O: Operator<S>>(&mut self, operator: O) -> Result<Dataset<O::Output, M>> {
        let advances = operator.transitions().family() == Family::Unary;
        ensure!(
            !advances || TypeId::of::<O::Output>() == TypeId::of::<S>(),
            SchemaMismatch,
            "the operator `{}` changes the schema, so it cannot advance this context; `branch`",
            O::NAME
        );
        let result = self.current.apply(operator)?;
        if advances {
            self.current = Dataset::from_state(result.state.clone());
        }
        Ok(result)
    }

    advancing! {
        filter<C: Condition>(test: impl FnOnce(Cols<S>) -> C + SelfContained);
        sort_by<K: SortKey>(key: impl FnOnce(Cols<S>) -> K + SelfContained);
        distinct_by<K: GroupKey>(key: impl FnOnce(Cols<S>) -> K + SelfContained);
        distinct();
        drop_nulls();
        drop_nulls_in<F: Selection>(fields: impl FnOnce(Cols<S>) -> F + SelfContained);
        take(positions: impl IntoIterator<Item = usize>);
        head(rows: usize);
        tail(rows: usize);
        sample(rows: usize, seed: u64);
        assign<R: Rules>(rules: impl FnOnce(Cols<S>) -> R + SelfContained);
        couple<R: Rules>(rules: impl FnOnce(Cols<S>) -> R + SelfContained);
        consume<F: Selection>(fields: impl FnOnce(Cols<S>) -> F + SelfContained);
        materialize<F: Selection>(fields: impl FnOnce(Cols<S>) -> F + SelfContained);
        with_metadata(key: &str, value: impl Into<serde_json::Value>);
        with_provenance(record: crate::dataset::Provenance);
    }
}

impl<M: Mode> Context<Erased, M> {
    advancing! {
        keep(fields: impl FieldSet);
        drop(fields: impl FieldSet);
        rename(names: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>);
        set_index(name: &str);
        with_columns<N: IntoIterator<Item = Named>>(build: impl FnOnce(Cols<Erased>) -> N + SelfContained);
        add_column<T: Value>(name: &str, value: impl FnOnce(Cols<Erased>) -> Expr<T> + SelfContained);
    }
}

impl<S, M> Deref for Context<S, M> {
    type Target = Dataset<S, M>;

    fn deref(&self) -> &Dataset<S, M> {
        &self.current
    }
}

impl<S, M> Clone for Context<S, M> {
    fn clone(&self) -> Self {
        Self { current: self.current.clone() }
    }
}

impl<S, M> fmt::Debug for Context<S, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Context").field(&self.current).finish()
    }
}
