//! Ballista's scheduler, able to pass on our plans.

use super::callers::Attentive;
use super::codec::Codec;
use super::secret::{self, Secret};
use super::server::{self, Server};
use super::tls::Tls;
use crate::error::Result;
use crate::limits::MESSAGE_BYTES;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;
use tonic::service::Routes;

/// How long a finished job's plan and results are kept. Its client fetches them at once.
const SECONDS_KEPT: u64 = 60;
/// Executors report every second, and the clock that times them counts whole seconds.
const LEAST_TIMEOUT: u64 = 3;

/// Hands tasks to executors, and hands them out again if one dies. It needs none of your code.
/// The [module](super) has an example.
///
/// It cancels a job when its caller's process ends, or within six minutes if the caller's machine
/// goes silent. A partition under way stops after the rows at hand, and takes back what it offloaded.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scheduler {
    host: IpAddr,
    port: u16,
    timeout: Duration,
}

impl Default for Scheduler {
    fn default() -> Self {
        Self { host: Ipv4Addr::LOCALHOST.into(), port: 50050, timeout: Duration::from_secs(20) }
    }
}

impl Scheduler {
    /// One on 127.0.0.1, port 50050.
    pub fn new() -> Self {
        Self::default()
    }

    /// The address at which other machines reach this one.
    pub fn host(self, host: IpAddr) -> Self {
        Self { host, ..self }
    }

    /// Its port, where 0 picks a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// How long an executor may be silent before it counts as dead: 20 s unless set, and at least 3.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Starts it, and makes the [secret](super#the-secret) if there is none yet.
    ///
    /// # Errors
    /// If it cannot listen at its address, or the secret cannot be made or used.
    pub fn start(self) -> Result<Server> {
        let listener = server::listen(self.host, self.port)?;
        let tls = Tls::new(&Secret::read_or_make(&secret::path()?)?)?;
        let (address, timeout) =
            (listener.local_addr()?, self.timeout.as_secs().max(LEAST_TIMEOUT));
        let config = SchedulerConfig {
            external_host: server::spelled(self.host),
            bind_host: server::spelled(self.host),
            bind_port: address.port(),
            task_distribution: TaskDistributionPolicy::RoundRobin,
            finished_job_data_clean_up_interval_seconds: SECONDS_KEPT,
            finished_job_state_clean_up_interval_seconds: SECONDS_KEPT,
            grpc_client_max_message_size: MESSAGE_BYTES as u32,
            executor_timeout_seconds: timeout,
            expire_dead_executor_interval_seconds: 1,
            no_executors_grace_period_seconds: timeout.max(180),
            override_physical_codec: Some(Arc::new(Codec::default())),
            override_create_grpc_client_endpoint: Some(tls.hook()),
            ..SchedulerConfig::default()
        };
        Server::spawn(address, move || async move {
            let cluster = BallistaCluster::new_from_config(&config).await?;
            let scheduler =
                create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, config.into())
                    .await?;
            let service = SchedulerGrpcServer::new(Attentive(scheduler.into()));
            tls.serve(listener, Routes::new(service.max_decoding_message_size(MESSAGE_BYTES))).await
        })
    }
}
