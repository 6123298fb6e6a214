//! What a query asks of other machines, which `cluster` provides.

pub mod fault;
mod part;

pub use part::{SentRows, check_sent};

use super::source::Shape;
use crate::error::{Error, Result, error};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
use std::fmt::{Debug, Display};
use std::sync::Arc;

/// Ballista redoes a dead executor's tasks while a job runs, and not once it has ended.
const ATTEMPTS: usize = 3;
const NOT_FETCHED: &str = "a result could not be fetched from its executor";

#[async_trait::async_trait]
pub trait Remote: Debug + Send + Sync {
    /// How many to keep busy.
    fn cores(&self) -> usize;

    /// The settings under which DataFusion makes plans that can be sent.
    fn planning(&self, config: SessionConfig) -> SessionConfig;

    /// The step that gives the rows of each of `parts` as one partition.
    fn table(&self, parts: Vec<SentRows>, shape: Shape) -> Result<Arc<dyn ExecutionPlan>>;

    /// Runs `plan` to its end, and starts to fetch the rows.
    async fn submit(&self, plan: Arc<dyn ExecutionPlan>) -> Result<SendableRecordBatchStream>;
}

/// The machines that a session plans for, unless it plans for this one.
pub fn of(config: &SessionConfig) -> Option<Arc<dyn Remote>> {
    config.get_extension().map(Arc::unwrap_or_clone)
}

/// The error that [`again_if_lost`] knows.
pub fn lost(cause: impl Display) -> Error {
    error!(Io, "{NOT_FETCHED}: {cause}")
}

/// Repeats `attempt` if an executor died with its result.
pub fn again_if_lost<T>(attempt: impl Fn() -> Result<T>) -> Result<T> {
    for _ in 1..ATTEMPTS {
        match attempt() {
            Err(error) if error.message().starts_with(NOT_FETCHED) => log::warn!("{error}"),
            outcome => return outcome,
        }
    }
    attempt()
}
