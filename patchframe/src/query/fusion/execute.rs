//! Runs a plan, and makes frames of its batches.

use super::errors::caught;
use super::relation::{Relation, Wired};
#[cfg(feature = "cluster")]
use super::remote::{self, again_if_lost};
use super::runtime::wait;
use super::session::session;
use super::spilling::{Strategy, has_choice};
use crate::array::DType;
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::{ErrorKind, Result, ensure};
use crate::limits;
use crate::query::{Engine, Frames};
use crate::schema::{Column, Kind, Labels};
use arrow_array::{RecordBatch, UInt64Array};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use futures_util::StreamExt;
use std::collections::VecDeque;
use std::sync::Arc;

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
    /// Runs until `rows` rows are ready. If the fastest plan does not fit, it starts again on one
    /// that spills.
    fn start(plan: LogicalPlan, engine: &Engine, rows: usize) -> Result<Self> {
        let attempt = |strategy| {
            let (session, plan) = (session(engine, strategy)?, plan.clone());
            let stream = wait(async move {
                let plan = session.create_physical_plan(&plan).await.map_err(caught)?;
                #[cfg(feature = "cluster")]
                if let Some(remote) = remote::of(session.config()) {
                    return remote.submit(plan).await;
                }
                datafusion::physical_plan::execute_stream(plan, session.task_ctx()).map_err(caught)
            })?;
            let mut batches = Self { stream: Some(stream), ready: VecDeque::new() };
            batches.fill(rows).map(|()| batches)
        };
        #[cfg(feature = "cluster")]
        let attempt = |strategy| again_if_lost(|| attempt(strategy));
        match attempt(Strategy::Fastest) {
            Err(error) if error.kind() == ErrorKind::Limit && has_choice(&plan) => {
                attempt(Strategy::Spilling)
            }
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
    let (session, plan) = (session(engine, Strategy::Fastest)?, finished(relation)?.0);
    // The optimiser needs the engine's large stacks.
    wait(async move { Ok(session.optimize(&plan).map_err(caught)?.display_indent().to_string()) })
}
