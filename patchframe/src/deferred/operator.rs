//! Verbs of your own.

use super::Transitions;
use super::applied::Applied;
use crate::dataset::{Dataset, Mode, State, UsableIn};
use crate::error::{Result, bail};
use crate::schema::internal::Layout;
use crate::schema::{Record, Schema, Signature};
use crate::source::Capability;
use crate::util::debug::opaque_debug;
use std::marker::PhantomData;
use std::sync::Arc;

/// A verb of your own. It is written once, on eager datasets, and works in every mode.
///
/// | `In` | `run` takes | Called by |
/// | --- | --- | --- |
/// | a schema `S` | `&Dataset<S>` | [`Dataset::apply`] |
/// | `()` | `&()` | [`Dataset::create`] |
/// | [`Two<L, R>`] | `&(Dataset<L>, Dataset<R>)` | [`Dataset::apply_with`] |
/// | [`Many<S>`] | `&Vec<Dataset<S>>` | [`Dataset::apply_all`] |
///
/// ```
/// use patchframe::deferred::{Effect, Operator, Transitions};
/// use patchframe::prelude::*;
/// use patchframe::source::Runtime;
///
/// #[derive(Schema)]
/// struct Tick { price: f64 }
///
/// struct Dearest(usize);
///
/// impl Operator<Tick> for Dearest {
///     const NAME: &str = "example.dearest";
///     type Capability = Runtime;
///     type Output = Tick;
///
///     fn transitions(&self) -> Transitions {
///         Transitions::unary().table(Effect::Drop)
///     }
///
///     fn run(&self, ticks: &Dataset<Tick>) -> Result<Dataset<Tick>> {
///         ticks.sort_by(|c| c.price.desc())?.head(self.0)
///     }
/// }
///
/// let ticks = Dataset::from_rows([2.0, 9.0, 7.0].map(|price| Tick { price }))?;
/// assert_eq!(ticks.apply(Dearest(1))?.row(0)?.price, 9.0);
/// assert_eq!(ticks.defer().apply(Dearest(2))?.collect()?.len(), 2);
/// patchframe::testing::assert_operator_contract(Dearest(2), &ticks);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not an operator over `{In}`")]
pub trait Operator<In: Inputs>: Sized + Send + Sync + 'static {
    /// Identifies this operator in saved chains.
    const NAME: &'static str;
    /// [`Portable`](crate::source::Portable) if chains that use it can be saved, and otherwise
    /// [`Runtime`](crate::source::Runtime).
    type Capability: Capability<Self>;
    /// The rows that it gives.
    type Output: Schema;

    /// What it does to each part of a dataset. By default: what its family does, going by how many
    /// datasets it takes.
    fn transitions(&self) -> Transitions {
        In::TRANSITIONS
    }

    /// Does the work. It must give the same rows each time that it is given the same rows.
    ///
    /// # Errors
    /// An error of yours fails the verb.
    fn run(&self, input: &In::Datasets) -> Result<Dataset<Self::Output>>;

    /// Shows the fields of the result when the operator is recorded. The inputs have no rows.
    ///
    /// Write it if [`run`](Self::run) needs rows, or is costly without them. It is never called
    /// for an operator that takes no dataset.
    ///
    /// # Errors
    /// An error of yours fails the verb as it is recorded.
    fn rehearse(&self, empty: &In::Datasets) -> Result<Dataset<Self::Output>> {
        self.run(empty)
    }
}

/// What an [`Operator`] takes: a schema, `()`, [`Two`] or [`Many`]. Sealed.
#[diagnostic::on_unimplemented(
    message = "an operator cannot take `{Self}`",
    note = "give a schema, `()`, `Two<Left, Right>` or `Many<Schema>`"
)]
pub trait Inputs: 'static {
    /// What [`Operator::run`] is given.
    type Datasets: Datasets<Inputs = Self>;
    #[doc(hidden)]
    const TRANSITIONS: Transitions;
}

/// The datasets that an [`Operator`] is given. Sealed.
#[diagnostic::on_unimplemented(
    message = "an operator cannot be given `{Self}`",
    note = "give an eager dataset, a pair or a `Vec` of them, or `()`"
)]
pub trait Datasets: Sized {
    /// Their schemas.
    type Inputs: Inputs<Datasets = Self>;

    #[doc(hidden)]
    fn states(&self) -> Vec<&State>;
    /// Unless they are `trusted`, their fields are checked.
    #[doc(hidden)]
    fn from_states(states: &[State], trusted: bool) -> Result<Self>;
}

/// The input of an [`Operator`] that takes two datasets.
pub struct Two<L, R>(PhantomData<fn() -> (L, R)>);
opaque_debug!(Two<L, R>);

/// The input of an [`Operator`] that takes one or more datasets of `S`.
pub struct Many<S>(PhantomData<fn() -> S>);
opaque_debug!(Many<S>);

fn typed<S: Schema>(state: &State, trusted: bool) -> Result<Dataset<S>> {
    if trusted { Ok(Dataset::from_state(state.clone())) } else { Dataset::checked(state.clone()) }
}

fn wrong_count<T>(states: &[State]) -> Result<T> {
    bail!(SchemaMismatch, "the operator cannot take {} datasets", states.len())
}

#[diagnostic::do_not_recommend]
impl<S: Schema> Inputs for S {
    type Datasets = Dataset<S>;
    const TRANSITIONS: Transitions = Transitions::unary();
}

impl<S: Schema> Datasets for Dataset<S> {
    type Inputs = S;

    fn states(&self) -> Vec<&State> {
        vec![&self.state]
    }

    fn from_states(states: &[State], trusted: bool) -> Result<Self> {
        let [only] = states else { return wrong_count(states) };
        typed(only, trusted)
    }
}

impl Inputs for () {
    type Datasets = ();
    const TRANSITIONS: Transitions = Transitions::creation();
}

impl Datasets for () {
    type Inputs = ();

    fn states(&self) -> Vec<&State> {
        Vec::new()
    }

    fn from_states(states: &[State], _: bool) -> Result {
        if states.is_empty() { Ok(()) } else { wrong_count(states) }
    }
}

impl<L: Schema, R: Schema> Inputs for Two<L, R> {
    type Datasets = (Dataset<L>, Dataset<R>);
    const TRANSITIONS: Transitions = Transitions::composition();
}

impl<L: Schema, R: Schema> Datasets for (Dataset<L>, Dataset<R>) {
    type Inputs = Two<L, R>;

    fn states(&self) -> Vec<&State> {
        vec![&self.0.state, &self.1.state]
    }

    fn from_states(states: &[State], trusted: bool) -> Result<Self> {
        let [left, right] = states else { return wrong_count(states) };
        Ok((typed(left, trusted)?, typed(right, trusted)?))
    }
}

impl<S: Schema> Inputs for Many<S> {
    type Datasets = Vec<Dataset<S>>;
    const TRANSITIONS: Transitions = Transitions::composition();
}

impl<S: Schema> Datasets for Vec<Dataset<S>> {
    type Inputs = Many<S>;

    fn states(&self) -> Vec<&State> {
        self.iter().map(|dataset| &dataset.state).collect()
    }

    fn from_states(states: &[State], trusted: bool) -> Result<Self> {
        if states.is_empty() {
            return wrong_count(states);
        }
        states.iter().map(|state| typed(state, trusted)).collect()
    }
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Runs or records an [`Operator`] on this dataset.
    ///
    /// # Errors
    /// If the operator fails, or a part that it does not declare cannot pass through.
    pub fn apply<O: Operator<S>>(&self, operator: O) -> Result<Dataset<O::Output, M>> {
        self.derive(Applied::<O, S>::new(operator, None), &[])
    }

    /// Like [`apply`](Self::apply), on this dataset and `right`.
    ///
    /// # Errors
    /// As for `apply`.
    pub fn apply_with<R: Schema, O: Operator<Two<S, R>>>(
        &self,
        right: &Dataset<R, impl UsableIn<M>>,
        operator: O,
    ) -> Result<Dataset<O::Output, M>> {
        self.derive(Applied::<O, Two<S, R>>::new(operator, None), &[&right.state])
    }

    /// Like [`apply`](Self::apply), on this dataset and then `others`.
    ///
    /// # Errors
    /// As for `apply`.
    pub fn apply_all<'a, N: UsableIn<M>, O: Operator<Many<S>>>(
        &self,
        others: impl IntoIterator<Item = &'a Dataset<S, N>>,
        operator: O,
    ) -> Result<Dataset<O::Output, M>> {
        let others: Vec<_> = others.into_iter().map(|other| &other.state).collect();
        self.derive(Applied::<O, Many<S>>::new(operator, None), &others)
    }
}

impl<S: Record, M: Mode> Dataset<S, M> {
    /// The rows that an [`Operator`] makes from no dataset. `Deferred::create` only records it.
    ///
    /// # Errors
    /// If the operator fails.
    pub fn create<O: Operator<(), Output = S>>(operator: O) -> Result<Self> {
        let Layout { mut fields, index, .. } = Layout::of::<S>()?;
        fields.iter_mut().take(1).for_each(|first| first.starts_part = true);
        let op = Applied::<O, ()>::new(operator, Some(Signature { fields, index }));
        State::derive(Arc::new(op), &[], M::DEFERS).map(Self::from_state)
    }
}
