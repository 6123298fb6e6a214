//! The step of a plan that reads a table in this process.

use super::errors::raise;
use super::fused::Scanning;
use super::places::cut;
use super::source::{Job, Shape};
use crate::query::Engine;
use crate::tables::scan::failing;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics};
use datafusion::config::ConfigOptions;
use datafusion::datasource::source::{DataSource, OpenArgs};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::projection::ProjectionExprs;
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayFormatType, Partitioning};
use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Each partition takes the next job when it is free, so its places rise.
pub struct Reading {
    pub shape: Shape,
    pub partitions: usize,
    pub batch_rows: usize,
    pub jobs: Arc<[Job]>,
    /// The same rows, if steps on them can be fused with their reading.
    pub scanning: Option<Arc<Scanning>>,
    pub counted: Option<Engine>,
}

impl Reading {
    /// The rows of the jobs with these `numbers`, up to the first that no job has.
    fn stream(
        &self,
        numbers: impl Iterator<Item = usize> + Send + 'static,
    ) -> SendableRecordBatchStream {
        let (jobs, shape, counted) = (self.jobs.clone(), self.shape.clone(), self.counted.clone());
        let pieces = numbers.map_while(move |at| Some(jobs.get(at)?().unwrap_or_else(failing)));
        let batch_rows = self.batch_rows;
        let batches =
            pieces.flatten().flat_map(move |piece| cut(piece, batch_rows)).map(move |piece| {
                let piece = piece.map_err(raise)?;
                if let Some(engine) = &counted {
                    engine.count(|read| read.rows_read += piece.rows as u64);
                }
                shape.batch(piece)
            });
        let batches = futures_util::stream::iter(batches);
        Box::pin(RecordBatchStreamAdapter::new(self.shape.schema.clone(), batches))
    }
}

impl DataSource for Reading {
    fn open(&self, partition: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(self.stream((partition..).step_by(self.partitions)))
    }

    /// The number of the next job. It belongs to one execution, so that another has all the rows too.
    fn create_sibling_state(&self, _: &ConfigOptions) -> Option<Arc<dyn Any + Send + Sync>> {
        Some(Arc::new(AtomicUsize::new(0)))
    }

    fn open_with_args(&self, args: OpenArgs) -> Result<SendableRecordBatchStream> {
        match args.sibling_state.and_then(|next| next.downcast::<AtomicUsize>().ok()) {
            Some(next) => {
                Ok(self.stream(std::iter::repeat_with(move || next.fetch_add(1, Relaxed))))
            }
            None => self.open(args.partition, args.context),
        }
    }

    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} jobs", self.jobs.len())
    }

    fn output_partitioning(&self) -> Partitioning {
        Partitioning::UnknownPartitioning(self.partitions)
    }

    fn eq_properties(&self) -> EquivalenceProperties {
        self.shape.ordering()
    }

    fn partition_statistics(&self, partition: Option<usize>) -> Result<Arc<Statistics>> {
        Ok(self.shape.statistics(partition.map(|_| self.partitions)))
    }

    fn with_fetch(&self, _: Option<usize>) -> Option<Arc<dyn DataSource>> {
        None
    }

    fn fetch(&self) -> Option<usize> {
        None
    }

    fn try_swapping_with_projection(
        &self,
        _: &ProjectionExprs,
    ) -> Result<Option<Arc<dyn DataSource>>> {
        Ok(None)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
