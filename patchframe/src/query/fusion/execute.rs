//! Runs a plan, and makes frames of its batches.

use super::kernel::caught;
use super::memory::{DEFAULT_LIMIT, Shares};
use super::relation::{Relation, Wired};
use super::runtime::wait;
use crate::array::{DType, keep_freed_blocks};
#[cfg(feature = "cluster")]
use crate::cluster::{Cluster, client::again_if_lost};
use crate::dataset::Frame;
use crate::error::{ErrorKind, Result, ensure};
use crate::limits;
use crate::query::{Engine, Frames};
use crate::schema::column::Wire;
use crate::schema::{Column, Kind, Labels};
use crate::store::scan::PIECE_ROWS;
use arrow_array::{RecordBatch, UInt64Array};
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use datafusion::execution::{SendableRecordBatchStream, SessionState, SessionStateBuilder};
use datafusion::logical_expr::LogicalPlan;
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::prelude::SessionConfig;
use futures_util::StreamExt;
use std::collections::VecDeque;
use std::sync::Arc;

/// The bytes of a thread's memory for each row of a batch.
const ROOM_FOR_A_ROW: usize = 16 << 10;

fn session(engine: &Engine, hashes_joins: bool) -> Result<SessionState> {
    let memory = engine.settings.memory_limit.unwrap_or_else(|| *DEFAULT_LIMIT);
    let threads = rayon::current_num_threads();
    keep_freed_blocks();
    let mut runtime = RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(Shares::new(memory)))
        .with_disk_manager_builder(
            DiskManagerBuilder::default().with_max_temp_directory_size(u64::MAX),
        );
    if let Some(folder) = &engine.settings.spill_folder {
        runtime = runtime.with_temp_file_path(folder);
    }
    // A merge of spills holds a batch of each, so little memory calls for small batches.
    let batch_rows = (memory / threads / ROOM_FOR_A_ROW).clamp(64, PIECE_ROWS);
    let mut config =
        SessionConfig::new().with_target_partitions(threads).with_batch_size(batch_rows);
    let options = config.options_mut();
    // A merge has a share of its own.
    options.execution.sort_spill_reservation_bytes = 0;
    // Dealing batches out would lose the order that a scan has.
    options.optimizer.enable_round_robin_repartition = false;
    options.optimizer.prefer_hash_join = hashes_joins;
    // One pass drops a count of rows that nothing shows, and only the next sinks a filter past it.
    options.optimizer.max_passes = 8;
    #[cfg(feature = "cluster")]
    if let Some(cluster) = &engine.settings.cluster {
        config = cluster.planning(config);
    }
    // These would evaluate an expression that can fail on rows that a filter drops.
    let mut rules = PhysicalOptimizer::new().rules;
    rules.retain(|rule| {
        rule.name() != "ProjectionPushdown" && !rule.name().starts_with("FilterPushdown")
    });
    let session =
        SessionStateBuilder::new().with_config(config).with_physical_optimizer_rules(rules);
    Ok(session.with_runtime_env(runtime.build_arc().map_err(caught)?).build())
}

/// What a plan's batches hold.
struct Output {
    outline: Arc<Frame>,
    /// Those of the fields, and then of any labels that are neither a field nor a count.
    wires: Vec<Wire>,
}

/// The plan of the rows in their order.
fn finished(relation: &Relation) -> Result<(LogicalPlan, Output)> {
    let (outline, order) = (relation.outline.clone(), relation.sorting());
    let labels = relation.labels.iter().filter(|_| outline.index.is_none());
    let columns: Vec<_> = relation.columns.iter().chain(labels).collect();
    let mut seen = hashbrown::HashSet::new();
    // Two fields may share a column.
    let output = |column: &&Wired| match seen.insert(column.name.clone()) {
        true => column.expr(),
        false => column.expr().alias(relation.names.fresh(&column.name)),
    };
    let mut sorted = relation.clone();
    sorted.then(|plan| plan.sort(order)?.project(columns.iter().map(output)))?;
    Ok((sorted.plan, Output { outline, wires: columns.iter().map(|it| it.wire.clone()).collect() }))
}

impl Output {
    /// The rows of `batches`, which follow `before` others.
    fn frame(&self, batches: &[RecordBatch], before: usize) -> Result<Frame> {
        let column = |(at, wire): (usize, &Wire)| {
            wire.join(&Vec::from_iter(batches.iter().map(|batch| &**batch.column(at))))
        };
        let mut columns = self.wires.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        let rows = batches.iter().map(RecordBatch::num_rows).sum();
        let labels = match columns.split_off(self.outline.fields.len()).pop() {
            Some(labels) => Labels::new(None, labels),
            None if before == 0 => Labels::counting(rows)?,
            None => {
                let counts = UInt64Array::from_iter_values(before as u64..(before + rows) as u64);
                Labels::new(None, Column::plain(Kind::Number(DType::U64), Arc::new(counts)))
            }
        };
        self.outline.filled(columns, &labels)
    }
}

struct Batches {
    /// Absent at the end.
    stream: Option<SendableRecordBatchStream>,
    ready: VecDeque<RecordBatch>,
}

impl Batches {
    /// Runs until `rows` rows are ready. A hash join cannot spill, so one that does not fit is
    /// started again as a merge of sorted sides.
    fn start(plan: LogicalPlan, engine: &Engine, rows: usize) -> Result<Self> {
        let attempt = |hashes_joins| {
            let (session, plan) = (session(engine, hashes_joins)?, plan.clone());
            let stream = wait(async move {
                let plan = session.create_physical_plan(&plan).await.map_err(caught)?;
                #[cfg(feature = "cluster")]
                if let Some(cluster) = session.config().get_extension::<Cluster>() {
                    return Cluster::clone(&cluster).submit(plan).await;
                }
                datafusion::physical_plan::execute_stream(plan, session.task_ctx()).map_err(caught)
            })?;
            let mut batches = Self { stream: Some(stream), ready: VecDeque::new() };
            batches.fill(rows).map(|()| batches)
        };
        #[cfg(feature = "cluster")]
        let attempt = |hashes_joins| again_if_lost(|| attempt(hashes_joins));
        match attempt(true) {
            Err(error) if error.kind() == ErrorKind::Limit && has_join(&plan) => attempt(false),
            result => result,
        }
    }

    fn fill(&mut self, rows: usize) -> Result {
        let (mut stream, mut ready) = (self.stream.take(), std::mem::take(&mut self.ready));
        *self = wait(async move {
            let (mut held, most): (usize, _) =
                (ready.iter().map(RecordBatch::num_rows).sum(), limits::ROWS);
            while let Some(batches) = stream.as_mut().filter(|_| held < rows) {
                match batches.next().await.transpose().map_err(caught)? {
                    Some(batch) => held += ready.push_back_mut(batch).num_rows(),
                    None => stream = None,
                }
                ensure!(
                    held <= most,
                    Limit,
                    "the rows pass the limit of {most}; `stream` or write them"
                );
            }
            Ok(Self { stream, ready })
        })?;
        Ok(())
    }

    /// The next `rows` rows, or the rest.
    fn take(&mut self, mut rows: usize) -> Result<Vec<RecordBatch>> {
        self.fill(rows)?;
        let mut taken = Vec::new();
        while let Some(batch) = self.ready.pop_front_if(|_| rows > 0) {
            let (all, own) = (batch.num_rows(), batch.num_rows().min(rows));
            if own < all {
                self.ready.push_front(batch.slice(own, all - own));
            }
            taken.extend((own > 0).then(|| batch.slice(0, own)));
            rows -= own;
        }
        Ok(taken)
    }
}

fn has_join(plan: &LogicalPlan) -> bool {
    matches!(plan, LogicalPlan::Join(_)) || plan.inputs().into_iter().any(has_join)
}

/// The outer error names its own step. The inner one is in the result, such as a repeated label.
pub fn collect(relation: &Relation, engine: &Engine) -> Result<Result<Frame>> {
    let (plan, output) = finished(relation)?;
    Ok(output.frame(&Vec::from(Batches::start(plan, engine, usize::MAX)?.ready), 0))
}

pub fn frames(relation: &Relation, engine: &Engine, rows: usize) -> Result<Frames> {
    let (plan, output) = finished(relation)?;
    let (mut batches, mut given) = (Batches::start(plan, engine, rows)?, None);
    let mut next = move || {
        let taken = batches.take(rows)?;
        if taken.is_empty() && given.is_some() {
            return Ok(None);
        }
        let frame = output.frame(&taken, given.unwrap_or(0))?;
        *given.get_or_insert(0) += frame.len();
        Ok(Some(frame))
    };
    Ok(Box::new(std::iter::from_fn(move || next().transpose())))
}

pub fn explain(relation: &Relation, engine: &Engine) -> Result<String> {
    let plan = session(engine, true)?.optimize(&finished(relation)?.0).map_err(caught)?;
    Ok(plan.display_indent().to_string())
}
