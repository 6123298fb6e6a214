//! Reads of one row that can be awaited.

use crate::array::{AnyArray, Element};
use crate::dataset::Dataset;
use crate::dims::Dims;
use crate::error::{Result, error};
use crate::expr::{Cols, Selection, SelfContained};
use crate::schema::Schema;
use crate::source::{AnyLazy, Lazy, Loaded};
use crate::util::debug::opaque_debug;
use crate::util::parallel;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// A read that is under way on another thread. Await it on any runtime.
///
/// Dropping it calls the read off, unless that has begun. A panic goes on in the awaiting task.
#[must_use]
pub struct Task<T>(Arc<Mutex<Outcome<T>>>);
opaque_debug!(Task<T>);

struct Outcome<T> {
    result: Option<std::thread::Result<Result<T>>>,
    waker: Option<Waker>,
}

impl<T: Send + 'static> Task<T> {
    fn spawn(read: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let outcome = Arc::new(Mutex::new(Outcome { result: None, waker: None }));
        let wanted = Arc::downgrade(&outcome);
        parallel::spawn(move || {
            let Some(outcome) = wanted.upgrade() else { return };
            let result = Some(catch_unwind(AssertUnwindSafe(read)));
            let waiting = std::mem::replace(&mut *outcome.lock(), Outcome { result, waker: None });
            waiting.waker.into_iter().for_each(Waker::wake);
        });
        Self(outcome)
    }
}

impl<T> Future for Task<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let mut outcome = self.0.lock();
        match outcome.result.take() {
            Some(result) => Poll::Ready(result.unwrap_or_else(|panic| resume_unwind(panic))),
            None => {
                outcome.waker = Some(context.waker().clone());
                Poll::Pending
            }
        }
    }
}

impl<T: Element, D: Dims> Lazy<T, D> {
    /// Like [`load`](Self::load), without blocking the caller.
    pub fn load_async(&self) -> Task<Loaded<T, D>> {
        let cell = self.clone();
        Task::spawn(move || cell.load())
    }
}

impl AnyLazy {
    /// Like [`load`](Self::load), without blocking the caller.
    pub fn load_async(&self) -> Task<AnyArray> {
        let cell = self.clone();
        Task::spawn(move || cell.load())
    }
}

impl<S: Schema> Dataset<S> {
    /// The chosen values of the row at `position`, arrays read, without blocking the caller.
    pub fn load_async<F: Selection>(
        &self,
        position: usize,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Task<F::Loaded> {
        let (values, len) = (self.values(fields), self.len());
        Task::spawn(move || {
            let missing = || error!(MissingRow, "there is no row {position} among {len}");
            values?.nth(position).ok_or_else(missing)?
        })
    }
}
