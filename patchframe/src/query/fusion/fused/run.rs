//! A pipeline as one step of a plan.

use super::Pipeline;
use super::groups::{Groups, plain};
use super::reading::Pieces;
use super::rows::Rows;
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_select::coalesce::BatchCoalescer;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures_util::StreamExt;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Passing over a row costs nearly as much as decoding it, unless fewer than one in so many is read.
const RARE: usize = 64;

pub struct Fused {
    pipeline: Arc<Pipeline>,
    properties: Arc<PlanProperties>,
    /// Each partition takes the next block when it is free, so its places rise.
    next_block: Arc<AtomicUsize>,
}

impl Fused {
    pub fn step(
        pipeline: Arc<Pipeline>,
        properties: Arc<PlanProperties>,
    ) -> Arc<dyn ExecutionPlan> {
        Arc::new(Self { pipeline, properties, next_block: Arc::default() })
    }
}

struct Partition {
    pipeline: Arc<Pipeline>,
    next_block: Arc<AtomicUsize>,
    pieces: Pieces,
    /// Whether those have passed the first tests already.
    are_tested: bool,
    /// The rows of the current block so far, and how many of them passed those tests.
    seen: usize,
    passed: usize,
    groups: Option<Groups>,
    out: BatchCoalescer,
    has_ended: bool,
}

impl Partition {
    /// Takes one piece through the pipeline, or begins the next block.
    fn advance(&mut self) -> Result<()> {
        let pipeline = self.pipeline.clone();
        let Some(mut rows) = self.pieces.next().transpose()? else { return self.begin_block() };
        let (first, later) = pipeline.steps.split_at(pipeline.first_tests().len());
        if !self.are_tested {
            self.seen += rows.len;
            first.iter().try_for_each(|test| rows.apply(test))?;
        }
        self.passed += rows.passed();
        later.iter().try_for_each(|step| rows.apply(step))?;
        match &pipeline.grouping {
            _ if rows.len == 0 => Ok(()),
            Some(grouping) => {
                let mut groups = self.groups.take().map_or_else(|| Groups::new(grouping), Ok)?;
                groups.add(grouping, rows)?;
                // The next stage takes any number of parts of a group, and can spill.
                let is_full = self.groups.insert(groups).len() >= pipeline.batch_rows;
                if is_full { self.give_groups() } else { Ok(()) }
            }
            None => self.give_rows(rows),
        }
    }

    fn begin_block(&mut self) -> Result<()> {
        let numbers = &self.pipeline.scanning.numbers;
        let Some(&block) = numbers.get(self.next_block.fetch_add(1, Relaxed)) else {
            self.has_ended = true;
            self.give_groups()?;
            return Ok(self.out.finish_buffered_batch()?);
        };
        self.are_tested = self.passed < self.seen / RARE;
        self.passed = 0;
        (self.pieces, self.seen) = match self.are_tested {
            true => self.pipeline.read_passing(block)?,
            false => (self.pipeline.read_all(block)?, 0),
        };
        Ok(())
    }

    fn give_rows(&mut self, mut rows: Rows) -> Result<()> {
        rows.compact()?;
        self.give(plain(&rows.columns)?, rows.len)
    }

    fn give_groups(&mut self) -> Result<()> {
        let Some(groups) = self.groups.take() else { return Ok(()) };
        let len = groups.len();
        self.give(groups.finish()?, len)
    }

    fn give(&mut self, arrays: Vec<ArrayRef>, len: usize) -> Result<()> {
        let options = RecordBatchOptions::new().with_row_count(Some(len));
        let batch = RecordBatch::try_new_with_options(self.out.schema(), arrays, &options)?;
        Ok(self.out.push_batch(batch)?)
    }
}

/// A batch, or `None` after a piece that completed none.
impl Iterator for Partition {
    type Item = Option<Result<RecordBatch>>;

    fn next(&mut self) -> Option<Self::Item> {
        match self.out.next_completed_batch() {
            Some(batch) => Some(Some(Ok(batch))),
            None if self.has_ended => None,
            None => Some(self.advance().inspect_err(|_| self.has_ended = true).err().map(Err)),
        }
    }
}

impl ExecutionPlan for Fused {
    fn name(&self) -> &str {
        "Fused"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&super::Expr) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        _: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Self::step(self.pipeline.clone(), self.properties.clone()))
    }

    fn execute(&self, _: usize, _: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let rows = self.pipeline.batch_rows;
        let partition = Partition {
            pipeline: self.pipeline.clone(),
            next_block: self.next_block.clone(),
            pieces: Box::new(std::iter::empty()),
            are_tested: false,
            seen: 0,
            passed: 0,
            groups: None,
            out: BatchCoalescer::new(self.schema(), rows),
            has_ended: false,
        };
        // The pause lets a query that is no longer wanted be dropped.
        let batches = futures_util::stream::iter(partition).filter_map(|batch| async {
            tokio::task::coop::consume_budget().await;
            batch
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl DisplayAs for Fused {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Fused: {} blocks", self.pipeline.scanning.numbers.len())
    }
}

impl fmt::Debug for Fused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
