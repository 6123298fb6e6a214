//! What an executor is asked to do at the foot of a plan.

use crate::deferred::Registry;
use crate::deferred::stored::message::{pack, unpack};
use crate::error::{Details, Error, Result, error};
use crate::query::fusion::remote::SentRows;
use crate::store::offload::Stores;
use crate::tables::scan::{Piece, Pieces};
use crate::task::{Done, Task};
use crate::util::parallel::Stop;
use arrow_array::LargeBinaryArray;
use serde::{Deserialize, Serialize};
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// `T` points to a [`Task`].
#[derive(Serialize, Deserialize)]
pub enum Request<T = Box<Task>> {
    Read(SentRows),
    /// Gives one row: a packed [`Report`].
    Task(usize, T),
}

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub number: usize,
    pub executor: SocketAddr,
    /// A failure is reported too, so that the tasks beside it are not lost.
    pub outcome: Result<Done, Details>,
}

/// What an executor knows.
#[derive(Debug)]
pub struct Worker {
    pub address: SocketAddr,
    pub registry: Registry,
    pub stores: Stores,
    pub threads: rayon::ThreadPool,
}

impl Worker {
    /// Does a packed errand.
    pub fn perform(&self, request: &[u8], stop: Stop<'_>) -> Result<Pieces> {
        let with_context =
            |error: Error| error.about(format_args!("the executor at {}", self.address));
        Ok(match unpack::<Request>(request, &self.registry).map_err(with_context)? {
            Request::Read(part) => part.read(&self.registry)?,
            Request::Task(number, task) => {
                let outcome = self.run(&task, stop).map_err(Details::from);
                let report = pack(&Report { number, executor: self.address, outcome })?;
                let arrays = vec![Arc::new(LargeBinaryArray::from_vec(vec![&report])) as _];
                Box::new(std::iter::once(Ok(Piece { rows: 1, arrays })))
            }
        })
    }

    fn run(&self, task: &Task, stop: Stop<'_>) -> Result<Done> {
        let store = task.store.as_ref().map(|recipe| self.stores.open(recipe)).transpose()?;
        let store = store.as_deref();
        let run = AssertUnwindSafe(|| self.threads.install(|| task.run(store, stop)));
        catch_unwind(run).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(error!(Other, "a task panicked on the executor at {}: {text}", self.address))
        })
    }
}
