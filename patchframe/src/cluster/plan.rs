//! The step of a plan that does errands.
//!
//! Ballista gives each task its own part only of the tables that it knows. So the errands are a
//! table in memory, one in each partition, and this step stands on it.

use super::request::{Request, Worker};
use crate::deferred::stored::message::pack;
use crate::query::fusion::errors::{caught, raise};
use crate::query::fusion::places::cut;
use crate::query::fusion::remote::{check_sent, fault};
use crate::query::fusion::source::Shape;
use crate::tables::scan::failing;
use arrow_array::cast::AsArray;
use arrow_array::{LargeBinaryArray, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, Statistics, exec_err, internal_err};
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::{
    RecordBatchReceiverStreamBuilder, RecordBatchStreamAdapter,
};
use datafusion::physical_plan::{
    ChildrenPropertiesMode, DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties,
    Partitioning, PlanProperties, ReplaceChildrenOptions, StatisticsArgs,
};
use futures_util::TryStreamExt;
use serde::Serialize;
use std::fmt;
use std::sync::{Arc, Weak};

/// Dangles once its task is over. Ballista lets the steps of a cancelled task run on.
pub struct Wanted(pub Weak<()>);

#[derive(Debug)]
pub struct Requests {
    pub shape: Shape,
    input: Arc<dyn ExecutionPlan>,
    properties: Arc<PlanProperties>,
    /// Absent but on an executor.
    worker: Option<Arc<Worker>>,
}

impl Requests {
    pub fn plan(
        requests: &[Request<impl Serialize>],
        shape: Shape,
    ) -> crate::Result<Arc<dyn ExecutionPlan>> {
        let schema =
            Arc::new(Schema::new(vec![Field::new("errand", DataType::LargeBinary, false)]));
        let mut bytes = 0;
        let mut partition = |request| {
            let packed = pack(request)?;
            bytes += packed.len();
            check_sent(bytes)?;
            let column = Arc::new(LargeBinaryArray::from_vec(vec![&packed]));
            Ok(vec![RecordBatch::try_new(schema.clone(), vec![column])?])
        };
        let partitions = requests.iter().map(&mut partition).collect::<crate::Result<Vec<_>>>()?;
        let table = MemorySourceConfig::try_new_exec(&partitions, schema, None).map_err(caught)?;
        Ok(Self::over(table, shape, None))
    }

    pub fn over(
        input: Arc<dyn ExecutionPlan>,
        shape: Shape,
        worker: Option<Arc<Worker>>,
    ) -> Arc<dyn ExecutionPlan> {
        let properties = PlanProperties::new(
            shape.ordering(),
            Partitioning::UnknownPartitioning(input.output_partitioning().partition_count()),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Arc::new(Self { shape, input, properties: properties.into(), worker })
    }
}

impl ExecutionPlan for Requests {
    fn name(&self) -> &str {
        "Requests"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn replace_children(
        self: Arc<Self>,
        mut children: Vec<Arc<dyn ExecutionPlan>>,
        _: ReplaceChildrenOptions,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(Self::over(children.remove(0), self.shape.clone(), self.worker.clone()))
    }

    fn with_new_children(
        self: Arc<Self>,
        children: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        self.replace_children(
            children,
            ReplaceChildrenOptions::new(ChildrenPropertiesMode::Recompute),
        )
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn statistics_from_inputs(
        &self,
        _: &[Arc<Statistics>],
        args: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        let partitions = self.properties.partitioning.partition_count();
        Ok(self.shape.statistics(args.partition().map(|_| partitions)))
    }

    fn execute(&self, at: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let Some(worker) = self.worker.clone() else {
            return internal_err!("errands are done only on an executor");
        };
        let (shape, batch_rows) = (self.shape.clone(), context.session_config().batch_size());
        let wanted = context.session_config().get_extension::<Wanted>();
        let batches = self.input.execute(at, context)?.map_ok(move |requests| {
            let mut stream = RecordBatchReceiverStreamBuilder::new(shape.schema.clone(), 2);
            let (out, worker, shape) = (stream.tx(), worker.clone(), shape.clone());
            let wanted = wanted.clone();
            let stop = move || wanted.as_ref().is_some_and(|it| it.0.strong_count() == 0);
            stream.spawn_blocking(move || {
                let requests = requests.column(0).as_binary::<i64>().iter().flatten();
                let perform = |it| worker.perform(it, &stop).unwrap_or_else(failing);
                for piece in requests.flat_map(perform).flat_map(|piece| cut(piece, batch_rows)) {
                    if stop() {
                        return exec_err!("the job was cancelled");
                    }
                    let batch = shape.batch(piece.map_err(|it| raise(fault::wrapped(it, None)))?);
                    if out.blocking_send(batch).is_err() {
                        break;
                    }
                }
                Ok(())
            });
            stream.build()
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches.try_flatten())))
    }
}

impl DisplayAs for Requests {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
