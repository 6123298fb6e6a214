//! How an executor joins its scheduler, shows that it is alive, and leaves.

use super::runner::Runner;
use ballista_core::client_pool::BallistaClientPool;
use ballista_core::error::{BallistaError, Result};
use ballista_core::serde::protobuf::{
    ExecutorStatus, ExecutorStoppedParams, HeartBeatParams, RegisterExecutorParams, executor_status,
};
use ballista_executor::executor::TasksDrainedFuture;
use ballista_executor::terminate::sig_term;
use std::sync::mpsc::Sender;
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_secs(1);
/// After so many unanswered heartbeats in a row, the scheduler is taken to be gone.
const MOST_MISSED: usize = 5;

/// Lasts until the process or the executor is told to end. Sends on `joined` once it is a member.
pub async fn belong(mut runner: Runner, joined: Sender<()>) -> Result<()> {
    tokio::select! {
        // The signals are caught before the caller hears that it has joined.
        biased;
        caught = tokio::signal::ctrl_c() => caught?,
        caught = sig_term() => caught?,
        () = runner.dismissed.notified() => return Ok(()),
        outcome = stay(runner.clone(), joined) => return outcome,
    }
    let executor_id = runner.executor.metadata.id.clone();
    let farewell = ExecutorStoppedParams { executor_id, reason: "it was told to end".into() };
    // A scheduler that does not hear this will miss the heartbeats.
    _ = runner.scheduler.executor_stopped(farewell).await;
    TasksDrainedFuture(runner.executor).await;
    Ok(())
}

/// Ends only in an error.
async fn stay(mut runner: Runner, joined: Sender<()>) -> Result<()> {
    let own = &runner.executor.metadata;
    let heartbeat = HeartBeatParams {
        executor_id: own.id.clone(),
        metrics: Vec::new(),
        status: Some(ExecutorStatus {
            status: Some(executor_status::Status::Active(String::new())),
        }),
        metadata: Some(own.clone()),
    };
    runner
        .scheduler
        .register_executor(RegisterExecutorParams { metadata: Some(own.clone()) })
        .await?;
    _ = joined.send(());
    let mut missed = 0;
    loop {
        match runner.scheduler.heart_beat_from_executor(heartbeat.clone()).await {
            Ok(_) => missed = 0,
            Err(_) if missed + 1 < MOST_MISSED => missed += 1,
            Err(cause) => {
                return Err(BallistaError::General(format!("the scheduler is gone: {cause}")));
            }
        }
        runner.pool.evict_idle().await;
        tokio::time::sleep(HEARTBEAT).await;
    }
}
