//! Sends a plan to the scheduler, and fetches its rows.

use super::codec::Codec;
use super::{Cluster, fault};
use crate::error::{Error, Result, ensure, error};
use crate::limits::{CLUSTER_PLAN_DEPTH, MESSAGE_BYTES};
use crate::query::fusion::kernel::{caught, raise};
use crate::query::fusion::runtime::wait;
use crate::schema::Identity;
use arrow_array::RecordBatch;
use ballista_core::config::{
    BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK,
};
use ballista_core::execution_plans::execute_physical_plan;
use ballista_core::extension::SessionConfigExt;
use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::prelude::SessionConfig;
use datafusion_proto::protobuf::PhysicalPlanNode;
use futures_util::TryStreamExt;
use std::sync::Arc;

/// Ballista redoes a dead executor's tasks while a job runs, and not once it has ended.
const ATTEMPTS: usize = 3;
const NOT_FETCHED: &str = "a result could not be fetched from its executor";

impl Cluster {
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
        let config = SessionConfig::new_with_ballista()
            .with_target_partitions(self.cores)
            .with_ballista_grpc_client_max_message_size(MESSAGE_BYTES)
            .set_usize(BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK, 1)
            .set_usize(BALLISTA_CLIENT_IO_RETRY_WAIT_TIME_MS, 200);
        let (codec, url) = (Codec::default(), format!("http://{}", self.scheduler));
        let (own, session) = (config.ballista_config(), Identity::mint()?.to_string());
        let batches =
            execute_physical_plan::<PhysicalPlanNode>(url, &own, plan, &codec, session, config)
                .await;
        let batches = batches.map_err(|cause| self.explain(cause, &codec))?;
        let schema = batches.schema();
        let batches = batches.map_err(|cause| raise(error!(Io, "{NOT_FETCHED}: {cause}")));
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

fn depth(plan: &dyn ExecutionPlan) -> usize {
    1 + plan.children().into_iter().map(|child| depth(&**child)).max().unwrap_or(0)
}
