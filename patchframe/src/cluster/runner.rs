//! The service on an executor's port for tasks. Ballista's own binds that port itself, with no way
//! to secure it, so this one hands the same requests to Ballista's engine.

use super::codec::Codec;
use super::plan::Wanted;
use super::pool::Pool;
use crate::query::fusion::memory::spill_settings;
use ballista_core::error::BallistaError;
use ballista_core::execution_plans::sort_shuffle::{SortShuffleConfig, SortShuffleWriterExec};
use ballista_core::serde::protobuf::executor_grpc_server::ExecutorGrpc;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{self as message, task_status};
use ballista_core::serde::scheduler::from_proto::get_task_definition_vec;
use ballista_core::serde::scheduler::{TaskDefinition, TaskKey};
use ballista_core::serde::{BallistaCodec, BallistaLogicalExtensionCodec};
use ballista_executor::execution_engine::{DefaultExecutionEngine, ExecutionEngine};
use ballista_executor::executor::Executor;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use std::path::Path;
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tonic::transport::Channel;
use tonic::{Request, Response, Status};

type Reply<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Runner {
    pub executor: Arc<Executor>,
    pub scheduler: SchedulerGrpcClient<Channel>,
    pub pool: Arc<Pool>,
    pub codec: Arc<Codec>,
    /// The bytes that one task may hold.
    pub memory: usize,
    /// Tasks have threads of their own, so that a busy executor still answers.
    pub threads: Handle,
    /// Notified when the scheduler tells the executor to stop.
    pub dismissed: Arc<Notify>,
}

impl Runner {
    fn decode(
        &self,
        tasks: message::MultiTaskDefinition,
    ) -> Result<Vec<TaskDefinition>, BallistaError> {
        let (logical, functions) =
            (BallistaLogicalExtensionCodec::default(), &self.executor.function_registry);
        let codec: BallistaCodec = BallistaCodec::new(Arc::new(logical), self.codec.clone());
        get_task_definition_vec(
            tasks,
            self.executor.runtime_producer.clone(),
            self.executor.produce_config(),
            functions.scalar_functions.clone(),
            functions.aggregate_functions.clone(),
            functions.window_functions.clone(),
            functions.higher_order_functions.clone(),
            codec,
        )
    }

    async fn execute(
        &self,
        task: TaskDefinition,
    ) -> Result<Vec<message::ShuffleWritePartition>, BallistaError> {
        let TaskDefinition { job_id, stage_id, task_id, session_config: config, .. } = task;
        let wanted = Arc::new(());
        let config = spill_settings(config, self.memory);
        let config = config.with_extension(Arc::new(Wanted(Arc::downgrade(&wanted))));
        let stage = DefaultExecutionEngine::with_client_pool(self.pool.clone())
            .create_query_stage_exec(
                job_id.clone(),
                stage_id,
                task_id,
                task.global_output_partition_ids,
                in_batches(task.plan, config.batch_size())?,
                &self.executor.work_dir,
                &config,
            )?;
        let context = TaskContext::default().with_runtime(self.executor.produce_runtime(&config)?);
        let context = Arc::new(context.with_session_config(config));
        self.executor
            .execute_query_stage(TaskKey { job_id, stage_id, task_id }, stage, context)
            .await
    }

    /// Does the task, and tells the scheduler how it went.
    async fn run(mut self, task: TaskDefinition) {
        let executor_id = self.executor.metadata.id.clone();
        let mut report = message::TaskStatus {
            task_id: task.task_id as u32,
            job_id: task.job_id.clone().into(),
            stage_id: task.stage_id as u32,
            stage_attempt_num: task.stage_attempt_num as u32,
            launch_time: task.launch_time,
            start_exec_time: milliseconds(),
            ..Default::default()
        };
        let runner = self.clone();
        let outcome = self.threads.spawn(async move { runner.execute(task).await }).await;
        report.end_exec_time = milliseconds();
        report.status = Some(match outcome.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(partitions) => task_status::Status::Successful(message::SuccessfulTask {
                executor_id: executor_id.clone(),
                partitions,
                ..Default::default()
            }),
            Err(cause) => task_status::Status::Failed(cause.into()),
        });
        let reports = message::UpdateTaskStatusParams { executor_id, task_status: vec![report] };
        if let Err(cause) = self.scheduler.update_task_status(reports).await {
            log::warn!("the scheduler was not told of a finished task: {cause}");
        }
    }
}

/// A stage that deals its rows out among partitions has a size of batch of its own, which the next
/// stage would have to hold.
fn in_batches(
    stage: Arc<dyn ExecutionPlan>,
    batch_size: usize,
) -> Result<Arc<dyn ExecutionPlan>, BallistaError> {
    let Some(writer) = stage.downcast_ref::<SortShuffleWriterExec>() else { return Ok(stage) };
    Ok(Arc::new(SortShuffleWriterExec::try_new(
        writer.job_id().clone(),
        writer.stage_id(),
        writer.children()[0].clone(),
        String::new(),
        writer.shuffle_output_partitioning().clone(),
        SortShuffleConfig { batch_size, ..writer.config().clone() },
    )?))
}

fn milliseconds() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

#[async_trait::async_trait]
impl ExecutorGrpc for Runner {
    async fn launch_task(
        &self,
        _: Request<message::LaunchTaskParams>,
    ) -> Reply<message::LaunchTaskResult> {
        Err(Status::unimplemented("the scheduler sends tasks by `LaunchMultiTask`"))
    }

    async fn launch_multi_task(
        &self,
        request: Request<message::LaunchMultiTaskParams>,
    ) -> Reply<message::LaunchMultiTaskResult> {
        let mut failed_jobs = Vec::new();
        for tasks in request.into_inner().multi_tasks {
            let job = tasks.job_id.clone();
            match self.decode(tasks) {
                Ok(tasks) => {
                    tasks.into_iter().for_each(|it| _ = tokio::spawn(self.clone().run(it)))
                }
                Err(cause) => {
                    log::error!("the tasks of job {job} cannot be read: {cause}");
                    failed_jobs.push(job);
                }
            }
        }
        Ok(Response::new(message::LaunchMultiTaskResult { failed_jobs }))
    }

    async fn stop_executor(
        &self,
        request: Request<message::StopExecutorParams>,
    ) -> Reply<message::StopExecutorResult> {
        // It may mean an earlier executor that had this port.
        if request.get_ref().executor_id == self.executor.metadata.id {
            self.dismissed.notify_one();
        }
        Ok(Response::new(message::StopExecutorResult {}))
    }

    async fn cancel_tasks(
        &self,
        request: Request<message::CancelTasksParams>,
    ) -> Reply<message::CancelTasksResult> {
        let mut cancelled = true;
        for task in request.into_inner().task_infos {
            let (stage, number) = (task.stage_id as usize, task.task_id as usize);
            cancelled &= self.executor.cancel_task(task.job_id.into(), stage, number).await.is_ok();
        }
        Ok(Response::new(message::CancelTasksResult { cancelled }))
    }

    /// Removes the results of some stages or, if none is named, of the whole job.
    async fn remove_job_data(
        &self,
        request: Request<message::RemoveJobDataParams>,
    ) -> Reply<message::RemoveJobDataResult> {
        let message::RemoveJobDataParams { job_id, remove_stage_ids: stages } = request.get_ref();
        if Path::new(job_id).file_name() != Some(job_id.as_ref()) {
            return Err(Status::invalid_argument("a job's name is not that of a folder"));
        }
        let job = Path::new(&self.executor.work_dir).join(job_id);
        let folders = stages.iter().map(|stage| job.join(stage.to_string()));
        for folder in Vec::from_iter(folders.chain(stages.is_empty().then(|| job.clone()))) {
            match tokio::fs::remove_dir_all(folder).await {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    return Err(cause.into());
                }
                _ => {}
            }
        }
        Ok(Response::new(message::RemoveJobDataResult {}))
    }
}
