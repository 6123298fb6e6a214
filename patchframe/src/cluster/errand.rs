//! What an executor is asked to do at the foot of a plan.

use crate::deferred::Registry;
use crate::deferred::stored::parcel::{pack, unpack};
use crate::error::{Details, Error, Result, error};
use crate::job::task::{Done, Task};
use crate::query::fusion::places::read_block;
use crate::schema::ipc_text;
use crate::store::offload::Stores;
use crate::store::scan::{Piece, Pieces, Recipe};
use arrow_array::LargeBinaryArray;
use serde::{Deserialize, Serialize};
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// `T` points to a [`Task`].
#[derive(Serialize, Deserialize)]
pub enum Errand<T = Box<Task>> {
    /// Gives these pieces: their rows, and their arrays as text.
    Rows(Vec<(usize, Vec<String>)>),
    /// Reads the blocks of `table`, which have these `numbers` in the whole scan.
    Read { table: Box<Recipe>, numbers: Vec<usize>, columns: Vec<usize>, has_places: bool },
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

impl Errand {
    pub fn rows(pieces: impl Iterator<Item = Result<Piece>>) -> Result<Self> {
        let write = |piece: Result<Piece>| {
            let Piece { rows, arrays } = piece?;
            Ok((rows, arrays.into_iter().map(ipc_text::write).collect::<Result<_>>()?))
        };
        pieces.map(write).collect::<Result<_>>().map(Self::Rows)
    }

    pub fn rows_sent(&self) -> u64 {
        match self {
            Self::Rows(pieces) => pieces.iter().map(|(rows, _)| *rows as u64).sum(),
            _ => 0,
        }
    }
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
    pub fn perform(&self, errand: &[u8]) -> Result<Pieces> {
        let blame = |error: Error| error.about(format_args!("the executor at {}", self.address));
        Ok(match unpack::<Errand>(errand, &self.registry).map_err(blame)? {
            Errand::Rows(pieces) => Box::new(pieces.into_iter().map(|(rows, arrays)| {
                let arrays = arrays.iter().map(|text| ipc_text::read(text));
                Ok(Piece { rows, arrays: arrays.collect::<Result<_>>()? })
            })),
            Errand::Read { table, numbers, columns, has_places } => {
                let blocks = table.open(&self.registry)?;
                Box::new(numbers.into_iter().enumerate().flat_map(move |(at, number)| {
                    read_block(&*blocks, at, &columns, has_places.then_some(number))
                }))
            }
            Errand::Task(number, task) => {
                let outcome = self.run(&task).map_err(Details::from);
                let report = pack(&Report { number, executor: self.address, outcome })?;
                let arrays = vec![Arc::new(LargeBinaryArray::from_vec(vec![&report])) as _];
                Box::new(std::iter::once(Ok(Piece { rows: 1, arrays })))
            }
        })
    }

    fn run(&self, task: &Task) -> Result<Done> {
        let store = task.store.as_ref().map(|recipe| self.stores.open(recipe)).transpose()?;
        let store = store.as_deref();
        let run = AssertUnwindSafe(|| self.threads.install(|| task.run(store)));
        catch_unwind(run).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(error!(Other, "a task panicked on the executor at {}: {text}", self.address))
        })
    }
}
