//! Ballista's scheduler, which here cancels a job whose caller has gone.

use ballista_core::config::BALLISTA_JOB_NAME;
use ballista_core::serde::protobuf::job_status::Status as Progress;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpc;
use ballista_core::serde::protobuf::{self as message, GetJobStatusResult, KeyValuePair};
use ballista_scheduler::scheduler_server::SchedulerServer;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::mpsc;
use tonic::{Request, Response, Status};

/// A job that is still being planned cannot be cancelled, so this is tried again.
const PAUSE: Duration = Duration::from_millis(100);

type Ballista = SchedulerServer<LogicalPlanNode, PhysicalPlanNode>;
type News = Result<GetJobStatusResult, Status>;
type Reply<T> = Result<Response<T>, Status>;

pub struct Attentive(pub Arc<Ballista>);

impl Attentive {
    /// Ballista tells a job's id only with its news, so the job is known by a name.
    async fn begin(
        &self,
        mut request: Request<message::ExecuteQueryParams>,
    ) -> Reply<BoxStream<'static, News>> {
        let name = request.get_ref().operation_id.clone();
        let setting = KeyValuePair { key: BALLISTA_JOB_NAME.into(), value: Some(name.clone()) };
        request.get_mut().settings.retain(|it| it.key != BALLISTA_JOB_NAME);
        request.get_mut().settings.push(setting);
        let (caller, mut heard) = mpsc::unbounded_channel();
        Ok(self.0.execute_query_push(request).await?.map(|news| {
            tokio::spawn(attend(self.0.clone(), name, news, caller));
            stream::poll_fn(move |context| heard.poll_recv(context)).boxed()
        }))
    }
}

/// Passes on a job's news until it ends, which it is made to once nobody listens.
async fn attend(
    scheduler: Arc<Ballista>,
    name: String,
    mut news: BoxStream<'static, News>,
    caller: mpsc::UnboundedSender<News>,
) {
    let relay = async {
        while let Some(latest) = news.next().await {
            let progress = latest.as_ref().ok().and_then(|it| it.status.as_ref()?.status.as_ref());
            let is_last = matches!(progress, Some(Progress::Successful(_) | Progress::Failed(_)));
            _ = caller.send(latest);
            if is_last {
                break;
            }
        }
    };
    let cancel = async {
        caller.closed().await;
        loop {
            for (id, job) in scheduler.state.task_manager.get_running_job_cache().iter() {
                if job.execution_graph.read().await.job_name() == name {
                    log::info!("job {id} is cancelled, as its caller has gone");
                    return drop(scheduler.cancel_job(id.clone()).await);
                }
            }
            tokio::time::sleep(PAUSE).await;
        }
    };
    tokio::select! {
        () = relay => {}
        () = cancel => {}
    }
}

macro_rules! serve {
    ($($method:ident($request:ident) -> $reply:ident;)*) => {
        #[async_trait::async_trait]
        impl SchedulerGrpc for Attentive {
            type ExecuteQueryPushStream = BoxStream<'static, News>;

            async fn execute_query_push(
                &self,
                request: Request<message::ExecuteQueryParams>,
            ) -> Reply<Self::ExecuteQueryPushStream> {
                self.begin(request).await
            }

            $(async fn $method(&self, it: Request<message::$request>) -> Reply<message::$reply> {
                SchedulerGrpc::$method(&*self.0, it).await
            })*
        }
    };
}

serve! {
    cancel_job(CancelJobParams) -> CancelJobResult;
    clean_job_data(CleanJobDataParams) -> CleanJobDataResult;
    create_update_session(CreateUpdateSessionParams) -> CreateUpdateSessionResult;
    execute_query(ExecuteQueryParams) -> ExecuteQueryResult;
    executor_stopped(ExecutorStoppedParams) -> ExecutorStoppedResult;
    get_job_metrics(GetJobMetricsParams) -> GetJobMetricsResult;
    get_job_status(GetJobStatusParams) -> GetJobStatusResult;
    heart_beat_from_executor(HeartBeatParams) -> HeartBeatResult;
    poll_work(PollWorkParams) -> PollWorkResult;
    register_executor(RegisterExecutorParams) -> RegisterExecutorResult;
    remove_session(RemoveSessionParams) -> RemoveSessionResult;
    update_task_status(UpdateTaskStatusParams) -> UpdateTaskStatusResult;
}
