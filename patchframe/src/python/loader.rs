//! The part of Python's `Loader` that waits for batches. `glue/loader.py` counts the epochs.

use super::dlpack::Home;
use super::faults::{SIGNAL_INTERVAL, catching, detached, exception};
use super::form::Form;
use super::runtime::runtime;
use super::values::{Handover, Object, ToPython, parts};
use crate::bridge::{AnyBatch, NamedBatch};
use crate::error::{Error, Result, error};
use crate::loader::{Batches, Checkpoint, Epoch};
use pyo3::prelude::*;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};

/// A batch that can go to Python. Return `Batches<impl PythonBatch>`, and its type need not be
/// spelt out.
pub trait PythonBatch: NamedBatch + ToPython {}

impl<B: NamedBatch + ToPython> PythonBatch for B {}

impl<B: PythonBatch> ToPython for Batches<B> {
    fn form() -> Form {
        Form::Loader(B::form().into())
    }

    fn hand_over(self) -> Handover {
        Loader { batches: self.map(|batch| Ok(batch.into())), form: B::form().into() }.hand_over()
    }
}

#[pyclass(frozen)]
struct Loader {
    batches: Batches<AnyBatch>,
    form: Arc<Form>,
}

impl Loader {
    fn hand_over(self) -> Handover {
        let count = self.batches.batch_count();
        Handover::new(|tensor| {
            let py = tensor.py();
            let count = count.map_err(|error| exception(py, &error))?;
            let (form, ranks) = (self.form.describe(py)?, self.batches.setup.order.ranks);
            runtime(py)?.call_method1("Loader", (self, form, count, ranks, tensor))
        })
    }
}

#[pymethods]
impl Loader {
    fn start(&self, epoch: u64, first: usize) -> Pass {
        let (setup, mut leaves) = (&self.batches.setup, Vec::new());
        self.form.leaves(&mut leaves);
        let most = setup.spare_batches().saturating_mul(leaves.len());
        Pass {
            epoch: Epoch::start(&self.batches, epoch, first).into(),
            form: Arc::clone(&self.form),
            home: Home(Arc::downgrade(&setup.buffers), most),
        }
    }

    /// As JSON.
    fn checkpoint(&self, py: Python<'_>, epoch: u64, batches: usize) -> PyResult<String> {
        let checkpoint = || Checkpoint::new(&self.batches.setup, epoch, batches);
        detached(py, || serde_json::to_string(&checkpoint()).map_err(Error::other))
    }

    /// The loader that goes on with a checkpoint's epoch, that epoch, and its batches so far.
    fn resume(&self, py: Python<'_>, json: &str) -> PyResult<(Self, u64, usize)> {
        detached(py, || {
            let saved: Checkpoint = serde_json::from_str(json).map_err(|cause| {
                error!(InvalidArgument, "this is not what a loader's `state_dict` gave: {cause}")
            })?;
            let (batches, form) = (self.batches.in_order_of(&saved)?, Arc::clone(&self.form));
            Ok((Self { batches, form }, saved.epoch(), saved.batches()))
        })
    }

    fn skipped<'py>(&self, tensor: Bound<'py, PyAny>) -> Object<'py> {
        let skipped = self.batches.skipped().map_err(|error| exception(tensor.py(), &error))?;
        skipped.hand_over().finish(&tensor)
    }
}

/// Its lock is held only with the GIL, so no fork finds it taken.
#[pyclass(frozen)]
struct Pass {
    epoch: Mutex<Epoch<AnyBatch>>,
    form: Arc<Form>,
    home: Home,
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Pass {
    fn epoch(&self) -> MutexGuard<'_, Epoch<AnyBatch>> {
        self.epoch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn poll(&self, waker: &Waker) -> Result<Poll<Option<AnyBatch>>> {
        catching(|| match self.epoch().poll_next(&mut Context::from_waker(waker)) {
            Poll::Ready(batch) => batch.transpose().map(Poll::Ready),
            Poll::Pending => Ok(Poll::Pending),
        })
    }
}

#[pymethods]
impl Pass {
    /// The arrays and lists of the next batch. Ctrl-C loses none.
    fn next<'py>(&self, tensor: Bound<'py, PyAny>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        let (py, waker) = (tensor.py(), Waker::from(Arc::new(Unpark(thread::current()))));
        loop {
            if let Poll::Ready(batch) = self.poll(&waker).map_err(|error| exception(py, &error))? {
                return batch
                    .map(|it| parts(it, &self.form, Some(&self.home), &tensor))
                    .transpose();
            }
            py.detach(|| thread::park_timeout(SIGNAL_INTERVAL));
            py.check_signals()?;
        }
    }

    fn position(&self) -> usize {
        self.epoch().position()
    }
}
