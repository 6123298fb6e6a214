#![doc = include_str!("README.md")]

mod access;
mod array_headers;
mod binding;
pub(crate) mod cell;
mod coupling;
mod create;
mod frame;
mod grids;
pub(crate) mod index;
mod inspect;
mod mode;
mod op;
mod preview;
mod program;
mod provenance;
mod step;
mod windowing;

pub use access::Values;
pub(crate) use binding::Bound;
pub use coupling::CouplingInfo;
pub(crate) use coupling::{Coupling, Couplings};
pub(crate) use frame::Frame;
pub(crate) use index::{Built, Index, IndexKeys, Lookup};
pub use mode::{Defer, Eager, Mode, UsableIn};
pub(crate) use op::{Op, Recordable, check_positions};
pub(crate) use program::{Call, Input, Program};
pub use provenance::Provenance;
pub(crate) use step::State;

use crate::error::Result;
use crate::schema::Schema;
use std::marker::PhantomData;

/// An immutable table of `S`, with its couplings, its sources and the identity of its index.
/// Cheap to clone.
///
/// Every verb returns a new dataset, and none reads an array unless it says so.
///
/// ```
/// use patchframe::ndarray::{Array1, array};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Trace {
///     #[patchframe(index)]
///     name: String,
///     samples: Lazy<i32, Time>,
/// }
///
/// let samples = Lazy::from_array(Array1::from_iter(0..10));
/// let traces = Dataset::from_rows([Trace { name: "a".into(), samples }])?;
///
/// let patches = traces.cut(|c| c.samples, Grid::new(Time(4)))?;
/// assert_eq!(patches.column(|c| c.samples)?, array![[0, 1, 2, 3], [4, 5, 6, 7]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[must_use]
pub struct Dataset<S, M = Eager> {
    pub(crate) state: State,
    types: PhantomData<fn() -> (S, M)>,
}

/// A chain of verbs that has been checked, and has not run yet.
pub type Deferred<S> = Dataset<S, Defer>;

impl<S, M> Dataset<S, M> {
    pub(crate) fn from_state(state: State) -> Self {
        Self { state, types: PhantomData }
    }

    /// The rows or, if deferred, a frame of no rows with the fields that they will have.
    pub(crate) fn frame(&self) -> &Frame {
        &self.state.frame
    }
}

impl<S: Schema, M> Dataset<S, M> {
    /// Gives a type to rows that come from a file or a cell.
    pub(crate) fn checked(state: State) -> Result<Self> {
        for (at, kind) in state.frame.signature().check::<S>()? {
            state.frame.check_arrays(at, &kind)?;
        }
        Ok(Self::from_state(state))
    }
}

impl<S> Dataset<S> {
    pub(crate) fn from_frame(frame: Frame) -> Self {
        Self::from_state(State::of(frame.into()))
    }
}

impl<S, M> Clone for Dataset<S, M> {
    fn clone(&self) -> Self {
        Self::from_state(self.state.clone())
    }
}
