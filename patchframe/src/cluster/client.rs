//! Sends a plan to the scheduler, and fetches its rows.

use super::codec::Codec;
use super::{Cluster, fault};
use crate::error::{Error, Result, ensure, error};
use crate::limits::{CLUSTER_PLAN_DEPTH, MESSAGE_BYTES};
use crate::query::fusion::kernel::{caught, raise};
use crate::query::fusion::runtime::wait;
use crate::schema::Identity;
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::SchemaRef;
use ballista_core::config::{
    BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS,
    BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK,
};
use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures_util::{StreamExt, TryStreamExt};
use std::sync::Arc;

/// Ballista redoes a dead executor's tasks while a job runs, and not once it has ended.
const ATTEMPTS: usize = 3;
const NOT_FETCHED: &str = "a result could not be fetched from its executor";

impl Cluster {
    /// The settings under which DataFusion makes plans that can be sent.
    ///
    /// Every join is partitioned by its keys. Ballista would change a join to or from a broadcast
    /// without mending the steps above it, which then lose rows or their order.
    pub(crate) fn planning(&self, config: SessionConfig) -> SessionConfig {
        config
            .with_target_partitions(self.cores.max(2))
            .set_usize("datafusion.optimizer.hash_join_single_partition_threshold", 0)
            .set_usize("datafusion.optimizer.hash_join_single_partition_threshold_rows", 0)
            // A filter that one step tightens for another cannot pass between machines.
            .set_bool("datafusion.optimizer.enable_dynamic_filter_pushdown", false)
            .with_extension(self.clone().into())
    }

    /// Runs `plan` to its end, and starts to fetch the rows.
    pub(crate) async fn submit(
        self,
        plan: Arc<dyn ExecutionPlan>,
    ) -> Result<SendableRecordBatchStream> {
        ensure!(
            depth(&*plan) <= CLUSTER_PLAN_DEPTH,
            Limit,
            "a cluster takes plans of up to {CLUSTER_PLAN_DEPTH} levels; write or `persist` the first part of this chain"
        );
        let config = self
            .planning(SessionConfig::new_with_ballista())
            .set_usize(BALLISTA_BROADCAST_JOIN_THRESHOLD_BYTES, 0)
            .with_ballista_grpc_client_max_message_size(MESSAGE_BYTES)
            .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
            .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 200);
        let schema = plan.schema();
        let (codec, url) = (Codec::default(), format!("http://{}", self.scheduler));
        let (own, session) = (config.ballista_config(), Identity::mint()?.to_string());
        let batches =
            execute_physical_plan::<PhysicalPlanNode>(url, &own, plan, &codec, session, config)
                .await;
        let batches = batches.map_err(|cause| self.explain(cause, &codec))?;
        let batches = batches.map({
            let schema = schema.clone();
            move |batch| match batch {
                Ok(batch) => as_planned(&batch, &schema),
                Err(cause) => Err(raise(error!(Io, "{NOT_FETCHED}: {cause}"))),
            }
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(schema, batches)))
    }

    /// All the rows of `plan`.
    pub(super) fn collect(&self, plan: &Arc<dyn ExecutionPlan>) -> Result<Vec<RecordBatch>> {
        again_if_lost(|| {
            let batches = self.clone().submit(plan.clone());
            wait(async { batches.await?.try_collect().await.map_err(caught) })
        })
    }

    fn explain(&self, cause: DataFusionError, codec: &Codec) -> Error {
        let (text, scheduler) = (cause.to_string(), self.scheduler);
        fault::found(&text, &codec.labels.lock()).unwrap_or_else(|| {
            match text.contains("ResourcesExhausted") {
                true => error!(Limit, "the query needs more memory than an executor has: {text}"),
                false => error!(Io, "the cluster at {scheduler}: {text}"),
            }
        })
    }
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

/// Arrow Flight turns large lists into small ones on the way.
fn as_planned(batch: &RecordBatch, schema: &SchemaRef) -> Result<RecordBatch, DataFusionError> {
    let columns = batch.columns().iter().zip(schema.fields());
    let columns = columns.map(|(column, field)| arrow_cast::cast(column, field.data_type()));
    let (columns, options) = (columns.collect::<Result<_, _>>()?, RecordBatchOptions::new());
    let options = options.with_row_count(Some(batch.num_rows()));
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}

fn depth(plan: &dyn ExecutionPlan) -> usize {
    1 + plan.children().into_iter().map(|child| depth(&**child)).max().unwrap_or(0)
}
