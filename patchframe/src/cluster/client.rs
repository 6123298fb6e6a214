//! Sends a plan to the scheduler, and fetches its rows.

use super::Cluster;
use super::codec::Codec;
use super::plan::Requests;
use super::request::Request;
use crate::error::{Error, Result, ensure, error};
use crate::limits::{CLUSTER_PLAN_DEPTH, MESSAGE_BYTES, ROWS};
use crate::query::fusion::errors::{caught, raise};
use crate::query::fusion::remote::{Remote, SentRows, again_if_lost, fault, lost};
use crate::query::fusion::runtime::wait;
use crate::query::fusion::source::Shape;
use crate::schema::Identity;
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use ballista_core::config::{
    BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS,
    BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK,
};
use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::BinaryExpr;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures_util::{StreamExt, TryStreamExt};
use std::sync::Arc;

#[async_trait::async_trait]
impl Remote for Cluster {
    fn cores(&self) -> usize {
        self.cores
    }

    /// Every join is partitioned by its keys. Ballista would change a join to or from a broadcast
    /// without mending the steps above it, which then lose rows or their order.
    fn planning(&self, config: SessionConfig) -> SessionConfig {
        config
            .with_target_partitions(self.cores.max(2))
            .set_usize("datafusion.optimizer.hash_join_single_partition_threshold", 0)
            .set_usize("datafusion.optimizer.hash_join_single_partition_threshold_rows", 0)
            // A filter that one step tightens for another cannot pass between machines.
            .set_bool("datafusion.optimizer.enable_dynamic_filter_pushdown", false)
    }

    fn table(&self, parts: Vec<SentRows>, shape: Shape) -> Result<Arc<dyn ExecutionPlan>> {
        Requests::plan(&Vec::<Request>::from_iter(parts.into_iter().map(Request::Read)), shape)
    }

    async fn submit(&self, plan: Arc<dyn ExecutionPlan>) -> Result<SendableRecordBatchStream> {
        ensure!(
            depth(&*plan)? <= CLUSTER_PLAN_DEPTH,
            Limit,
            "a cluster takes plans of up to {CLUSTER_PLAN_DEPTH} levels; write or `persist` the first part of this chain"
        );
        // A larger one would wrap around on its way.
        let is_too_long = |step: &Arc<dyn ExecutionPlan>| Ok(step.fetch() > Some(ROWS));
        ensure!(
            !plan.exists(is_too_long).map_err(caught)?,
            Limit,
            "a cluster takes a head or a tail of up to {ROWS} rows"
        );
        let config = self
            .planning(self.tls.session())
            .set_usize(BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, 0)
            .with_ballista_grpc_client_max_message_size(MESSAGE_BYTES)
            .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
            .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 200);
        let schema = plan.schema();
        let (codec, url) = (Codec::default(), format!("https://{}", self.scheduler));
        let (own, session) = (config.ballista_config(), Identity::mint()?.to_string());
        let batches =
            execute_physical_plan::<PhysicalPlanNode>(url, &own, plan, &codec, session, config)
                .await;
        let batches = batches.map_err(|cause| self.explain(cause, &codec))?;
        let batches = batches.map({
            let schema = schema.clone();
            move |batch| match batch {
                Ok(batch) => as_planned(&batch, &schema),
                Err(cause) => Err(raise(lost(cause))),
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, batches)))
    }
}

impl Cluster {
    /// All the rows of `plan`.
    pub(super) fn collect(&self, plan: &Arc<dyn ExecutionPlan>) -> Result<Vec<RecordBatch>> {
        again_if_lost(|| {
            let (cluster, plan) = (self.clone(), plan.clone());
            wait(async move { cluster.submit(plan).await?.try_collect().await.map_err(caught) })
        })
    }

    fn explain(&self, cause: DataFusionError, codec: &Codec) -> Error {
        let (text, scheduler) = (cause.to_string(), self.scheduler);
        fault::found(&text, &codec.labels.lock()).unwrap_or_else(|| {
            match ["ResourcesExhausted", "Resources exhausted"].iter().any(|it| text.contains(it)) {
                true => error!(Limit, "the query needs more memory than an executor has: {text}"),
                false => error!(Io, "the cluster at {scheduler}: {text}"),
            }
        })
    }
}

/// Arrow Flight turns large lists into small ones on the way.
fn as_planned(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, DataFusionError> {
    let columns = batch.columns().iter().zip(schema.fields());
    let columns =
        columns.map(|(column, field)| datafusion::arrow::compute::cast(column, field.data_type()));
    let (columns, options) = (columns.collect::<Result<_, _>>()?, RecordBatchOptions::new());
    let options = options.with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

/// How deeply the message that holds `plan` is nested. Its reader takes only so many levels.
fn depth(plan: &dyn ExecutionPlan) -> Result<usize> {
    let mut deepest = 0;
    let measure = &mut |expression: &Arc<dyn PhysicalExpr>| {
        deepest = deepest.max(expression_depth(&**expression));
        Ok(TreeNodeRecursion::Continue)
    };
    plan.apply_expressions(measure).map_err(caught)?;
    for child in plan.children() {
        deepest = deepest.max(depth(&**child)?);
    }
    Ok(1 + deepest)
}

/// The calls within calls. A chain of one operator is sent as a flat list.
fn expression_depth(expression: &dyn PhysicalExpr) -> usize {
    let operator = |of: &dyn PhysicalExpr| of.downcast_ref::<BinaryExpr>().map(|it| *it.op());
    let own = operator(expression);
    let through = |(at, child): (usize, &Arc<dyn PhysicalExpr>)| {
        let is_chained = at == 0 && own.is_some() && own == operator(&**child);
        expression_depth(&**child) + usize::from(!is_chained)
    };
    expression.children().into_iter().enumerate().map(through).max().unwrap_or(0)
}
